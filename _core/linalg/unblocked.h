/* Plain loops over one matrix. On small ones they finish before OpenBLAS has taken its locks. */
#pragma once

#include "matrix.h"

#define ND_LARGEST_UNBLOCKED_SOLVE 1024 /* the order squared, times the right-hand sides */

typedef struct {
    /* The lower factor in place. Returns the order of the first leading minor that is not positive, or 0. */
    int64_t (*cholesky)(nd_tile a);
    /* As LAPACK's getrf, for a column-major matrix: pivots count from 1. */
    void (*lu)(nd_tile a, int64_t *pivots);
    /* Exchanges row i with row pivots[i] - 1, for each of `rows` in turn, which may descend. */
    void (*exchange_rows)(nd_tile b, const int64_t *pivots, nd_range rows);
    /* b = inverse(a) @ b */
    void (*substitute)(nd_tile a, nd_triangle triangle, nd_tile b);
    /* The position of the first zero in a single row, or -1. */
    int64_t (*find_zero)(nd_tile row);
    /* Raises `sizes`, which are real, to the largest magnitude in each row of a column-major matrix. */
    void (*measure_rows)(nd_tile a, void *sizes);
    /* Whether rows are so large, or so small beside others, that elimination could overflow or underflow. */
    bool (*are_unbalanced)(const void *sizes, int64_t rows);
    /* Scales each row by a power of two. Returns the exponent that the determinant then lacks. */
    int64_t (*balance_rows)(nd_tile a, const void *sizes);
    /* The determinant times 2**exponent; or, given a place for the logarithm of its magnitude, its sign. */
    void (*determinant)(nd_tile diagonal, const int64_t *pivots, int64_t exponent, void *value, void *logarithm);
    /* The largest magnitude of a component in a column-major matrix, or in its lower triangle; NaN if there
     * is one. */
    double (*largest)(nd_tile a, bool lower);
    /* Writes the complex eigenvalues and, unless NULL, the dense vectors that a real geev has packed. */
    void (*unpack_eigenpairs)(int64_t n, const void *parts, const void *packed, void *values, void *vectors);
} nd_unblocked_loops;

/* Indexed by dtype, for the two real and the two complex ones. */
extern const nd_unblocked_loops *const nd_unblocked[ND_DTYPE_COUNT];

void nd_clear_above_diagonal(nd_tile a);

static inline double nd_largest(nd_tile a) { return nd_unblocked[a.dtype]->largest(a, false); }
