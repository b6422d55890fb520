/* Elementwise kernels that integers and real floats share. `x != x` finds NaN and vanishes for integers. */
BINARY(equal, uint8_t, a == b)
BINARY(not_equal, uint8_t, a != b)
BINARY(less, uint8_t, a < b)
BINARY(less_equal, uint8_t, a <= b)
BINARY(greater, uint8_t, a > b)
BINARY(greater_equal, uint8_t, a >= b)

INLINE T NAME(larger)(T a, T b) { return (a > b) | (a != a) ? a : b; }
INLINE T NAME(smaller)(T a, T b) { return (a < b) | (a != a) ? a : b; }

UNARY(positive, T, a)
BINARY(maximum, T, NAME(larger)(a, b))
BINARY(minimum, T, NAME(smaller)(a, b))
TERNARY(clip, T, NAME(smaller)(NAME(larger)(a, b), c))
TERNARY(where, uint8_t, a ? b : c)
