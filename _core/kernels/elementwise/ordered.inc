/* Elementwise kernels that integers and real floats share. `x != x` finds NaN and vanishes for integers. */
BINARY(less, uint8_t, a < b)
BINARY(less_equal, uint8_t, a <= b)
MIRRORED(greater, less)
MIRRORED(greater_equal, less_equal)

INLINE T larger(T a, T b) { return (a > b) | (a != a) ? a : b; }
INLINE T smaller(T a, T b) { return (a < b) | (a != a) ? a : b; }

BINARY(maximum, T, larger(a, b))
BINARY(minimum, T, smaller(a, b))
BINARY(fmax, T, (a > b) | (b != b) ? a : b)
BINARY(fmin, T, (a < b) | (b != b) ? a : b)
/* A NaN in any operand fails every comparison, so it is chosen afterwards. */
INLINE T clipped(T x, T low, T high) {
    x = x < low ? low : x;
    x = x > high ? high : x;
    return (low != low) | (high != high) ? (T)((double)low + (double)high) : x;
}
TERNARY(clip, T, clipped(a, b, c))

static void install_ordered(nd_kernel_table *table) {
    PROVIDE(less);
    PROVIDE(less_equal);
    PROVIDE(greater);
    PROVIDE(greater_equal);
    PROVIDE(maximum);
    PROVIDE(minimum);
    PROVIDE(fmax);
    PROVIDE(fmin);
    PROVIDE(clip);
}
