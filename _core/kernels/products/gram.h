/* What the Gram kernels share. */
#pragma once

#include "kernels/vector.h"

typedef U Order __attribute__((vector_size(VECTOR_BYTES)));

/* Lanes from LANES on are those of `second`. */
INLINE V permute_two(V first, V second, Order order) {
#if defined(__clang__)
    V permuted = first;
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        permuted[lane] = order[lane] < LANES ? first[order[lane]] : second[order[lane] - LANES];
    return permuted;
#else
    return __builtin_shuffle(first, second, order);
#endif
}

INLINE V permute(V v, Order order) {
#if defined(__clang__)
    V permuted = v;
    for (int lane = 0; lane < LANES; lane++) permuted[lane] = v[order[lane]];
    return permuted;
#else
    return __builtin_shuffle(v, order);
#endif
}

/* Puts a sum at (i, j) of the result, and at (j, i). */
static void put_symmetric(const nd_block_product *p, int64_t i, int64_t j, T sum) {
    T *entry = (T *)nd_element(p->c, i, j), *mirrored = (T *)nd_element(p->c, j, i);
    sum *= (T)p->alpha[0];
    *entry = p->accumulate ? *entry + sum : sum;
    if (i != j) *mirrored = p->accumulate ? *mirrored + sum : sum;
}
