/* Vector loops for float32 and float64, compiled per instruction set and chosen as the core's kernels are. */
#pragma once

#include "matrix.h"

#define ND_LEAF_ORDER 32

typedef struct {
    /* b = inverse(a) @ b, for an order of at most ND_LEAF_ORDER. */
    void (*substitute)(nd_matrix a, nd_triangle triangle, nd_matrix b);
    /* y += s @ x, where the symmetric s is zero but for `a`, the first columns of its lower triangle, and
     * their mirror image. `backwards` takes the columns from last to first. */
    void (*add_symmetric_product)(nd_matrix a, const void *x, void *y, bool backwards);
    /* y += alpha * x, and x . y */
    void (*add_multiple)(int64_t n, double alpha, const void *x, void *y);
    double (*dot)(int64_t n, const void *x, const void *y);

    /* For a rank-one update of a diagonal of `poles`, where gaps[i, j] is pole i minus root j. The first
     * replaces the given rows of `weights` by those for which the computed roots are exact. The second writes
     * the unit eigenvector for one column of gaps, which it overwrites, in an `order` that counts from 1. */
    void (*refit_weights)(nd_matrix gaps, const void *poles, void *weights, nd_range rows);
    void (*secular_vector)(int64_t n, void *gaps, const void *weights, const int64_t *order, void *vector);
} nd_simd_loops;

#define ND_REFITTED_ROWS 256 /* the most that refit_weights takes */

const nd_simd_loops *nd_simd(nd_dtype dtype);
