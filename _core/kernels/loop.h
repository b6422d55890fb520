/* What the kernel templates are written with.
 *
 * A template is included once per dtype, with T (the C type of a component) and TAG (such as f32) defined. */
#pragma once

#include <math.h>
#include <string.h>

#include "kernels.h"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

#define JOIN_(a, b) a##_##b
#define JOIN(a, b) JOIN_(a, b)
#define NAME(name) JOIN(name, TAG)

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")
/* GCC unrolls a short loop before it tries to vectorise it, and then often fails to. This reverses the order. */
#define VECTORISED_FIRST _Pragma("GCC unroll 4")

/* No iteration of the next loop reads what another writes. Unlike `restrict`, this allows working in place. */
#if defined(__clang__)
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

#define LOOP(name) static void name(void *out, const void *const *in, int64_t n, const void *context)

#define UNARY_LOOP(name, Result, Operand, expression)                                                                  \
    LOOP(name) {                                                                                                       \
        const Operand *as = in[0];                                                                                     \
        INDEPENDENT                                                                                                    \
        for (int64_t i = 0; i < n; i++) {                                                                              \
            Operand a = as[i];                                                                                         \
            ((Result *)out)[i] = (Result)(expression);                                                                 \
        }                                                                                                              \
    }

#define UNARY(name, Result, expression) UNARY_LOOP(NAME(name), Result, T, expression)

#define BINARY(name, Result, expression)                                                                               \
    LOOP(NAME(name)) {                                                                                                 \
        const T *as = in[0], *bs = in[1];                                                                              \
        INDEPENDENT                                                                                                    \
        for (int64_t i = 0; i < n; i++) {                                                                              \
            T a = as[i], b = bs[i];                                                                                    \
            ((Result *)out)[i] = (Result)(expression);                                                                 \
        }                                                                                                              \
    }

#define TERNARY(name, First, expression)                                                                               \
    LOOP(NAME(name)) {                                                                                                 \
        const First *as = in[0];                                                                                       \
        const T *bs = in[1], *cs = in[2];                                                                              \
        INDEPENDENT                                                                                                    \
        for (int64_t i = 0; i < n; i++) {                                                                              \
            First a = as[i];                                                                                           \
            T b = bs[i], c = cs[i];                                                                                    \
            ((T *)out)[i] = (T)(expression);                                                                           \
        }                                                                                                              \
    }

/* clang-format off */
INLINE uint32_t bits_f32(float x) { uint32_t bits; memcpy(&bits, &x, sizeof x); return bits; }
INLINE uint64_t bits_f64(double x) { uint64_t bits; memcpy(&bits, &x, sizeof x); return bits; }
INLINE float from_bits_f32(uint32_t bits) { float x; memcpy(&x, &bits, sizeof x); return x; }
INLINE double from_bits_f64(uint64_t bits) { double x; memcpy(&x, &bits, sizeof x); return x; }
/* clang-format on */

/* -x, in a form that the compiler does not see through. Where a difference of products lies beside a sum of them, as
 * in a complex product, GCC fuses the pair even under -ffp-contract=off. Two sums it leaves alone. */
INLINE float opposite_f32(float x) { return from_bits_f32(bits_f32(x) ^ UINT32_C(1) << 31); }
INLINE double opposite_f64(double x) { return from_bits_f64(bits_f64(x) ^ UINT64_C(1) << 63); }

INLINE double larger_magnitude(double a, double b) { return fabs(a) > fabs(b) ? fabs(a) : fabs(b); }

/* The offset from a row to the one to prefetch, which is at least `rows` further on. */
INLINE int64_t rows_ahead(int64_t stride, int64_t rows) {
    int64_t length = nd_abs(stride) | 1;
    return length * rows >= ND_PREFETCH_DISTANCE
               ? rows * stride
               : stride * (ND_PREFETCH_DISTANCE >> (63 - __builtin_clzll((uint64_t)length)));
}

/* The stretch of a row that is worked on between prefetches. */
#define STRIP_BYTES 256

/* How much of one stream is read before the next has its turn, and how far ahead each is prefetched. */
#define TURN_BYTES 1024

/* The offset from a place in a stream of plain rows to the place a turn later. */
INLINE int64_t turn_ahead(nd_tile x, int64_t item) {
    int64_t bytes = x.cols * item;
    return bytes >= TURN_BYTES ? TURN_BYTES : x.row_stride * nd_ceil_div(TURN_BYTES, bytes);
}

/* Names a part of the reducer being defined, such as step_sum_f32. */
#define OP(part) JOIN(part, NAME(REDUCTION))
