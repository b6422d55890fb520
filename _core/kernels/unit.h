/* What every kernel is written with.
 *
 * A source file of kernels is compiled once for each dtype that meson.build lists for it, and for each instruction
 * set. Everything in it is static but `install`, which puts its kernels in that instruction set's table. */
#pragma once

#include <math.h>
#include <string.h>

#include "kernels.h"

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

#define JOIN_(a, b) a##_##b
#define JOIN(a, b) JOIN_(a, b)

/* The exported name of a unit's `install`. */
#define INSTALLER(unit) JOIN(nd_install_##unit, ND_ISA)

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 17") /* no loop that we unroll is longer */
/* GCC unrolls a short loop before it tries to vectorise it, and then often fails to. This reverses the order. */
#define VECTORISED_FIRST _Pragma("GCC unroll 4")

/* No iteration of the next loop reads what another writes. Unlike `restrict`, this allows working in place.
 * Clang's assume_safety would cover the loop's own local arrays too, and then gives wrong results, so it checks. */
#if defined(__clang__)
#define INDEPENDENT
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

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
