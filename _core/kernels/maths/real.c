/* The elementary functions of real floats. */
#include "elementary.h"
#include "kernels/loop.h"

INLINE void sines(T *out, const T *x, int64_t n, unsigned quarter_turns) {
    U large = 0;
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

INLINE T expit_of(T x) {
    T small = exp_of(-M(fabs)(x));
    return (x > 0 ? 1 : small) / (1 + small);
}

/* Equal infinities have no difference, but are as equal as any other pair. */
INLINE T gap_below(T a, T b) { return a == b ? 0 : -M(fabs)(a - b); }

#define POWER_LOOP(expression)                                                                                         \
    INDEPENDENT                                                                                                        \
    for (int64_t i = 0; i < n; i++) {                                                                                  \
        T a = ((const T *)in[0])[i];                                                                                   \
        ((T *)out)[i] = (T)(expression);                                                                               \
    }                                                                                                                  \
    break

/* The root of a power, unlike sqrt, is positive for -0.0 and for minus infinity. */
INLINE T root(T a) { return M(sqrt)(a == -(T)INFINITY ? -a : a + 0); }

LOOP(simple_power_loop) {
    switch (n ? (int)(2 * *(const T *)in[1]) : 0) {
    case -4: POWER_LOOP(1 / a / a);
    case -2: POWER_LOOP(1 / a);
    case -1: POWER_LOOP(1 / root(a));
    case 1: POWER_LOOP(root(a));
    case 2: POWER_LOOP(a);
    case 6: POWER_LOOP((double)a * a * a);
    case 8: POWER_LOOP(((double)a * a) * ((double)a * a));
    default:
        for (int64_t i = 0; i < n; i++) ((T *)out)[i] = 1;
    }
}

UNARY(exp, T, exp_of(a))
UNARY(exp2, T, exp2_of(a))
UNARY(expit, T, expit_of(a))
UNARY(expm1, T, expm1_of(a))
UNARY(log, T, log_of(a))
UNARY(log1p, T, log1p_of(a))
UNARY(log2, T, log2_of(a))
UNARY(log10, T, log10_of(a))
UNARY(tanh, T, tanh_of(a))
UNARY(erf, T, erf(a))
UNARY(erfc, T, erfc(a))
BINARY(logaddexp, T, (a > b ? a : b) + log1p_of(exp_of(gap_below(a, b))))
BINARY(logaddexp2, T, (a > b ? a : b) + log1p_of(exp2_of(gap_below(a, b))) * (T)M_LOG2E)

void install(nd_kernel_table *table) {
    PROVIDE(sin);
    PROVIDE(cos);
    PROVIDE(exp);
    PROVIDE(expm1);
    PROVIDE(log);
    PROVIDE(log1p);
    PROVIDE(tanh);
    PROVIDE(exp2);
    PROVIDE(expit);
    PROVIDE(log2);
    PROVIDE(log10);
    PROVIDE(erf);
    PROVIDE(erfc);
    PROVIDE(logaddexp);
    PROVIDE(logaddexp2);
    PROVIDE(simple_power);
}
