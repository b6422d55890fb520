/* The accumulator of an argmin or argmax: the best value and then its position, both `wide`. A double holds any
 * position below 2**53. */
#pragma once

#include "order.h"

#define NOWHERE ((wide)((int64_t)1 << 62)) /* later than any position */

INLINE void consider(wide *best, const wide *x, wide position) {
    bool earlier = position < best[PARTS], best_is_number = !IS_NAN(best);
    bool wins = (IS_NAN(x) & (best_is_number | earlier)) |
                (best_is_number & (NUMBER_BEATS(x, best) | (EQUALS(x, best) & earlier)));
    TAKE_IF(wins, best, x);
    best[PARTS] = wins ? position : best[PARTS];
}
