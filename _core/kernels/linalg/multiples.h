/* Vectors of real or complex elements, and their multiples. A scalar is given by the address of its components. */
#pragma once

#include "kernels/accumulate.h"

#define WIDTH (VECTOR_BYTES / ITEM_BYTES) /* the elements in a vector */

typedef T scalar[PARTS];

INLINE V times_i(V v) {
    V signs = {0};
    UNROLLED
    for (int lane = 0; lane < LANES; lane++) signs[lane] = lane % 2 ? 1 : -1;
    return swap_components(v) * signs;
}

/* sum + s * v */
INLINE V add_multiple(V sum, const T *s, V v) {
    sum = add_products(splat(s[0]), v, sum);
    return PARTS == 2 ? add_products(splat(s[PARTS - 1]), times_i(v), sum) : sum;
}

/* sum + conj(s) * v */
INLINE V add_conjugate_multiple(V sum, const T *s, V v) {
    sum = add_products(splat(s[0]), v, sum);
    return PARTS == 2 ? add_products(splat(s[PARTS - 1]), -times_i(v), sum) : sum;
}
