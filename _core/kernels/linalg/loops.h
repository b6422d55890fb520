/* The inner loops of the real factorizations. */
#pragma once

#include "kernels/kernels.h"

/* The largest triangle that `substitute` takes, and the most rows that `refit_weights` does. Each keeps that many on
 * the stack, within the L1 cache. */
#define ND_LEAF_ORDER 32
#define ND_REFITTED_ROWS 256

/* Tiles are aligned, and all but those of `substitute` have plain columns. */
struct nd_linalg_kernels {
    /* b = inverse(a) @ b, for the lower or `upper` triangle of a. A `unit` diagonal is taken to hold ones. */
    void (*substitute)(nd_tile a, bool upper, bool unit, nd_tile b);
    /* y += s @ x, where the symmetric s is zero but for `a`, the first columns of its lower triangle, and
     * their mirror image. `backwards` takes the columns from last to first. */
    void (*add_symmetric_product)(nd_tile a, const void *x, void *y, bool backwards);
    /* y += alpha * x, and x . y */
    void (*add_multiple)(int64_t n, double alpha, const void *x, void *y);
    double (*dot)(int64_t n, const void *x, const void *y);

    /* For a rank-one update of a diagonal of `poles`, where gaps[i, j] is pole i minus root j. The first
     * replaces rows [begin, end) of `weights` by those for which the computed roots are exact. The second writes
     * the unit eigenvector for one column of gaps, which it overwrites, in an `order` that counts from 1. */
    void (*refit_weights)(nd_tile gaps, const void *poles, void *weights, int64_t begin, int64_t end);
    void (*secular_vector)(int64_t n, void *gaps, const void *weights, const int64_t *order, void *vector);
};
