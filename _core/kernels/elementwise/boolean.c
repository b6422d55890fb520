/* Elementwise kernels for bool. Bytes from a file may hold any value, so inputs are tested, never trusted. */
#define T uint8_t
#define TAG b8

UNARY(truth, T, a != 0)
UNARY(not, T, a == 0)
BINARY(and, T, (a != 0) & (b != 0))
BINARY(or, T, (a | b) != 0)
BINARY(xor, T, (a != 0) ^ (b != 0))
BINARY(equal, T, (a != 0) == (b != 0))
BINARY(less, T, (a == 0) & (b != 0))
BINARY(less_equal, T, (a == 0) | (b != 0))
BINARY(greater, T, (a != 0) & (b == 0))
BINARY(greater_equal, T, (a != 0) | (b == 0))
TERNARY(clip, T, ((a | b) != 0) & (c != 0))

#define E uint8_t
#define PARTS 1
#define VALUE(x) ((x) != 0)
#define WIDE uint64_t
#define WIDE_DTYPE ND_U64
#define DTYPE ND_BOOL
#define LOWEST 0
#define HIGHEST 1
#include "kernels/reductions/order.h"
#include "kernels/reductions/integer.c"
#include "kernels/casts/standard.c"

#include "kernels/end.inc"
