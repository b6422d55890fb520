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
/* A NaN in any operand fails every comparison, so it is chosen afterwards. */
INLINE T NAME(clipped)(T x, T low, T high) {
    x = x < low ? low : x;
    x = x > high ? high : x;
    return (low != low) | (high != high) ? (T)((double)low + (double)high) : x;
}
TERNARY(clip, T, NAME(clipped)(a, b, c))
TERNARY(where, uint8_t, a ? b : c)
