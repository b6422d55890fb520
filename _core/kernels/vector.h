/* A vector of T, for the kernels that a compiler would not vectorise well by itself. */
#pragma once

#include "kernels/element.h"

#if VECTOR_BYTES > 16
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define LANES ((int64_t)(VECTOR_BYTES / sizeof(T)))
typedef T V __attribute__((vector_size(VECTOR_BYTES)));

INLINE V load(const char *from) {
    V v;
    memcpy(&v, from, sizeof v);
    return v;
}

INLINE V splat(T x) { return x - (V){0}; }

/* a * b + c, fused where the CPU can. */
INLINE V vector_mul_add(V a, V b, V c) {
#if VECTOR_BYTES == 64
    if (IS_FLOAT && sizeof(T) == 4) return (V)_mm512_fmadd_ps((__m512)a, (__m512)b, (__m512)c);
    if (IS_FLOAT) return (V)_mm512_fmadd_pd((__m512d)a, (__m512d)b, (__m512d)c);
#elif VECTOR_BYTES == 32
    if (IS_FLOAT && sizeof(T) == 4) return (V)_mm256_fmadd_ps((__m256)a, (__m256)b, (__m256)c);
    if (IS_FLOAT) return (V)_mm256_fmadd_pd((__m256d)a, (__m256d)b, (__m256d)c);
#elif defined(__aarch64__)
    if (IS_FLOAT && sizeof(T) == 4) return (V)vfmaq_f32((float32x4_t)c, (float32x4_t)a, (float32x4_t)b);
    if (IS_FLOAT) return (V)vfmaq_f64((float64x2_t)c, (float64x2_t)a, (float64x2_t)b);
#endif
    return a * b + c;
}

/* The first n lanes, with zeros after them. Nothing past them is read. */
INLINE V load_part(const char *from, int64_t n) {
    int words = (int)(n * (int64_t)sizeof(T) / 4);
#if VECTOR_BYTES == 64
    return (V)_mm512_maskz_loadu_epi32((__mmask16)((1u << words) - 1), from);
#elif VECTOR_BYTES == 32
    __m256i mask = _mm256_cmpgt_epi32(_mm256_set1_epi32(words), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    return (V)_mm256_maskload_epi32((const int *)from, mask);
#else
    V v = {0};
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        if (lane * sizeof(T) < words * 4u) v[lane] = ((const T *)from)[lane];
    return v;
#endif
}

INLINE void store_part(char *to, V v, int64_t n) {
#if VECTOR_BYTES == 64
    _mm512_mask_storeu_epi32(to, (__mmask16)((1u << (n * (int64_t)sizeof(T) / 4)) - 1), (__m512i)v);
#else
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        if (lane < n) ((T *)to)[lane] = v[lane];
#endif
}

/* A bit for each lane in which a comparison was true. A lane has 32 or 64 bits. */
INLINE uint64_t lane_bits(V truths) {
#if VECTOR_BYTES == 64
    return sizeof(T) == 4 ? _mm512_movepi32_mask((__m512i)truths) : _mm512_movepi64_mask((__m512i)truths);
#elif VECTOR_BYTES == 32
    return (uint64_t)(sizeof(T) == 4 ? _mm256_movemask_ps((__m256)truths) : _mm256_movemask_pd((__m256d)truths));
#else
    uint64_t bits = 0;
    UNROLLED
    for (int lane = 0; lane < LANES; lane++) bits |= (uint64_t)(truths[lane] != 0) << lane;
    return bits;
#endif
}

/* Exchanges the real and imaginary parts of complex numbers. */
INLINE V swap_components(V v) {
    V swapped = v;
    UNROLLED
    for (int lane = 0; lane < LANES; lane++) swapped[lane] = v[lane ^ 1];
    return swapped;
}

/* Folds a vector in halves down to 16 bytes. Even lanes stay apart from odd ones. */
typedef T short_vector __attribute__((vector_size(16)));
INLINE short_vector fold_to_16_bytes(V v) {
    short_vector parts[VECTOR_BYTES / 16];
    memcpy(parts, &v, sizeof v);
    UNROLLED
    for (int half = VECTOR_BYTES / 32; half > 0; half /= 2) {
        UNROLLED
        for (int i = 0; i < half; i++) parts[i] += parts[i + half];
    }
    return parts[0];
}

/* The sum of the even lanes (parity 0) or the odd ones. */
INLINE T sum_alternate(V v, int parity) {
    short_vector folded = fold_to_16_bytes(v);
    return sizeof(T) == 4 ? folded[parity] + folded[(parity + 2) % (16 / sizeof(T))] : folded[parity];
}
