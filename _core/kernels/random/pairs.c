/* Turns random words into n pairs of floats. It has maths of its own, without fused
 * multiply-add, so that a seed gives the same values on every CPU. */
#define ND_PLAIN_ARITHMETIC
#include "kernels/loop.h"
#include "kernels/maths/elementary.h"

/* The random bits for one half of pair i. */
INLINE U half_of(const uint64_t *words, int64_t i, int half) {
    return (U)(BITS == 32 ? words[i] >> (32 * half) : words[2 * i + half]);
}

/* A multiple of half an eps in [0, 1). */
INLINE T unit(U bits) {
    return BITS == 32 ? (T)((float)(int32_t)(bits >> 8) * 0x1p-24f) : (T)((double)(int64_t)(bits >> 11) * 0x1p-53);
}

LOOP(uniform_pairs) {
    const uint64_t *words = in[0];
    INDEPENDENT
    for (int64_t i = 0; i < n; i++) {
        ((T *)out)[2 * i] = unit(half_of(words, i, 0));
        ((T *)out)[2 * i + 1] = unit(half_of(words, i, 1));
    }
}

/* Box and Muller's method. The radius uses all but one of its bits, which carries float32 out to 6.6 sigma. */
LOOP(normal_pairs) {
    const uint64_t *words = in[0];
    INDEPENDENT
    for (int64_t i = 0; i < n; i++) {
        U length = half_of(words, i, 0) >> 1, direction = half_of(words, i, 1);
        T whole = BITS == 32 ? (T)(int32_t)length : (T)(int64_t)length;
        T radius = M(sqrt)(-2 * log_plus((whole + (T)0.5) * (T)(BITS == 32 ? 0x1p-31 : 0x1p-63), 0));
        T angle = (unit(direction) - (T)0.5) * (T)M_PI_2; /* the low bits, which that leaves, pick the quadrant */
        ((T *)out)[2 * i] = radius * sine_in_quadrant(angle, direction);
        ((T *)out)[2 * i + 1] = radius * sine_in_quadrant(angle, direction + 1);
    }
}

void install(nd_kernel_table *table) {
    table->uniform_pairs[DTYPE] = uniform_pairs;
    table->normal_pairs[DTYPE] = normal_pairs;
}
