/* Arrays: a pointer, extents and byte strides. Overflow is checked where a layout is built. */
#pragma once

#include "base/dtype.h"
#include "base/status.h"

#define ND_MAX_RANK 64

typedef struct nd_storage nd_storage;

/* A view. It owns nothing: the caller keeps `shape`, `strides` and `storage` alive. */
typedef struct {
    char *data;
    int64_t *shape;
    int64_t *strides;
    nd_storage *storage; /* NULL for plain borrowed memory */
    nd_dtype dtype;
    int ndim;
} nd_array;

typedef struct {
    char *begin, *end;
} nd_span;

/* The bytes of a dense array of this shape, or -1 if an extent is negative or the non-zero extents overflow. */
int64_t nd_checked_bytes(int ndim, const int64_t *shape, int64_t itemsize);

static inline int64_t nd_size(const nd_array *x) {
    int64_t size = 1;
    for (int axis = 0; axis < x->ndim; axis++) size *= x->shape[axis];
    return size;
}

/* The stride of `x` along `axis` of a result of rank `ndim` that it is broadcast to. */
static inline int64_t nd_broadcast_stride(const nd_array *x, int ndim, int axis) {
    int own = axis - (ndim - x->ndim);
    return own < 0 || x->shape[own] == 1 ? 0 : x->strides[own];
}

/* How far apart the elements lie; a broadcast axis counts as the farthest. */
static inline int64_t nd_stride_rank(int64_t stride) { return stride == 0 ? INT64_MAX : nd_abs(stride); }

void nd_set_c_strides(nd_array *x);

/* Dense strides in the axis order that the full-sized `inputs` share, or in C order if they share none. */
void nd_set_strides_like(nd_array *x, const nd_array *const *inputs, int count);

bool nd_is_contiguous(const nd_array *x, bool fortran);

/* Sets the strides with which `to`, whose shape is set, views `from` in C order. False if there are none. */
bool nd_set_reshaped_strides(nd_array *to, const nd_array *from);

/* The addresses that a non-empty array covers. */
nd_span nd_span_of(const nd_array *x);

/* It errs towards true. */
bool nd_may_overlap_itself(const nd_array *x);
