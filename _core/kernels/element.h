/* The dtype that a unit is compiled for. meson.build gives its DTYPE, its CATEGORY, the C type T of one component, and
 * the BITS in a T. The rest follows from those. */
#pragma once

#include "unit.h"

#define BOOLEAN 1
#define SIGNED 2
#define UNSIGNED 3
#define REAL 4
#define COMPLEX 5

#define IS_FLOAT (CATEGORY == REAL || CATEGORY == COMPLEX)
#define PARTS (CATEGORY == COMPLEX ? 2 : 1) /* the components of an element */
#define ITEM_BYTES (PARTS * BITS / 8)

/* For an unsigned or a real dtype, the signed or complex one with components of the same size. */
#define SIGNED_TWIN (DTYPE - ND_U8 + ND_I8)
#define COMPLEX_TWIN (DTYPE - ND_F32 + ND_C64)

/* Holds the bits of a T, and wraps. A narrower type would be promoted to int, whose overflow is undefined. */
#if BITS == 64
typedef uint64_t U;
#else
typedef uint32_t U;
#endif

/* The widest type of the category. */
#if IS_FLOAT
typedef double wide;
#define WIDE_DTYPE (CATEGORY == REAL ? ND_F64 : ND_C128)
#elif CATEGORY == SIGNED
typedef int64_t wide;
#define WIDE_DTYPE ND_I64
#else
typedef uint64_t wide;
#define WIDE_DTYPE ND_U64
#endif

/* A bool from a file may be any byte. */
INLINE T value_of(T stored) { return CATEGORY == BOOLEAN ? stored != 0 : stored; }

/* M(sqrt) is the function of <math.h> that takes a T. */
#if IS_FLOAT && BITS == 32
#define M(function) function##f
INLINE U bits_of(T x) { return bits_f32(x); }
INLINE T from_bits(U bits) { return from_bits_f32(bits); }
#elif IS_FLOAT
#define M(function) function
INLINE U bits_of(T x) { return bits_f64(x); }
INLINE T from_bits(U bits) { return from_bits_f64(bits); }
#endif
