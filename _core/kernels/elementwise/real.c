/* Kernels for a real float type of BITS bits. */
#include "kernels/maths/elementary.h"
#include "ordered.inc"

#include "decimals.c"

/* The remainder takes the divisor's sign, as in Python. */
INLINE T NAME(floor_remainder)(T a, T b) {
    T rest = M(fmod)(a, b);
    if (rest == 0) return M(copysign)(0, b);
    return (rest < 0) != (b < 0) ? rest + b : rest;
}

/* floor(a / b) would round the quotient up to a whole number first, and make 1 // 0.1 ten. */
INLINE T NAME(floor_quotient)(T a, T b) {
    if (!isfinite(a) || !isfinite(b) || b == 0) return a / b;
    T rest = M(fmod)(a, b);
    T quotient = M(rint)((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0));
    return quotient == 0 ? M(copysign)(0, a / b) : quotient;
}

INLINE void NAME(sine_loop)(T *out, const T *x, int64_t n, unsigned quarter_turns) {
    int64_t large = 0;
    for (int64_t i = 0; i < n; i++) large |= M(fabs)(x[i]) > (T)LARGEST_REDUCIBLE_ANGLE;
    if (!large) {
        INDEPENDENT
        for (int64_t i = 0; i < n; i++) out[i] = NAME(shifted_sine)(x[i], quarter_turns);
        return;
    }
    for (int64_t i = 0; i < n; i++) {
        if (M(fabs)(x[i]) > (T)LARGEST_REDUCIBLE_ANGLE)
            out[i] = (T)(quarter_turns ? cos(x[i]) : sin(x[i]));
        else
            out[i] = NAME(shifted_sine)(x[i], quarter_turns);
    }
}

LOOP(NAME(sin)) { NAME(sine_loop)(out, in[0], n, 0); }
LOOP(NAME(cos)) { NAME(sine_loop)(out, in[0], n, 1); }

UNARY(abs, T, M(fabs)(a))
UNARY(negative, T, -a)
UNARY(sign, T, a > 0 ? 1 : a < 0 ? -1 : a + 0)
UNARY(square, T, a *a)
UNARY(sqrt, T, M(sqrt)(a))
UNARY(reciprocal, T, 1 / a)
UNARY(ceil, T, M(ceil)(a))
UNARY(floor, T, M(floor)(a))
UNARY(trunc, T, M(trunc)(a))
UNARY(round, T, M(rint)(a))
UNARY(exp, T, NAME(exp_of)(a))
UNARY(expm1, T, NAME(expm1_of)(a))
UNARY(log, T, NAME(log_of)(a))
UNARY(log1p, T, NAME(log1p_of)(a))
UNARY(tanh, T, NAME(tanh_of)(a))
UNARY(isnan, uint8_t, a != a)
UNARY(isinf, uint8_t, M(fabs)(a) == (T)INFINITY)
UNARY(isfinite, uint8_t, M(fabs)(a) < (T)INFINITY)
UNARY(signbit, uint8_t, NAME(bits)(a) >> (BITS - 1))
BINARY(add, T, a + b)
BINARY(subtract, T, a - b)
BINARY(multiply, T, a *b)
BINARY(divide, T, a / b)
BINARY(floor_divide, T, NAME(floor_quotient)(a, b))
BINARY(remainder, T, NAME(floor_remainder)(a, b))
BINARY(copysign, T, M(copysign)(a, b))
BINARY(nextafter, T, M(nextafter)(a, b))

#if BITS == 32
#define U uint32_t
#else
#define U uint64_t
#endif
#define SIGN ((U)1 << (BITS - 1))

/* Flipping the sign of a positive float, and every bit of a negative one, orders them as unsigned integers. */
INLINE U NAME(key_of)(U bits) {
    T value = NAME(from_bits)(bits);
    bits = NAME(bits)(value != value ? (T)NAN : value + 0);
    return bits ^ (SIGN | (0 - (bits >> (BITS - 1))));
}
INLINE U NAME(bits_of)(U key) { return key ^ (SIGN | ((key >> (BITS - 1)) - 1)); }
#include "kernels/sorting/keys.c"

#undef U
#undef SIGN

#define E T
#define PARTS 1
#include "kernels/reductions/totals.h"
#include "kernels/casts/standard.c"
#define WITH_GRAM_PRODUCT
#include "kernels/products/narrow.h"
#undef WITH_GRAM_PRODUCT

#undef M
#include "kernels/end.inc"
