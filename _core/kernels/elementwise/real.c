/* Elementwise kernels for real floats. */
#include "kernels/element.h"
#include "kernels/loop.h"
#include "kernels/powers_of_two.h"

#include "arithmetic.inc"

INLINE T neighbour(T a, T goal) {
    T away = from_bits(bits_of(a) + 1), back = from_bits(bits_of(a) - 1);
    T up = a > 0 ? away : back, down = a > 0 ? back : away, next = a < goal ? up : down;
    next = a == 0 ? M(copysign)(from_bits(1), goal) : next;
    next = a == goal ? goal : next;
    return __builtin_isunordered(a, goal) ? a + goal : next;
}

UNARY(exponent, T, (a != 0) & (M(fabs)(a) < (T)INFINITY) ? exponent_of(a) + 1 : 0)
BINARY(ldexp, T, BITS == 32 ? a * power_of_two(at_most(at_least(b, -300), 300)) : times_two_to(a, b))
BINARY(nextafter, T, neighbour(a, b))
TERNARY(where, uint8_t, a ? b : c)

void install(nd_kernel_table *table) {
    install_arithmetic(table);
    PROVIDE(exponent);
    PROVIDE(ldexp);
    PROVIDE(nextafter);
    PROVIDE(where);
}
