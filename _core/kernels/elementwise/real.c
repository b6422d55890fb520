/* Elementwise kernels for real floats. */
#include "kernels/element.h"
#include "kernels/loop.h"
#include "kernels/powers_of_two.h"

#include "ordered.inc"

INLINE T neighbour(T a, T goal) {
    T away = from_bits(bits_of(a) + 1), back = from_bits(bits_of(a) - 1);
    T up = a > 0 ? away : back, down = a > 0 ? back : away, next = a < goal ? up : down;
    next = a == 0 ? M(copysign)(from_bits(1), goal) : next;
    next = a == goal ? goal : next;
    return __builtin_isunordered(a, goal) ? a + goal : next;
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
UNARY(deg2rad, T, a *(T)(M_PI / 180))
UNARY(rad2deg, T, a *(T)(180 / M_PI))
UNARY(exponent, T, (a != 0) & (M(fabs)(a) < (T)INFINITY) ? exponent_of(a) + 1 : 0)
BINARY(ldexp, T, times_two_to(a, b))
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
BINARY(nextafter, T, neighbour(a, b))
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
    PROVIDE(heaviside);
    PROVIDE(deg2rad);
    PROVIDE(rad2deg);
    PROVIDE(exponent);
    PROVIDE(ldexp);
    PROVIDE(copysign);
    PROVIDE(nextafter);
    PROVIDE(equal);
    PROVIDE(not_equal);
    PROVIDE(where);
    table->map[ND_OP_conj][DTYPE] = positive_loop;
    table->map[ND_OP_fabs][DTYPE] = abs_loop;
    table->map[ND_OP_rint][DTYPE] = round_loop;
}
