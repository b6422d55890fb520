/* Kernels for an integer type of BITS bits, SIGNED or not. Results wrap, and division by zero gives 0. */
#if BITS == 64
#define U uint64_t
#else
#define U uint32_t /* narrower types would be promoted to int, whose overflow is undefined */
#endif

#include "ordered.inc"

/* Up to 32 bits, dividing doubles truncates to the same quotient, and vectorises. */
INLINE T NAME(floor_quotient)(T a, T b) {
    bool negates = SIGNED && b == (T)-1; /* the most negative number over -1 would trap */
    T divisor = (b == 0) | negates ? 1 : b, quotient = BITS == 64 ? a / divisor : (T)((double)a / (double)divisor);
    quotient -= ((T)(quotient * divisor) != a) & ((a < 0) != (b < 0));
    return b == 0 ? 0 : negates ? (T)(0 - (U)a) : quotient;
}

INLINE T NAME(floor_remainder)(T a, T b) { return b == 0 ? 0 : (T)((U)a - (U)NAME(floor_quotient)(a, b) * (U)b); }

INLINE U NAME(power)(U base, U exponent) {
    U result = 1;
    for (; exponent; exponent >>= 1, base *= base)
        if (exponent & 1) result *= base;
    return result;
}

UNARY(abs, T, a < 0 ? 0 - (U)a : (U)a)
UNARY(negative, T, 0 - (U)a)
UNARY(sign, T, (a > 0) - (a < 0))
UNARY(square, T, (U)a *(U)a)
UNARY(reciprocal, T, a == 1 || (SIGNED && a == (T)-1) ? a : 0)
UNARY(bitwise_invert, T, ~a)
BINARY(add, T, (U)a + (U)b)
BINARY(subtract, T, (U)a - (U)b)
BINARY(multiply, T, (U)a *(U)b)
BINARY(floor_divide, T, NAME(floor_quotient)(a, b))
BINARY(remainder, T, NAME(floor_remainder)(a, b))
BINARY(pow, T, NAME(power)((U)a, (U)b))
BINARY(bitwise_and, T, a &b)
BINARY(bitwise_or, T, a | b)
BINARY(bitwise_xor, T, a ^ b)
BINARY(bitwise_left_shift, T, (U)b < BITS ? (U)a << b : 0)
BINARY(bitwise_right_shift, T, (U)b < BITS ? a >> b : (T) - (a < 0))

#if BITS == 64 /* narrower types are cast on the way in */
/* To the nearest multiple of the context, an even uint64, and halves to the even multiple. */
INLINE T NAME(nearest_multiple)(T a, U unit) {
    U magnitude = a < 0 ? 0 - (U)a : (U)a;
    if ((magnitude | unit) >> 52 == 0) /* as exact, and faster */
        return (T)((int64_t)rint((double)(int64_t)a / (double)(int64_t)unit) * (int64_t)unit);
    U count = magnitude / unit, nearest = (count + (magnitude % unit + (count & 1) > unit / 2)) * unit;
    return (T)(a < 0 ? 0 - nearest : nearest);
}
UNARY(round_decimals, T, NAME(nearest_multiple)(a, *(const U *)context))
#endif

#define E T
#define PARTS 1
#define VALUE(x) (x)
#if SIGNED
#define WIDE int64_t
#define WIDE_DTYPE ND_I64
#define HIGHEST ((T)(UINT64_MAX >> (65 - BITS)))
#define LOWEST (-HIGHEST - 1)
#else
#define WIDE uint64_t
#define WIDE_DTYPE ND_U64
#define HIGHEST ((T) - 1)
#define LOWEST 0
#endif
#include "kernels/reductions/order.h"
#include "kernels/reductions/integer.c"
#include "kernels/casts/standard.c"

#if BITS >= 32
INLINE U NAME(key_of)(U bits) { return bits ^ (U)SIGNED << (BITS - 1); }
INLINE U NAME(bits_of)(U key) { return NAME(key_of)(key); }
#include "kernels/sorting/keys.c"
#endif

#if !SIGNED && BITS >= 32
static void NAME(widen_bounds)(const void *words, int64_t n, uint64_t *low, uint64_t *high) {
    T least = HIGHEST, most = 0;
    for (int64_t i = 0; i < n; i++) {
        least = NAME(smaller)(least, ((const T *)words)[i]);
        most = NAME(larger)(most, ((const T *)words)[i]);
    }
    *low = least < *low ? least : *low;
    *high = most > *high ? most : *high;
}

#include "kernels/products/narrow.h" /* sums of products wrap alike in every integer type */
#endif

#undef U
#include "kernels/end.inc"
