/* The complex functions for which NumPy's loops lose accuracy or depart from the array API standard. */
#include <complex.h>

#include "kernels/element.h"
#include "kernels/loop.h"

#ifndef CMPLX /* glibc hides it from Clang */
#define CMPLX(re, im) __builtin_complex((double)(re), (double)(im))
#endif

static double complex complex_sign(double re, double im) {
    if (isnan(re) || isnan(im)) return CMPLX(NAN, NAN);
    if (re == 0 && im == 0) return 0;
    if (isinf(re) != 0 && isinf(im) == 0) return CMPLX(copysign(1, re), 0);
    if (isinf(im) != 0 && isinf(re) == 0) return CMPLX(0, copysign(1, im));
    double scale = larger_magnitude(re, im), x = re / scale, y = im / scale, length = sqrt(x * x + y * y);
    return CMPLX(x / length, y / length);
}

static double complex complex_expm1(double re, double im) {
    if (im == 0) return CMPLX(expm1(re) + 0, im);
    if (fabs(re) < 1 && isfinite(im)) {
        double growth = expm1(re), sine = sin(im), cosine = cos(im);
        double versine = cosine > 0 ? sine * sine / (1 + cosine) : 1 - cosine;
        return CMPLX(growth * cosine - versine, (1 + growth) * sine);
    }
    double complex power = cexp(CMPLX(re, im));
    return CMPLX(creal(power) - 1, cimag(power));
}

static double complex complex_log1p(double re, double im) {
    if (fabs(re) < 0.5 && fabs(im) < 0.5) return CMPLX(log1p(re * (2 + re) + im * im) / 2, atan2(im, 1 + re));
    return clog(CMPLX(1 + re, im));
}

/* At infinity C gives the zero the sign of sin(2 im); the standard gives it the sign of im. */
static double complex complex_tanh(double re, double im) {
    return isinf(re) ? CMPLX(copysign(1, re), copysign(0, im)) : ctanh(CMPLX(re, im));
}

INLINE void apply(double complex function(double, double), T *out, const T *x, int64_t n) {
    for (int64_t i = 0; i < 2 * n; i += 2) {
        double complex z = function(x[i], x[i + 1]);
        out[i] = (T)creal(z);
        out[i + 1] = (T)cimag(z);
    }
}

LOOP(sign_loop) { apply(complex_sign, out, in[0], n); }
LOOP(expm1_loop) { apply(complex_expm1, out, in[0], n); }
LOOP(log1p_loop) { apply(complex_log1p, out, in[0], n); }
LOOP(tanh_loop) { apply(complex_tanh, out, in[0], n); }

void install(nd_kernel_table *table) {
    PROVIDE(sign);
    PROVIDE(expm1);
    PROVIDE(log1p);
    PROVIDE(tanh);
}
