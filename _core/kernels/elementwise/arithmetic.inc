/* Elementwise kernels for real floats that are right for 16 bits too, when computed in float32. */
#include "ordered.inc"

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
UNARY(deg2rad, T, a *(T)(M_PI / 180))
UNARY(rad2deg, T, a *(T)(180 / M_PI))
UNARY(isnan, uint8_t, a != a)
UNARY(isinf, uint8_t, M(fabs)(a) == (T)INFINITY)
UNARY(isfinite, uint8_t, M(fabs)(a) < (T)INFINITY)
UNARY(signbit, uint8_t, bits_of(a) >> (BITS - 1))
BINARY(add, T, a + b)
BINARY(subtract, T, a - b)
BINARY(multiply, T, a *b)
BINARY(divide, T, a / b)
BINARY(heaviside, T, a > 0 ? 1 : a < 0 ? 0 : a == 0 ? b : a)
BINARY(copysign, T, M(copysign)(a, b))
BINARY(equal, uint8_t, a == b)
BINARY(not_equal, uint8_t, a != b)

static void install_arithmetic(nd_kernel_table *table) {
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
    PROVIDE(deg2rad);
    PROVIDE(rad2deg);
    PROVIDE(isnan);
    PROVIDE(isinf);
    PROVIDE(isfinite);
    PROVIDE(signbit);
    PROVIDE(add);
    PROVIDE(subtract);
    PROVIDE(multiply);
    PROVIDE(divide);
    PROVIDE(heaviside);
    PROVIDE(copysign);
    PROVIDE(equal);
    PROVIDE(not_equal);
    table->map[ND_OP_conj][STORED_DTYPE] = positive_loop;
    table->map[ND_OP_fabs][STORED_DTYPE] = abs_loop;
    table->map[ND_OP_rint][STORED_DTYPE] = round_loop;
}
