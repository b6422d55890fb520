#include "plan.h"

#include <math.h>

#define SLOT_BYTES (8 * ND_MIB) /* for all the running totals of a result that has several sets of them */
#define MOST_SLOTS 256

bool nd_is_gram(const nd_product_plan *plan) {
    for (int axis = 0; axis < plan->batch.ndim; axis++)
        if (plan->batch.strides[axis][ND_PRODUCT_A] != plan->batch.strides[axis][ND_PRODUCT_B]) return false;
    return nd_same_tile(plan->a, nd_transposed(plan->b));
}

void nd_transpose_product(nd_product_plan *plan) {
    nd_tile a = plan->a;
    const nd_stream *a_stream = plan->streams[ND_PRODUCT_A];
    plan->out = nd_transposed(plan->out);
    plan->a = nd_transposed(plan->b);
    plan->b = nd_transposed(a);
    plan->streams[ND_PRODUCT_A] = plan->streams[ND_PRODUCT_B];
    plan->streams[ND_PRODUCT_B] = a_stream;
    if (plan->part != ND_WHOLE) plan->part = plan->part == ND_LOWER_PART ? ND_UPPER_PART : ND_LOWER_PART;
    for (int axis = 0; axis < plan->batch.ndim; axis++) {
        int64_t *steps = plan->batch.strides[axis], a_step = steps[ND_PRODUCT_A];
        steps[ND_PRODUCT_A] = steps[ND_PRODUCT_B];
        steps[ND_PRODUCT_B] = a_step;
    }
}

void nd_use_symmetry(nd_product_plan *plan) {
    if (plan->out.rows == 1 || plan->accumulate || plan->a.conjugated != plan->b.conjugated || !nd_is_gram(plan))
        return;
    plan->part = ND_LOWER_PART;
    plan->mirrored = true;
}

bool nd_batch_is_aligned(const nd_product_plan *plan, int operand) {
    for (int axis = 0; axis < plan->batch.ndim; axis++)
        if (plan->batch.strides[axis][operand] % nd_component_size(plan->dtype) != 0) return false;
    return true;
}

bool nd_result_is_plain(const nd_product_plan *plan) {
    return plan->out.dtype == plan->dtype && nd_has_plain_rows(plan->out) && !plan->streams[ND_PRODUCT_OUT]->storage &&
           nd_batch_is_aligned(plan, ND_PRODUCT_OUT);
}

/* A power of two goes round the usual numbers of threads, on which it must not depend. */
void nd_set_chunk(nd_product_plan *plan, int64_t chunk) {
    plan->chunk = chunk;
    plan->slots = 1;
    if (plan->a.cols <= chunk) return;
    int64_t items = nd_plan_size(&plan->batch), total_bytes = 2 * nd_itemsize(plan->dtype);
    int64_t room = nd_min(SLOT_BYTES / total_bytes / plan->out.rows / plan->out.cols, MOST_SLOTS) / items;
    while (2 * plan->slots <= room) plan->slots *= 2;
    plan->slots = nd_min(plan->slots, nd_ceil_div(plan->a.cols, chunk));
}

void nd_set_tiles(nd_product_plan *plan, int64_t rows, int64_t cols) {
    plan->tile_rows = nd_min(rows, plan->out.rows);
    plan->tile_cols = nd_min(cols, plan->out.cols);
    int64_t down = plan->tiles_down = nd_ceil_div(plan->out.rows, plan->tile_rows);
    int64_t across = plan->tiles_across = nd_ceil_div(plan->out.cols, plan->tile_cols);
    plan->tiles = plan->part == ND_WHOLE ? down * across : down * (down + 1) / 2;
}

/* Row by row. In a triangle the half-price tiles on the diagonal come last, to even out the threads. */
nd_corner nd_tile_corner(const nd_product_plan *plan, int64_t tile) {
    if (plan->part == ND_WHOLE)
        return (nd_corner){tile / plan->tiles_across * plan->tile_rows, tile % plan->tiles_across * plan->tile_cols};
    int64_t side = plan->tile_rows, on_diagonal = tile - (plan->tiles - plan->tiles_down);
    if (on_diagonal >= 0) return (nd_corner){on_diagonal * side, on_diagonal * side};
    int64_t row = (int64_t)sqrt(2.0 * (double)tile);
    while (row * (row + 1) / 2 <= tile) row++;
    int64_t col = tile - row * (row - 1) / 2;
    return plan->part == ND_LOWER_PART ? (nd_corner){row * side, col * side} : (nd_corner){col * side, row * side};
}
