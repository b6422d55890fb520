/* Rounding reals to d decimal places. The context is {5**|d|, 2**d}, since 10**d can overflow where neither does. */
#define SHIFTED(x) (right ? (x) * twos * fives : (x) * twos / fives)
#define SHIFTED_BACK(x) (right ? (x) * (1 / twos) / fives : (x) * (1 / twos) * fives)

/* A shifted value is itself rounded, and may land on a half by that alone. It is a tie only if the half, shifted back,
 * is the value. Most runs have no halves, and are spared the test. */
INLINE void NAME(round_shifted)(T *out, const T *x, int64_t n, T fives, T twos, bool right, bool halves) {
    INDEPENDENT
    for (int64_t i = 0; i < n; i++) {
        T value = x[i], shifted = SHIFTED(value), whole = M(rint)(shifted), rounded = SHIFTED_BACK(whole);
        if (halves) {
            T excess = shifted - whole, half = SHIFTED_BACK(shifted), other = SHIFTED_BACK(shifted + excess);
            bool nearer_other = (value == other) | ((excess > 0) & (value > half)) | ((excess < 0) & (value < half));
            rounded = (M(fabs)(excess) == (T)0.5) & nearer_other ? other : rounded;
        }
        out[i] = M(fabs)(shifted) < (T)(BITS == 32 ? 0x1p24 : 0x1p53) ? M(copysign)(rounded, value) : value;
    }
}

INLINE void NAME(round_run)(T *out, const T *x, int64_t n, T fives, T twos, bool right) {
    int halves = 0;
    for (int64_t i = 0; i < n; i++) halves |= M(fabs)(SHIFTED(x[i]) - M(rint)(SHIFTED(x[i]))) == (T)0.5;
    if (halves)
        NAME(round_shifted)(out, x, n, fives, twos, right, true);
    else
        NAME(round_shifted)(out, x, n, fives, twos, right, false);
}

LOOP(NAME(round_decimals)) {
    const double *powers = context;
    if (powers[1] > 1)
        NAME(round_run)(out, in[0], n, (T)powers[0], (T)powers[1], true);
    else
        NAME(round_run)(out, in[0], n, (T)powers[0], (T)powers[1], false);
}

#undef SHIFTED
#undef SHIFTED_BACK
