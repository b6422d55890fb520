/* The elementwise kernels in which the sign of an integer matters. Results wrap, and division by zero gives 0. */
#include "kernels/element.h"
#include "kernels/loop.h"

#include "ordered.inc"

/* Up to 32 bits, dividing doubles truncates to the same quotient, and vectorises. */
INLINE T floor_quotient(T a, T b) {
    bool negates = CATEGORY == SIGNED && b == (T)-1; /* the most negative number over -1 would trap */
    T divisor = (b == 0) | negates ? 1 : b, quotient = BITS == 64 ? a / divisor : (T)((double)a / (double)divisor);
    quotient -= ((T)(quotient * divisor) != a) & ((a < 0) != (b < 0));
    return b == 0 ? 0 : negates ? (T)(0 - (U)a) : quotient;
}

INLINE T floor_remainder(T a, T b) { return b == 0 ? 0 : (T)((U)a - (U)floor_quotient(a, b) * (U)b); }

UNARY(abs, T, a < 0 ? 0 - (U)a : (U)a)
UNARY(sign, T, (a > 0) - (a < 0))
UNARY(reciprocal, T, a == 1 || (CATEGORY == SIGNED && a == (T)-1) ? a : 0)
BINARY(floor_divide, T, floor_quotient(a, b))
BINARY(remainder, T, floor_remainder(a, b))
BINARY(bitwise_right_shift, T, (U)b < BITS ? a >> b : (T) - (a < 0))

#if BITS == 64 /* narrower types are cast on the way in */
/* To the nearest multiple of the context, an even uint64, and halves to the even multiple. */
INLINE T nearest_multiple(T a, U unit) {
    U magnitude = a < 0 ? 0 - (U)a : (U)a;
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
    PROVIDE(floor_divide);
    PROVIDE(remainder);
    PROVIDE(bitwise_right_shift);
#if BITS == 64
    PROVIDE(round_decimals);
#endif
#if CATEGORY == SIGNED && BITS == 64
    PROVIDE(compare_signs);
#endif
}
