/* Rounding reals to d decimal places. The context is {5**|d|, 2**d}, since 10**d can overflow where neither does. */
#include "kernels/element.h"
#include "kernels/loop.h"

#define SHIFTED(x) (right ? (x) * twos * fives : (x) * twos / fives)
#define SHIFTED_BACK(x) (right ? (x) * (1 / twos) / fives : (x) * (1 / twos) * fives)

/* A shifted value is itself rounded, and may land on a half by that alone. It is a tie only if the half, shifted back,
 * is the value. Most runs have no halves, and are spared the test. */
INLINE void round_shifted(T *out, const T *x, int64_t n, T fives, T twos, bool right, bool halves) {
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

INLINE void round_run(T *out, const T *x, int64_t n, T fives, T twos, bool right) {
    int halves = 0;
    for (int64_t i = 0; i < n; i++) halves |= M(fabs)(SHIFTED(x[i]) - M(rint)(SHIFTED(x[i]))) == (T)0.5;
    if (halves)
        round_shifted(out, x, n, fives, twos, right, true);
    else
        round_shifted(out, x, n, fives, twos, right, false);
}

LOOP(round_decimals_loop) {
    const double *powers = context;
    if (powers[1] > 1)
        round_run(out, in[0], n, (T)powers[0], (T)powers[1], true);
    else
        round_run(out, in[0], n, (T)powers[0], (T)powers[1], false);
}

LOOP(round_components) { round_decimals_loop(out, in, 2 * n, context); }

void install(nd_kernel_table *table) {
    PROVIDE(round_decimals);
    table->map[ND_OP_round_decimals][COMPLEX_TWIN] = round_components;
}
