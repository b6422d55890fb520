/* Fourier transforms down the columns of a dense complex matrix, whose rows are a whole number of vectors. A vector
 * therefore spans several transforms, and no step has to move values between its lanes. */
#pragma once

#include "kernels/kernels.h"

#define ND_LARGEST_RADIX 127 /* for a larger prime, a convolution is quicker */

typedef struct {
    int64_t rows, row_bytes;
    int radices[64];   /* whose product is `rows`: 2, 4, 8 or odd, and then a 0 */
    const void *roots; /* e**(2 pi i k / circle), for each k */
    int64_t circle;    /* `rows`, or twice that if the columns are pairs of real values */
    bool inverse;      /* the exponent is positive */
} nd_columns_plan;

struct nd_fourier_kernels {
    void (*transform)(const nd_columns_plan *plan, char *to, const char *from);
    /* In place, between the transform of real values taken as complex pairs, and their own, which has a row more. On
     * the way to their own, it is doubled. */
    void (*untangle)(const nd_columns_plan *plan, char *rows, bool to_pairs);
    /* Multiplies each element by that of `turns`, and row k by `factors[k]`. Both are conjugated unless `inverse`. */
    void (*turn)(const nd_columns_plan *plan, char *rows, int64_t count, const char *turns, const void *factors);
    void (*scale)(char *values, int64_t bytes, double factor);
};
