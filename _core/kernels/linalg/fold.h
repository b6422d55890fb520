/* Folding blocks of rows into a triangle, by Householder reflections: [top; block] becomes [top; 0]. */
#pragma once

#include "kernels/kernels.h"

#define ND_FOLD_ROWS 128 /* in a block. A few strips of it stay in the L1 cache while all the reflectors pass by */
#define ND_FOLD_STRIPS 3 /* that a kernel takes at a time, from the one at the column `first` */

/* Columns, padded with zeros to whole vectors. Each is held times a power of two, so that no square leaves the range.
 */
typedef struct {
    int64_t count;
    char *top; /* plain rows */
    int64_t row_stride;
    char *block; /* dense strips, each one vector wide */
    int64_t strip_stride;
    void *scales; /* a row of the powers; all zeros to begin with */
} nd_fold_columns;

typedef struct {
    nd_fold_columns pivots; /* their block ends up holding the reflectors, */
    char *notes;            /* and this has `note_bytes` more about each */
    int64_t earlier_rows;   /* in the blocks before this one */

    /* Memory to ask for, a piece with each reflector. */
    const char *upcoming;
    int64_t upcoming_step, upcoming_bytes;
} nd_fold;

struct nd_fold_kernels {
    int64_t note_bytes;
    /* Fills strips of the block from `rows`, which are plain and have all the columns. `top` has `top_rows`. */
    void (*load)(const nd_fold_columns *columns, int64_t first, nd_tile rows, int64_t top_rows);
    /* Finds the reflectors of strips, given those of the strips before them. */
    void (*factor)(const nd_fold *fold, int64_t first);
    /* Applies all the reflectors to other columns. Their top has one more row, for the norms of what is left over. */
    void (*carry)(const nd_fold *fold, const nd_fold_columns *others, int64_t first);
    /* Undoes the fold of [top; 0], for an upper triangular `top`, and writes the block over the reflectors. So it goes
     * from the last strips to the first. */
    void (*unfold)(const nd_fold *fold, int64_t first);
    /* A row of the top at its true scale, in double precision. */
    void (*unscale)(double *row, const nd_fold_columns *columns, int64_t index);
};
