/* Kernels for a complex type whose components are T, of REAL_TAG. Order is lexicographic, as in NumPy. */
typedef struct {
    T re, im;
} NAME(pair);
#define Z NAME(pair)
#define REAL(name) JOIN(name, REAL_TAG)

#define COMPLEX_UNARY(name, Result, ...)                                                                               \
    LOOP(NAME(name)) {                                                                                                 \
        const Z *as = in[0];                                                                                           \
        INDEPENDENT                                                                                                    \
        for (int64_t i = 0; i < n; i++) {                                                                              \
            Z a = as[i];                                                                                               \
            ((Result *)out)[i] = __VA_ARGS__;                                                                          \
        }                                                                                                              \
    }

#define COMPLEX_BINARY(name, Result, ...)                                                                              \
    LOOP(NAME(name)) {                                                                                                 \
        const Z *as = in[0], *bs = in[1];                                                                              \
        INDEPENDENT                                                                                                    \
        for (int64_t i = 0; i < n; i++) {                                                                              \
            Z a = as[i], b = bs[i];                                                                                    \
            ((Result *)out)[i] = __VA_ARGS__;                                                                          \
        }                                                                                                              \
    }

INLINE Z NAME(narrowed)(double complex z) { return (Z){(T)creal(z), (T)cimag(z)}; }
INLINE bool NAME(has_nan)(Z a) { return (a.re != a.re) | (a.im != a.im); }
INLINE bool NAME(same)(Z a, Z b) { return (a.re == b.re) & (a.im == b.im); }

INLINE bool NAME(below)(Z a, Z b) {
    return !NAME(has_nan)(a) && !NAME(has_nan)(b) && (a.re < b.re || (a.re == b.re && a.im < b.im));
}

/* These choose between addresses, because GCC 12 miscompiles nested choices between pairs into mixed components. */
INLINE const Z *NAME(larger)(const Z *a, const Z *b) { return NAME(has_nan)(*a) || NAME(below)(*b, *a) ? a : b; }
INLINE const Z *NAME(smaller)(const Z *a, const Z *b) { return NAME(has_nan)(*a) || NAME(below)(*a, *b) ? a : b; }

/* Smith's method, in float64. Its sums could overflow or lose digits only at the very ends of the range, so an operand
 * that lies there is moved in first. */
INLINE double NAME(inward)(Z a) {
    double size = larger_magnitude(a.re, a.im);
    return BITS == 32 ? 1 : size > 0x1p1022 ? 0.5 : size < 0x1p-960 ? 0x1p120 : 1;
}

INLINE Z NAME(over)(Z a, Z b) {
    double above = NAME(inward)(a), below = NAME(inward)(b), back = below / above;
    double re = a.re * above, im = a.im * above, c = b.re * below, d = b.im * below;
    bool wide = fabs(c) >= fabs(d), zero = (c == 0) & (d == 0);
    double major = wide ? c : d, minor = wide ? d : c, ratio = minor / major;
    double divisor = zero ? 0 : major + minor * ratio;
    double x = zero ? re : wide ? re + im * ratio : re * ratio + im;
    double y = zero ? im : wide ? im + opposite_f64(re) * ratio : im * ratio + opposite_f64(re);
    return (Z){(T)(x / divisor * back), (T)(y / divisor * back)};
}

COMPLEX_UNARY(positive, Z, a)
COMPLEX_UNARY(negative, Z, (Z){-a.re, -a.im})
COMPLEX_UNARY(conj, Z, (Z){a.re, -a.im})
COMPLEX_UNARY(reciprocal, Z, NAME(over)((Z){1, -0.0}, a))
COMPLEX_UNARY(round, Z, (Z){(T)rint(a.re), (T)rint(a.im)})
COMPLEX_UNARY(sign, Z, NAME(narrowed)(complex_sign(a.re, a.im)))
COMPLEX_UNARY(expm1, Z, NAME(narrowed)(complex_expm1(a.re, a.im)))
COMPLEX_UNARY(log1p, Z, NAME(narrowed)(complex_log1p(a.re, a.im)))
COMPLEX_UNARY(tanh, Z, NAME(narrowed)(complex_tanh(a.re, a.im)))
COMPLEX_UNARY(isnan, uint8_t, NAME(has_nan)(a))
COMPLEX_UNARY(isinf, uint8_t, isinf(a.re) || isinf(a.im))
COMPLEX_UNARY(isfinite, uint8_t, isfinite(a.re) && isfinite(a.im))
COMPLEX_BINARY(add, Z, (Z){a.re + b.re, a.im + b.im})
COMPLEX_BINARY(subtract, Z, (Z){a.re - b.re, a.im - b.im})
COMPLEX_BINARY(divide, Z, NAME(over)(a, b))
COMPLEX_BINARY(maximum, Z, *NAME(larger)(&a, &b))
COMPLEX_BINARY(minimum, Z, *NAME(smaller)(&a, &b))
COMPLEX_BINARY(equal, uint8_t, NAME(same)(a, b))
COMPLEX_BINARY(not_equal, uint8_t, !NAME(same)(a, b))
COMPLEX_BINARY(less, uint8_t, NAME(below)(a, b))
COMPLEX_BINARY(less_equal, uint8_t, NAME(below)(a, b) || NAME(same)(a, b))
COMPLEX_BINARY(greater, uint8_t, NAME(below)(b, a))
COMPLEX_BINARY(greater_equal, uint8_t, NAME(below)(b, a) || NAME(same)(a, b))

/* The signs are hidden from the compiler for the reason given at opposite_f64. As factors they also give both parts
 * one formula, so that vectors need not be split into real and imaginary parts. */
LOOP(NAME(multiply)) {
    static const volatile T signs[] = {-1, 1};
    const Z *as = in[0], *bs = in[1], sign = {signs[0], signs[1]};
    INDEPENDENT
    for (int64_t i = 0; i < n; i++) {
        Z a = as[i], b = bs[i];
        ((Z *)out)[i] = (Z){a.re * b.re + a.im * b.im * sign.re, a.re * b.im + a.im * b.re * sign.im};
    }
}

LOOP(NAME(square)) { NAME(multiply)(out, (const void *[]){in[0], in[0]}, n, context); }

LOOP(NAME(round_decimals)) { REAL(round_decimals)(out, in, 2 * n, context); }

LOOP(NAME(clip)) {
    const Z *x = in[0], *low = in[1], *high = in[2];
    for (int64_t i = 0; i < n; i++) ((Z *)out)[i] = *NAME(smaller)(NAME(larger)(x + i, low + i), high + i);
}

LOOP(NAME(where)) {
    const uint8_t *condition = in[0];
    const Z *yes = in[1], *no = in[2];
    for (int64_t i = 0; i < n; i++) ((Z *)out)[i] = condition[i] ? yes[i] : no[i];
}

#define E T
#define PARTS 2
#include "kernels/reductions/totals.h"
#include "kernels/casts/standard.c"
#include "kernels/products/complex_dot.c"

#undef Z
#undef REAL
#undef REAL_TAG
#undef COMPLEX_UNARY
#undef COMPLEX_BINARY
#include "kernels/end.inc"
