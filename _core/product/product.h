/* Matrix products of any size, layout and dtype.
 *
 * The summed axis is cut twice. A kernel adds at most a slice of terms in a row, and the working precision
 * adds at most a chunk of slices, so that no term meets more than 250 roundings, which is 125 eps. Chunks are
 * then added as a sum is, in higher precision, and the bound holds for any length. */
#pragma once

#include "geometry/layout.h"

typedef struct {
    /* (..., m, n), (..., m, k) and (..., k, n). The batch axes broadcast to those of `out`, which overlaps
     * neither. */
    const nd_array *out, *a, *b;
    nd_dtype dtype; /* of the result, which for integers and bool is also the dtype of `out` */
    double alpha[2];
    bool accumulate; /* add to what `out` holds */
    bool conjugate_a;
} nd_product;

/* When b is the transpose of a, only one triangle is computed, and the result is exactly symmetric. */
nd_status nd_multiply(const nd_product *product);
