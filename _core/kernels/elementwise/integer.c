/* The elementwise kernels in which the sign of an integer matters. Results wrap. */
#include "kernels/element.h"
#include "kernels/loop.h"

#include "ordered.inc"
#include "shifts.h"

INLINE U magnitude_of(T a) { return a < 0 ? 0 - (U)a : (U)a; }

/* Stein's algorithm, which does not divide. */
INLINE U common_divisor(U a, U b) {
    if (a == 0 || b == 0) return a | b;
    int twos = __builtin_ctzll(a | b);
    for (a >>= __builtin_ctzll(a), b >>= __builtin_ctzll(b); a != b;) {
        U gap = a > b ? a - b : b - a;
        b = a < b ? a : b;
        a = gap >> __builtin_ctzll(gap);
    }
    return a << twos;
}

INLINE U common_multiple(U a, U b) { return a == 0 ? 0 : a / common_divisor(a, b) * b; }

UNARY(abs, T, a < 0 ? (T)(0 - (U)a) : a)
UNARY(count_bits, T, __builtin_popcountll(magnitude_of(a)))
UNARY(sign, T, (a > 0) - (a < 0))
UNARY(reciprocal, T, a == 1 || (CATEGORY == SIGNED && a == (T)-1) ? a : 0)
BINARY(gcd, T, common_divisor(magnitude_of(a), magnitude_of(b)))
BINARY(lcm, T, common_multiple(magnitude_of(a), magnitude_of(b)))
LOOP(bitwise_right_shift_loop) { shift_all(out, in[0], in[1], n, false); }
UNARY(signbit, uint8_t, a < 0)
UNARY(isnan, uint8_t, a != a)
UNARY(isfinite, uint8_t, a == a)

#if BITS == 64 /* narrower types are cast on the way in */
/* To the nearest multiple of the context, an even uint64, and halves to the even multiple. */
INLINE T nearest_multiple(T a, U unit) {
    U magnitude = magnitude_of(a);
    if ((magnitude | unit) >> 52 == 0) /* as exact, and faster */
        return (T)((int64_t)rint((double)(int64_t)a / (double)(int64_t)unit) * (int64_t)unit);
    U count = magnitude / unit, nearest = (count + (magnitude % unit + (count & 1) > unit / 2)) * unit;
    return (T)(a < 0 ? 0 - nearest : nearest);
}
UNARY(round_decimals, T, nearest_multiple(a, *(const U *)context))
#endif

#if CATEGORY == SIGNED && BITS == 64
/* -1, 0 or 1 as an int64 is below, at or above a uint64. */
LOOP(compare_signs_loop) {
    const int64_t *as = in[0];
    const uint64_t *bs = in[1];
    for (int64_t i = 0; i < n; i++)
        ((int8_t *)out)[i] = (int8_t)(as[i] < 0 ? -1 : ((uint64_t)as[i] > bs[i]) - ((uint64_t)as[i] < bs[i]));
}
#endif

void install(nd_kernel_table *table) {
    install_ordered(table);
    PROVIDE(abs);
    PROVIDE(sign);
    PROVIDE(reciprocal);
    PROVIDE(count_bits);
    PROVIDE(signbit);
    PROVIDE(isfinite);
    table->map[ND_OP_isinf][DTYPE] = PROVIDE(isnan);
    PROVIDE(gcd);
    PROVIDE(lcm);
    PROVIDE(bitwise_right_shift);
#if BITS == 64
    PROVIDE(round_decimals);
#endif
#if CATEGORY == SIGNED && BITS == 64
    PROVIDE(compare_signs);
#endif
}
