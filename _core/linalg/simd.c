#include "simd.h"

#include <tgmath.h>

#include "kernels/loop.h"

#define LANES (VECTOR_BYTES / (int64_t)sizeof(T))
#define WIDTH (VECTOR_BYTES == 64 ? 8 : 4) /* the columns of a symmetric product that the registers hold */

#define T float
#define TAG f32
#include "kernels/linalg/loops.c"

#define T double
#define TAG f64
#include "kernels/linalg/loops.c"

#define LOOPS(type)                                                                                                    \
    {substitute_##type, add_symmetric_product_##type, add_multiple_##type,                                             \
     dot_##type,        refit_weights_##type,         secular_vector_##type}

const nd_simd_loops ND_TABLE[2] = {LOOPS(f32), LOOPS(f64)};
