#include "batches.h"

enum { OUT, X, POSITION, OPERANDS };

void nd_plan_batches(nd_batches *batches, const nd_array *out, const nd_array *x, int64_t fewest, bool positions) {
    nd_plan *lines = &batches->lines;
    int last = x->ndim - 1;
    batches->out = out, batches->x = x;
    nd_plan_start(lines, OPERANDS);
    for (int axis = last - 1; axis >= 0; axis--)
        nd_plan_add_axis(lines, x->shape[axis],
                         (int64_t[]){out->strides[axis], x->strides[axis], positions && axis == last - 1});
    /* Contiguous lines are read well in any order. */
    nd_plan_sort(lines, nd_abs(x->strides[last]) <= nd_itemsize(x->dtype) ? OUT : X);
    nd_plan_merge(lines);
    nd_plan_pad(lines, 1);
    if (lines->shape[0] < fewest) nd_plan_move_axis(lines, nd_plan_longest_axis(lines, 0), 0);
}

void nd_cut_batches(nd_batches *batches, int64_t width) {
    batches->width = width;
    batches->per_run = nd_ceil_div(batches->lines.shape[0], width);
    batches->count = nd_plan_size(&batches->lines) / batches->lines.shape[0] * batches->per_run;
}

static nd_tile columns_of(const nd_array *x, int64_t offset, int64_t lines, int64_t step) {
    return (nd_tile){x->data + offset, x->shape[x->ndim - 1], lines, x->strides[x->ndim - 1], step, x->dtype};
}

nd_batch nd_batch_at(const nd_batches *batches, int64_t index) {
    int64_t at[ND_MAX_OPERANDS], run = batches->lines.shape[0], first = index % batches->per_run * batches->width;
    int64_t lines = nd_min(batches->width, run - first);
    const int64_t *steps = batches->lines.strides[0];
    nd_plan_offsets(&batches->lines, index / batches->per_run * run + first, at);
    return (nd_batch){columns_of(batches->out, at[OUT], lines, steps[OUT]),
                      columns_of(batches->x, at[X], lines, steps[X]), at[POSITION], steps[POSITION]};
}
