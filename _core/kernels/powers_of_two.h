/* Taking the exponent of a double off and putting it on, without branches. Exponents are held as doubles too. */
#pragma once

#include "unit.h"

#define BIASED_ZERO (0x1.8p52 + 1023) /* adding an exponent to it leaves the biased one in the low bits */

INLINE double at_least(double x, double low) { return x > low ? x : low; }
INLINE double at_most(double x, double high) { return x < high ? x : high; }

/* For k in the normal range. */
INLINE double power_of_two(double k) { return from_bits_f64(bits_f64(k + BIASED_ZERO) << 52); }

/* For a normal x that is not negative. */
INLINE double normal_exponent(double x) {
    return from_bits_f64(bits_f64(0x1.8p52) + (bits_f64(x) >> 52)) - BIASED_ZERO;
}

/* floor(log2(|x|)), for any finite x but zero. */
INLINE double exponent_of(double x) {
    bool small = fabs(x) < 1;
    return normal_exponent(fabs(x) * (small ? 0x1p64 : 1)) - (small ? 64.0 : 0.0);
}

/* x * 2**k for any whole k, rounded once: the steps down stop 53 bits short of the subnormals until the last. */
INLINE double times_two_to(double x, double k) {
    UNROLLED
    for (int i = 0; i < 2; i++) {
        double step = k > 1023 ? 1023 : k < -1022 ? -1022.0 + 53 : 0;
        x *= power_of_two(step);
        k -= step;
    }
    return x * power_of_two(at_most(at_least(k, -1022), 1023));
}
