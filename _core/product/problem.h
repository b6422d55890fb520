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
