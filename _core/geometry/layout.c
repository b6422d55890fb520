#include "layout.h"

#include "storage/storage.h"

int64_t nd_checked_bytes(int ndim, const int64_t *shape, int64_t itemsize) {
    int64_t bytes = itemsize;
    bool empty = false;
    for (int axis = 0; axis < ndim; axis++) {
        empty |= shape[axis] == 0;
        if (shape[axis] < 0 || __builtin_mul_overflow(bytes, nd_max(shape[axis], 1), &bytes)) return -1;
    }
    return empty ? 0 : bytes;
}

void nd_set_c_strides(nd_array *x) {
    int64_t stride = nd_itemsize(x->dtype);
    for (int axis = x->ndim - 1; axis >= 0; axis--) {
        x->strides[axis] = stride;
        stride *= nd_max(x->shape[axis], 1);
    }
}

/* Lists the axes longer than 1, from the smallest stride to the largest, and returns how many there are. */
static int axes_by_stride(const nd_array *x, int *order) {
    int count = 0;
    for (int axis = x->ndim - 1; axis >= 0; axis--) {
        if (x->shape[axis] <= 1) continue;
        int at = count++;
        for (; at > 0 && nd_abs(x->strides[order[at - 1]]) > nd_abs(x->strides[axis]); at--) order[at] = order[at - 1];
        order[at] = axis;
    }
    return count;
}

static bool fills(const nd_array *input, const nd_array *x) {
    if (input->ndim != x->ndim) return false;
    for (int axis = 0; axis < x->ndim; axis++)
        if (x->shape[axis] > 1 && nd_broadcast_stride(input, x->ndim, axis) == 0) return false;
    return true;
}

void nd_set_strides_like(nd_array *x, const nd_array *const *inputs, int count) {
    nd_set_c_strides(x);
    if (x->ndim < 2 || nd_size(x) == 0) return;
    int order[ND_MAX_RANK], axes = 0;
    for (int i = 0; i < count; i++) {
        if (!fills(inputs[i], x)) continue;
        if (axes == 0) axes = axes_by_stride(inputs[i], order);
        for (int at = 1; at < axes; at++)
            if (nd_abs(inputs[i]->strides[order[at - 1]]) > nd_abs(inputs[i]->strides[order[at]])) return;
    }
    int64_t stride = nd_itemsize(x->dtype);
    for (int at = 0; at < axes; at++) {
        x->strides[order[at]] = stride;
        stride *= x->shape[order[at]];
    }
}

bool nd_is_contiguous(const nd_array *x, bool fortran) {
    if (nd_size(x) == 0) return true;
    int64_t stride = nd_itemsize(x->dtype);
    for (int at = 0; at < x->ndim; at++) {
        int axis = fortran ? at : x->ndim - 1 - at;
        if (x->shape[axis] != 1 && x->strides[axis] != stride) return false;
        stride *= x->shape[axis];
    }
    return true;
}

/* From the last axis on, each new axis is cut from a run of evenly spaced elements of the old ones. */
bool nd_set_reshaped_strides(nd_array *to, const nd_array *from) {
    nd_set_c_strides(to);
    if (nd_size(from) == 0) return true;
    int64_t run = 1, stride = 0;
    int source = from->ndim;
    for (int axis = to->ndim - 1; axis >= 0; axis--) {
        int64_t extent = to->shape[axis];
        if (extent == 1) continue;
        while (run % extent != 0) {
            if (from->shape[--source] == 1) continue;
            if (run == 1) stride = from->strides[source];
            if (from->strides[source] != stride * run) return false;
            run *= from->shape[source];
        }
        to->strides[axis] = stride;
        stride *= extent;
        run /= extent;
    }
    return true;
}

nd_span nd_span_of(const nd_array *x) {
    nd_span span = {x->data, x->data + nd_itemsize(x->dtype)};
    for (int axis = 0; axis < x->ndim; axis++) {
        int64_t reach = (x->shape[axis] - 1) * x->strides[axis];
        *(reach < 0 ? &span.begin : &span.end) += reach;
    }
    return span;
}

/* The bytes that `x` covers within each stretch of `period` bytes, counted from its lowest address. */
static int64_t width_within(const nd_array *x, int64_t period) {
    int64_t width = nd_itemsize(x->dtype);
    for (int axis = 0; axis < x->ndim; axis++)
        if (x->strides[axis] % period != 0) width += (x->shape[axis] - 1) * nd_abs(x->strides[axis]);
    return width;
}

static int64_t address_distance(const char *p, const char *q) { return (int64_t)((uintptr_t)q - (uintptr_t)p); }

static bool writes_to_named_file(const nd_storage *storage) {
    return storage->kind == ND_MAPPED_SHARED || storage->kind == ND_BORROWED_SHARED;
}

/* Whether a write through one may show in the other. The pages of even a private mapping follow the file. Devices
 * are not compared, since some file systems give a mapping another number than its file. */
static bool may_share_file(const nd_storage *a, const nd_storage *b) {
    return nd_on_disk(a) && nd_on_disk(b) && a->file.inode == b->file.inode &&
           (writes_to_named_file(a) || writes_to_named_file(b));
}

static bool surely_share_file(const nd_storage *a, const nd_storage *b) {
    return may_share_file(a, b) && a->file.device == b->file.device && !nd_is_private(a) && !nd_is_private(b);
}

bool nd_may_overlap(const nd_array *a, const nd_array *b) {
    if (nd_size(a) == 0 || nd_size(b) == 0) return false;
    nd_span first = nd_span_of(a), second = nd_span_of(b);
    int64_t gap = may_share_file(a->storage, b->storage)
                      ? nd_file_position(b->storage, second.begin) - nd_file_position(a->storage, first.begin)
                      : address_distance(first.begin, second.begin);
    if (gap >= first.end - first.begin || -gap >= second.end - second.begin) return false;
    /* Interleaved views, such as two column blocks of a matrix, keep to their own part of some period. */
    for (int axis = 0; axis < a->ndim; axis++) {
        int64_t period = nd_abs(a->strides[axis]);
        if (period == 0 || a->shape[axis] == 1) continue;
        int64_t phase = (gap % period + period) % period;
        if (width_within(a, period) <= phase && phase + width_within(b, period) <= period) return false;
    }
    return true;
}

bool nd_may_overlap_itself(const nd_array *x) {
    if (nd_size(x) == 0) return false;
    int order[ND_MAX_RANK], axes = axes_by_stride(x, order);
    int64_t covered = nd_itemsize(x->dtype);
    for (int at = 0; at < axes; at++) {
        int64_t stride = nd_abs(x->strides[order[at]]);
        if (stride < covered) return true;
        covered += stride * (x->shape[order[at]] - 1);
    }
    return false;
}

bool nd_same_elements(const nd_array *out, const nd_array *input) {
    bool same_start = surely_share_file(out->storage, input->storage)
                          ? nd_file_position(out->storage, out->data) == nd_file_position(input->storage, input->data)
                          : out->data == input->data;
    if (!same_start || nd_itemsize(out->dtype) != nd_itemsize(input->dtype)) return false;
    for (int axis = 0; axis < out->ndim; axis++)
        if (out->shape[axis] > 1 && nd_broadcast_stride(input, out->ndim, axis) != out->strides[axis]) return false;
    return true;
}
