#include "unblocked.h"

#include <float.h>
#include <string.h>
#include <tgmath.h>

#include "runtime/lapack.h"

#define AT(a, row, col) (*(T *)nd_element(a, row, col))
#define READ(a, row, col) ((a).conjugated ? CONJUGATE(AT(a, row, col)) : AT(a, row, col))

#define T float
#define R float
#define BITS int32_t
#define IS_COMPLEX 0
#define NAME(name) name##_f32
#include "unblocked.inc"

#define T double
#define R double
#define BITS int64_t
#define IS_COMPLEX 0
#define NAME(name) name##_f64
#include "unblocked.inc"

#define T float complex
#define R float
#define BITS int32_t
#define IS_COMPLEX 1
#define NAME(name) name##_c64
#include "unblocked.inc"

#define T double complex
#define R double
#define BITS int64_t
#define IS_COMPLEX 1
#define NAME(name) name##_c128
#include "unblocked.inc"

const nd_unblocked_loops *const nd_unblocked[ND_DTYPE_COUNT] = {
    [ND_F32] = &loops_f32, [ND_F64] = &loops_f64, [ND_C64] = &loops_c64, [ND_C128] = &loops_c128};

void nd_clear_above_diagonal(nd_tile a) {
    size_t item = (size_t)nd_itemsize(a.dtype);
    if (nd_is_row_major(a)) {
        for (int64_t row = 0; row < nd_min(a.rows, a.cols - 1); row++)
            memset(nd_element(a, row, row + 1), 0, (size_t)(a.cols - row - 1) * item);
    } else {
        for (int64_t col = 1; col < a.cols; col++) memset(nd_element(a, 0, col), 0, (size_t)nd_min(col, a.rows) * item);
    }
}
