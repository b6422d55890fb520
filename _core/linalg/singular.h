/* The singular value decomposition of a large matrix, on our pool. The stages are those of LAPACK's gesdd, which reads
 * the matrix twice as often, runs its middle stage on one thread, and cannot be interrupted. */
#pragma once

#include "methods.h"
#include "reflectors.h"

/* As nd_svd_method, for a matrix that is at least as tall as it is wide, given its largest magnitude, which is finite.
 */
nd_status nd_singular_triplets(const nd_problem *problem, double largest);
int64_t nd_singular_triplets_bytes(const nd_problem *problem);

/* Upper bidiagonal. The last element above the diagonal is spare. */
typedef struct {
    double *diagonal, *above;
} nd_bidiagonal;

/* Reduces `left.vectors`, a matrix of about unit size, as gebrd does. The reflectors from the right act on all but the
 * first column, and are kept only if `right.vectors` has room for them. */
nd_status nd_bidiagonalize(nd_reflectors left, nd_reflectors right, nd_bidiagonal b, int threads);

/* Replaces the diagonal by the singular values, in no order, and fills the real `u` and `v` with their vectors. All
 * three matrices are dense. */
nd_status nd_split_and_join(nd_bidiagonal b, nd_tile u, nd_tile v, nd_tile spare, int threads);

typedef struct {
    double value;
    int64_t index;
} nd_ranked;

/* The values with their indices, in ascending order. */
void nd_rank(nd_ranked *ranked, const double *values, int64_t count);
