/* Working on a copy of a block that cannot be used where it lies: because it is spread too widely for BLAS, or
 * is part of a matrix on disk that must not become resident as a whole. */
#pragma once

#include "runtime/blas.h"
#include "storage/memory.h"
#include "matrix.h"

#define ND_STAGED_ORDER 256 /* recursions stage a block on the diagonal once it is this small */

/* Whether a matrix, and so every block of it, can be used where it lies. */
static inline bool nd_is_at_hand(nd_matrix a) {
    return !a.stream && (a.row_major ? a.rows : a.cols) * a.leading * nd_itemsize(a.dtype) < ND_BLAS_SAFE_BYTES;
}

/* The side of a square block of which every thread may stage a few at once. */
int64_t nd_staged_side(nd_dtype dtype);

typedef struct {
    nd_matrix *block, home;
    nd_block copy;
} nd_stage;

#define ND_STAGED(matrix) ((nd_stage){&(matrix)})

nd_status nd_stage_slowly(nd_stage *stage);
void nd_unstage_slowly(nd_stage *stage, bool written);

/* Undoes nd_stage_blocks, and copies the first `written` blocks back. */
static inline void nd_unstage_blocks(nd_stage *stages, int count, int written) {
    for (int i = 0; i < count; i++)
        if (stages[i].copy.data) nd_unstage_slowly(&stages[i], i < written);
}

/* Makes each block that is not at hand stand for a dense copy in the same order. On failure none is left so. */
static inline nd_status nd_stage_blocks(nd_stage *stages, int count) {
    for (int i = 0; i < count; i++) {
        nd_status status = nd_is_at_hand(*stages[i].block) ? ND_OK : nd_stage_slowly(&stages[i]);
        if (status == ND_OK) continue;
        nd_unstage_blocks(stages, i, 0);
        return status;
    }
    return ND_OK;
}

/* Sets a matrix of any size to zero. */
void nd_clear_matrix(nd_matrix a);
