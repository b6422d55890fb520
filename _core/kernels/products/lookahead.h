/* Prefetching for a product that passes over its operands many times. The memory that comes after each dense
 * operand is asked for a little at every step, so that it arrives while the arithmetic goes on. */
#pragma once

#include "kernels/unit.h"

typedef struct {
    uintptr_t at[2], pace[2];
    bool a_is_wide, b_is_wide; /* it is part of longer rows, which the kernel follows itself */
} lookahead;

static lookahead plan_lookahead(const nd_block_product *p, int64_t steps) {
    lookahead next = {.a_is_wide = nd_has_plain_rows(p->a) && !nd_is_dense(p->a), .b_is_wide = !nd_is_dense(p->b)};
    const nd_tile operands[] = {p->a, p->b};
    for (int i = 0; i < 2; i++) {
        nd_tile tile = operands[i];
        int64_t bytes = tile.rows * tile.cols * nd_itemsize(tile.dtype);
        bool read_once = i == 0 && nd_is_dense(tile); /* the rows of a are taken in order, and never again */
        bool dense = nd_is_dense(tile) || nd_is_dense(nd_transposed(tile));
        next.at[i] = (uintptr_t)tile.data + (uintptr_t)nd_max(read_once ? 0 : bytes, ND_PREFETCH_DISTANCE / 2);
        next.pace[i] = dense ? (uintptr_t)nd_ceil_div(bytes, steps) : 0;
    }
    return next;
}

INLINE void look_ahead(lookahead *next) {
    UNROLLED
    for (int i = 0; i < 2; i++) __builtin_prefetch((const void *)(next->at[i] += next->pace[i]), 0, 2);
}
