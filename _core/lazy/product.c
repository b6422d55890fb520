#include "product.h"

#include <string.h>

#include "product/product.h"

enum { FIRST_BATCH, SECOND_BATCH, ROWS, COLS, AXES };

typedef struct {
    nd_array array;
    int64_t shape[AXES], strides[AXES];
} stack;

static void start_stack(stack *s, nd_tile tile) {
    *s = (stack){{tile.data, s->shape, s->strides, NULL, tile.dtype, AXES}, {1, 1, 1, 1}};
}

static void set_axis(stack *s, int axis, int64_t extent, int64_t stride) {
    s->shape[axis] = extent;
    s->strides[axis] = stride;
}

/* For each element of the patch, where its row of a, or its column of b, begins. */
static nd_tile beginnings(const nd_patch *patch, nd_tile to, const nd_array *x, int summed) {
    int64_t strides[ND_MAX_RANK];
    memcpy(strides, x->strides, (size_t)x->ndim * sizeof *strides);
    strides[summed] = 0;
    return nd_patch_tile(patch, to, x, strides);
}

/* A side of the patch along which only one operand moves is a side of a matrix. Any other runs through a batch. */
static void lay_side(stack *out, stack *a, stack *b, int batch, int64_t extent, const int64_t strides[3]) {
    if (extent == 1) return;
    int axis = strides[2] == 0 && out->shape[ROWS] == 1   ? ROWS
               : strides[1] == 0 && out->shape[COLS] == 1 ? COLS
                                                          : batch;
    set_axis(out, axis, extent, strides[0]);
    if (axis != COLS) set_axis(a, axis, extent, strides[1]);
    if (axis != ROWS) set_axis(b, axis, extent, strides[2]);
}

nd_status nd_fill_product(nd_source *source, const nd_patch *patch, nd_tile to) {
    const nd_array *left = &source->operands[0], *right = &source->operands[1];
    int last = source->ndim - 1;
    nd_tile rows = beginnings(patch, to, left, last), cols = beginnings(patch, to, right, last - 1);
    stack out, a, b;
    start_stack(&out, to);
    start_stack(&a, rows);
    start_stack(&b, cols);
    set_axis(&a, COLS, left->shape[last], left->strides[last]);
    set_axis(&b, ROWS, left->shape[last], right->strides[last - 1]);
    lay_side(&out, &a, &b, FIRST_BATCH, to.rows, (int64_t[]){to.row_stride, rows.row_stride, cols.row_stride});
    lay_side(&out, &a, &b, SECOND_BATCH, to.cols, (int64_t[]){to.col_stride, rows.col_stride, cols.col_stride});

    nd_product product = {&out.array, &a.array, &b.array, ((const nd_lazy_product *)source)->working, {1, 0}};
    return nd_multiply_alone(&product,
                             (const nd_stream *[]){&(nd_stream){0}, &source->streams[0], &source->streams[1]});
}
