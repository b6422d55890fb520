#include "layout.h"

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
