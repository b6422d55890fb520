/* Elementwise kernels for real floats. */
#include "kernels/element.h"
#include "kernels/loop.h"

#include "ordered.inc"

/* The remainder takes the divisor's sign, as in Python. */
INLINE T floor_remainder(T a, T b) {
    T rest = M(fmod)(a, b);
    if (rest == 0) return M(copysign)(0, b);
    return (rest < 0) != (b < 0) ? rest + b : rest;
}

/* floor(a / b) would round the quotient up to a whole number first, and make 1 // 0.1 ten. */
INLINE T floor_quotient(T a, T b) {
    if (!isfinite(a) || !isfinite(b) || b == 0) return a / b;
    T rest = M(fmod)(a, b);
    T quotient = M(rint)((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0));
    return quotient == 0 ? M(copysign)(0, a / b) : quotient;
}

UNARY(positive, T, a)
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
UNARY(isnan, uint8_t, a != a)
UNARY(isinf, uint8_t, M(fabs)(a) == (T)INFINITY)
UNARY(isfinite, uint8_t, M(fabs)(a) < (T)INFINITY)
UNARY(signbit, uint8_t, bits_of(a) >> (BITS - 1))
BINARY(add, T, a + b)
BINARY(subtract, T, a - b)
BINARY(multiply, T, a *b)
BINARY(divide, T, a / b)
BINARY(floor_divide, T, floor_quotient(a, b))
BINARY(remainder, T, floor_remainder(a, b))
BINARY(copysign, T, M(copysign)(a, b))
BINARY(nextafter, T, M(nextafter)(a, b))
BINARY(equal, uint8_t, a == b)
BINARY(not_equal, uint8_t, a != b)
TERNARY(where, uint8_t, a ? b : c)

void install(nd_kernel_table *table) {
    install_ordered(table);
    PROVIDE(positive);
    PROVIDE(abs);
    PROVIDE(negative);
    PROVIDE(sign);
    PROVIDE(square);
    PROVIDE(sqrt);
    PROVIDE(reciprocal);
    PROVIDE(ceil);
    PROVIDE(floor);
    PROVIDE(trunc);
    PROVIDE(round);
    PROVIDE(isnan);
    PROVIDE(isinf);
    PROVIDE(isfinite);
    PROVIDE(signbit);
    PROVIDE(add);
    PROVIDE(subtract);
    PROVIDE(multiply);
    PROVIDE(divide);
    PROVIDE(floor_divide);
    PROVIDE(remainder);
    PROVIDE(copysign);
    PROVIDE(nextafter);
    PROVIDE(equal);
    PROVIDE(not_equal);
    PROVIDE(where);
    table->map[ND_OP_conj][DTYPE] = positive_loop;
}
