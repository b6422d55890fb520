/* Elementwise kernels for bool. Bytes from a file may hold any value, so inputs are tested, never trusted. */
#include "kernels/element.h"
#include "kernels/loop.h"

UNARY(abs, T, a != 0)
UNARY(logical_not, T, a == 0)
BINARY(logical_and, T, (a != 0) & (b != 0))
BINARY(logical_or, T, (a | b) != 0)
BINARY(logical_xor, T, (a != 0) ^ (b != 0))
BINARY(equal, T, (a != 0) == (b != 0))
BINARY(less, T, (a == 0) & (b != 0))
BINARY(less_equal, T, (a == 0) | (b != 0))
MIRRORED(greater, less)
MIRRORED(greater_equal, less_equal)
TERNARY(clip, T, ((a | b) != 0) & (c != 0))

void install(nd_kernel_table *table) {
    PROVIDE(abs);
    PROVIDE(logical_not);
    PROVIDE(logical_and);
    PROVIDE(logical_or);
    PROVIDE(logical_xor);
    PROVIDE(equal);
    PROVIDE(less);
    PROVIDE(less_equal);
    PROVIDE(greater);
    PROVIDE(greater_equal);
    PROVIDE(clip);
    table->map[ND_OP_bitwise_invert][ND_BOOL] = logical_not_loop;
    table->map[ND_OP_bitwise_and][ND_BOOL] = logical_and_loop;
    table->map[ND_OP_minimum][ND_BOOL] = table->map[ND_OP_fmin][ND_BOOL] = logical_and_loop;
    table->map[ND_OP_multiply][ND_BOOL] = logical_and_loop;
    table->map[ND_OP_bitwise_or][ND_BOOL] = logical_or_loop;
    table->map[ND_OP_maximum][ND_BOOL] = table->map[ND_OP_fmax][ND_BOOL] = logical_or_loop;
    table->map[ND_OP_add][ND_BOOL] = logical_or_loop;
    table->map[ND_OP_bitwise_xor][ND_BOOL] = logical_xor_loop;
    table->map[ND_OP_not_equal][ND_BOOL] = logical_xor_loop;
}
