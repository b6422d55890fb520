/* Reductions, whole, running and by segments. They give the same bits on any number of threads. */
#pragma once

#include "kernels/kernels.h"

typedef struct {
    nd_reduction kind;
    nd_dtype dtype;            /* `x` is cast to this, for which the kind must have a kernel */
    uint64_t axes;             /* bit i is set if axis i is reduced */
    const nd_array *parameter; /* shaped like `out`, float64 or complex128; may be NULL */
    nd_finish finish;          /* its count is filled in */
} nd_reduce_request;

/* `out` has the rank of `x`, with extent 1 on the reduced axes, and does not overlap it. */
nd_status nd_reduce(const nd_reduce_request *request, const nd_array *out, const nd_array *x);

/* A running sum, product or extreme. `out` has the shape of `x`, and overlaps it element for element or not at all. */
nd_status nd_scan(nd_reduction kind, nd_dtype dtype, int axis, const nd_array *out, const nd_array *x);

/* Row i of the matrix `out` is a sum, product or extreme of the rows of `x` from bounds[i][0] up to bounds[i][1]. The
 * bounds are contiguous int64 in range. One thread takes each segment, so a long one is better given to nd_reduce. */
nd_status nd_reduce_segments(nd_reduction kind, nd_dtype dtype, const nd_array *out, const nd_array *x,
                             const nd_array *bounds);

#define ND_LONGEST_PLACED_ROW 2048

/* Row i of the matrix `out` is a sum or extreme of the rows of `x` whose entry in the vector `index` is i, or i less
 * the number of rows. No array is empty. It needs memory for up to twice `out` in double precision. */
nd_status nd_reduce_at(nd_reduction kind, nd_dtype dtype, const nd_array *out, const nd_array *x,
                       const nd_array *index);

#define ND_LONGEST_SOFTMAX (256 * 1024)

/* Along the last axis, in the working dtype of the real `out`. The arrays are not empty, and do not overlap. */
nd_status nd_softmax(const nd_array *out, const nd_array *x, bool logarithm);
