/* The elementary functions of real floats. */
#include "elementary.h"
#include "kernels/loop.h"

INLINE void sines(T *out, const T *x, int64_t n, unsigned quarter_turns) {
    int64_t large = 0;
    for (int64_t i = 0; i < n; i++) large |= M(fabs)(x[i]) > (T)LARGEST_REDUCIBLE_ANGLE;
    if (!large) {
        INDEPENDENT
        for (int64_t i = 0; i < n; i++) out[i] = shifted_sine(x[i], quarter_turns);
        return;
    }
    for (int64_t i = 0; i < n; i++) {
        if (M(fabs)(x[i]) > (T)LARGEST_REDUCIBLE_ANGLE)
            out[i] = (T)(quarter_turns ? cos(x[i]) : sin(x[i]));
        else
            out[i] = shifted_sine(x[i], quarter_turns);
    }
}

LOOP(sin_loop) { sines(out, in[0], n, 0); }
LOOP(cos_loop) { sines(out, in[0], n, 1); }

UNARY(exp, T, exp_of(a))
UNARY(expm1, T, expm1_of(a))
UNARY(log, T, log_of(a))
UNARY(log1p, T, log1p_of(a))
UNARY(tanh, T, tanh_of(a))

void install(nd_kernel_table *table) {
    PROVIDE(sin);
    PROVIDE(cos);
    PROVIDE(exp);
    PROVIDE(expm1);
    PROVIDE(log);
    PROVIDE(log1p);
    PROVIDE(tanh);
}
