#include "simd.h"

#include <string.h>
#include <tgmath.h>

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

#define LANES (VECTOR_BYTES / (int64_t)sizeof(T))
#define WIDTH (VECTOR_BYTES == 64 ? 8 : 4) /* the columns of a symmetric product that the registers hold */
#define UNROLLED _Pragma("GCC unroll 8")

#define T float
#define NAME(name) name##_f32
#include "simd.inc"

#define T double
#define NAME(name) name##_f64
#include "simd.inc"

#define LOOPS(type)                                                                                          \
    {                                                                                                        \
        substitute_##type, add_symmetric_product_##type, add_multiple_##type, dot_##type,                    \
            refit_weights_##type, secular_vector_##type                                                      \
    }

const nd_simd_loops ND_TABLE[2] = {LOOPS(f32), LOOPS(f64)};
