/* Elementwise kernels for complex numbers. Order is lexicographic, as in NumPy. */
#include "kernels/element.h"
#include "kernels/loop.h"

typedef struct {
    T re, im;
} Z;

#define COMPLEX_UNARY(name, Result, ...)                                                                               \
    LOOP(name##_loop) {                                                                                                \
        const Z *as = in[0];                                                                                           \
        INDEPENDENT                                                                                                    \
        for (int64_t i = 0; i < n; i++) {                                                                              \
            Z a = as[i];                                                                                               \
            ((Result *)out)[i] = __VA_ARGS__;                                                                          \
        }                                                                                                              \
    }

#define COMPLEX_BINARY(name, Result, ...)                                                                              \
    LOOP(name##_loop) {                                                                                                \
        const Z *as = in[0], *bs = in[1];                                                                              \
        INDEPENDENT                                                                                                    \
        for (int64_t i = 0; i < n; i++) {                                                                              \
            Z a = as[i], b = bs[i];                                                                                    \
            ((Result *)out)[i] = __VA_ARGS__;                                                                          \
        }                                                                                                              \
    }

INLINE bool has_nan(Z a) { return (a.re != a.re) | (a.im != a.im); }
INLINE bool same(Z a, Z b) { return (a.re == b.re) & (a.im == b.im); }

INLINE bool below(Z a, Z b) { return !has_nan(a) && !has_nan(b) && (a.re < b.re || (a.re == b.re && a.im < b.im)); }

/* These choose between addresses, because GCC 12 miscompiles nested choices between pairs into mixed components. */
INLINE const Z *larger(const Z *a, const Z *b) { return has_nan(*a) || below(*b, *a) ? a : b; }
INLINE const Z *smaller(const Z *a, const Z *b) { return has_nan(*a) || below(*a, *b) ? a : b; }

/* Smith's method, in float64. Its sums could overflow or lose digits only at the very ends of the range, so an operand
 * that lies there is moved in first. */
INLINE double inward(Z a) {
    double size = larger_magnitude(a.re, a.im);
    return BITS == 32 ? 1 : size > 0x1p1022 ? 0.5 : size < 0x1p-960 ? 0x1p120 : 1;
}

INLINE Z over(Z a, Z b) {
    double a_scale = inward(a), b_scale = inward(b), back = b_scale / a_scale;
    double re = a.re * a_scale, im = a.im * a_scale, c = b.re * b_scale, d = b.im * b_scale;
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
COMPLEX_UNARY(reciprocal, Z, over((Z){1, -0.0}, a))
COMPLEX_UNARY(round, Z, (Z){(T)rint(a.re), (T)rint(a.im)})
COMPLEX_UNARY(isnan, uint8_t, has_nan(a))
COMPLEX_UNARY(isinf, uint8_t, isinf(a.re) || isinf(a.im))
COMPLEX_UNARY(isfinite, uint8_t, isfinite(a.re) && isfinite(a.im))
COMPLEX_BINARY(add, Z, (Z){a.re + b.re, a.im + b.im})
COMPLEX_BINARY(subtract, Z, (Z){a.re - b.re, a.im - b.im})
COMPLEX_BINARY(divide, Z, over(a, b))
COMPLEX_BINARY(maximum, Z, *larger(&a, &b))
COMPLEX_BINARY(minimum, Z, *smaller(&a, &b))
COMPLEX_BINARY(equal, uint8_t, same(a, b))
COMPLEX_BINARY(not_equal, uint8_t, !same(a, b))
COMPLEX_BINARY(less, uint8_t, below(a, b))
COMPLEX_BINARY(less_equal, uint8_t, below(a, b) || same(a, b))
MIRRORED(greater, less)
MIRRORED(greater_equal, less_equal)

/* The signs are hidden from the compiler for the reason given at opposite_f64. As factors they also give both parts
 * one formula, so that vectors need not be split into real and imaginary parts. */
LOOP(multiply_loop) {
    static const volatile T signs[] = {-1, 1};
    const Z *as = in[0], *bs = in[1], sign = {signs[0], signs[1]};
    INDEPENDENT
    for (int64_t i = 0; i < n; i++) {
        Z a = as[i], b = bs[i];
        ((Z *)out)[i] = (Z){a.re * b.re + a.im * b.im * sign.re, a.re * b.im + a.im * b.re * sign.im};
    }
}

LOOP(square_loop) { multiply_loop(out, (const void *[]){in[0], in[0]}, n, context); }

LOOP(clip_loop) {
    const Z *x = in[0], *low = in[1], *high = in[2];
    for (int64_t i = 0; i < n; i++) ((Z *)out)[i] = *smaller(larger(x + i, low + i), high + i);
}

LOOP(where_loop) {
    const uint8_t *condition = in[0];
    const Z *yes = in[1], *no = in[2];
    for (int64_t i = 0; i < n; i++) ((Z *)out)[i] = condition[i] ? yes[i] : no[i];
}

void install(nd_kernel_table *table) {
    PROVIDE(positive);
    PROVIDE(negative);
    PROVIDE(conj);
    PROVIDE(reciprocal);
    PROVIDE(round);
    PROVIDE(isnan);
    PROVIDE(isinf);
    PROVIDE(isfinite);
    PROVIDE(add);
    PROVIDE(subtract);
    PROVIDE(divide);
    PROVIDE(maximum);
    PROVIDE(minimum);
    PROVIDE(equal);
    PROVIDE(not_equal);
    PROVIDE(less);
    PROVIDE(less_equal);
    PROVIDE(greater);
    PROVIDE(greater_equal);
    PROVIDE(multiply);
    PROVIDE(square);
    PROVIDE(clip);
    PROVIDE(where);
    table->map[ND_OP_rint][DTYPE] = round_loop;
}
