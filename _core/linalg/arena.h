/* A workspace being cut up. With no memory behind it, it only adds up the sizes. */
#pragma once

#include "matrix.h"

typedef struct {
    char *memory;
    int64_t used;
} nd_arena;

static inline void *nd_carve(nd_arena *arena, int64_t count, int64_t itemsize) {
    char *piece = arena->memory ? arena->memory + arena->used : NULL;
    arena->used += nd_round_up(count * itemsize, 64);
    return piece;
}

static inline nd_tile nd_carve_matrix(nd_arena *arena, int64_t rows, int64_t cols, nd_dtype dtype) {
    return nd_dense_matrix(nd_carve(arena, rows * cols, nd_itemsize(dtype)), rows, cols, dtype);
}
