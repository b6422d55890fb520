/* Totals of real and complex floats.
 *
 * Everything accumulates in double. That leaves float32 with 29 bits to spare. A float64 total also keeps the
 * rounding error of each addition (Knuth's two-sum), so it loses one rounding plus n * eps**2. */
#pragma once

#include "kernels/element.h"

#define TOTAL (BITS / 32) /* the fields of one total */
#define RESCALING 0x1p600 /* brings the largest and smallest floats to where their squares are in range */

INLINE void add_to(double *total, double x) {
    double sum = total[0] + x;
    if (TOTAL == 2) {
        double taken = sum - total[0];
        total[1] += (total[0] - (sum - taken)) + (x - taken);
    }
    total[0] = sum;
}

INLINE void add_total(double *total, const double *other) {
    add_to(total, other[0]);
    if (TOTAL == 2) total[1] += other[1];
}

/* Once a sum is infinite its error is NaN. */
INLINE double total_of(const double *total) {
    return TOTAL == 2 && total[1] == total[1] ? total[0] + total[1] : total[0];
}

INLINE void multiply_total(double *product, const double *factor) {
    double re = product[0] * factor[0];
    if (PARTS == 2) {
        re += product[1] * opposite_f64(factor[1]);
        product[1] = product[0] * factor[1] + product[1] * factor[0];
    }
    product[0] = re;
}

INLINE double largest_part(const double *x) { return larger_magnitude(x[0], x[PARTS - 1]); }
