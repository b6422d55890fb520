/* exp, log and their kin for real floats, within 2 ulp, without branches so that loops vectorise.
 *
 * Each reduces its argument exactly or nearly so and sums a Taylor series, cut where the next term is below a
 * tenth of an ulp. The bound holds with and without fused multiply-add; define ND_PLAIN_ARITHMETIC to get the
 * same bits on every CPU. */
#pragma once

#include "kernels/element.h"

#if BITS == 32
#define FRACTION_BITS 23
#define BIAS 127
#define BY_WIDTH(single, double_) (single)
#else
#define FRACTION_BITS 52
#define BIAS 1023
#define BY_WIDTH(single, double_) (double_)
#endif

/* The first part of ln 2 is short enough for its product with any exponent to be exact. */
#define LN2_HIGH ((T)BY_WIDTH(0x1.62e4p-1, 0x1.62e42feep-1))
#define LN2_LOW ((T)BY_WIDTH(0x1.7f7d1cp-20, 0x1.a39ef35793c76p-33))
/* Adding this rounds to an integer, and leaves that integer in the low bits. */
#define ROUNDER ((T)BY_WIDTH(0x1.8p23, 0x1.8p52))

#if (defined(__FP_FAST_FMA) || defined(__FMA__) || defined(__ARM_FEATURE_FMA)) && !defined(ND_PLAIN_ARITHMETIC)
#define HAS_FMA true
#else
#define HAS_FMA false
#endif

INLINE T mul_add(T a, T b, T c) { return HAS_FMA ? M(fma)(a, b, c) : a * b + c; }

INLINE T polynomial(T x, const double *coefficients, int terms) {
    T sum = (T)coefficients[terms - 1];
    UNROLLED
    for (int i = terms - 2; i >= 0; i--) sum = mul_add(sum, x, (T)coefficients[i]);
    return sum;
}

/* 2**k for a whole k in the normal range. */
INLINE T two_to(T k) { return from_bits(bits_of(k + (ROUNDER + BIAS)) << FRACTION_BITS); }

/* exp(x) = 2**k * (1 + head + tail), with head exact and at most ln(2) / 2. */
typedef struct {
    T k, head, tail;
} exponential;

/* The exponential of k * ln(2) + head + low. */
INLINE exponential reduced_exp(T k, T head, T low) {
    static const double series[] = {1. / 2,       1. / 6,        1. / 24,        1. / 120,
                                    1. / 720,     1. / 5040,     1. / 40320,     1. / 362880,
                                    1. / 3628800, 1. / 39916800, 1. / 479001600, 1. / 6227020800};
    T r = head + low;
    return (exponential){k, head, mul_add(r * r, polynomial(r, series, BY_WIDTH(6, 12)), low)};
}

INLINE exponential split_exp(T x) {
    T k = mul_add(x, (T)M_LOG2E, ROUNDER) - ROUNDER;
    return reduced_exp(k, mul_add(k, -LN2_HIGH, x), k * -LN2_LOW);
}

/* NaN passes through. */
INLINE T clamp(T x, T low, T high) {
    x = x < low ? low : x;
    return x > high ? high : x;
}

/* Scaling in two steps reaches the subnormals and infinity. */
INLINE T assembled(exponential e) {
    T half = mul_add(e.k, (T)0.5, ROUNDER) - ROUNDER;
    return (1 + (e.head + e.tail)) * two_to(half) * two_to(e.k - half);
}

#define LEAST_EXPONENT BY_WIDTH(-105, -746) /* exp of this is zero */

INLINE T exp_of(T x) { return assembled(split_exp(clamp(x, LEAST_EXPONENT, BY_WIDTH(89, 710)))); }

INLINE T exp2_of(T x) {
    x = clamp(x, BY_WIDTH(-152, -1077), BY_WIDTH(129, 1025));
    T k = (x + ROUNDER) - ROUNDER;
    return assembled(reduced_exp(k, (x - k) * LN2_HIGH, (x - k) * LN2_LOW));
}

INLINE T expm1_of(T x) {
    exponential e = split_exp(clamp(x, -40, BY_WIDTH(89, 710)));
    T half_scale = two_to(e.k - 1); /* the whole scale can overflow where the result does not */
    T half = mul_add(half_scale, e.tail, mul_add(half_scale, e.head, half_scale - (T)0.5));
    return M(fabs)(x) < (T)0x1p-60 ? x : half + half;
}

/* With x = 2**k * (1 + f) and s = f / (2 + f), log(1 + f) = 2 atanh(s) = f + s * rest. */
typedef struct {
    T k, f, s, rest;
} logarithm;

/* For a positive, finite x. */
INLINE logarithm split_log(T x) {
    static const double series[] = {2. / 3,  2. / 5,  2. / 7,  2. / 9,  2. / 11,
                                    2. / 13, 2. / 15, 2. / 17, 2. / 19, 2. / 21};
    T smallest_normal = (T)BY_WIDTH(0x1p-126, 0x1p-1022);
    T offset = x < smallest_normal ? ROUNDER + BIAS + 64 : ROUNDER + BIAS;
    x = x < smallest_normal ? x * (T)0x1p64 : x;
    U root_half = bits_of((T)M_SQRT1_2), shifted = bits_of(x) + (bits_of(1) - root_half);
    T k = from_bits(bits_of(ROUNDER) + (shifted >> FRACTION_BITS)) - offset;
    T f = from_bits((shifted & (((U)1 << FRACTION_BITS) - 1)) + root_half) - 1;
    T s = f / (2 + f), z = s * s;
    return (logarithm){k, f, s, mul_add(z, polynomial(z, series, BY_WIDTH(4, 10)), -f)};
}

/* log(x) + extra, for a tiny extra. */
INLINE T log_plus(T x, T extra) {
    logarithm l = split_log(x);
    return mul_add(l.k, LN2_HIGH, l.f) + mul_add(l.s, l.rest, mul_add(l.k, LN2_LOW, extra));
}

INLINE T with_log_limits(T x, T result) {
    result = x < (T)INFINITY ? result : x;
    result = x == 0 ? -(T)INFINITY : result;
    return x < 0 ? (T)NAN : result;
}

INLINE T log_of(T x) { return with_log_limits(x, log_plus(x, 0)); }

/* To the base in which log(2) is `two_high + two_low`, and log(e) is `e_high + e_low`. */
INLINE T log_in_base(T x, T two_high, T two_low, T e_high, T e_low) {
    logarithm l = split_log(x);
    T small = mul_add(l.s * l.rest, e_high, mul_add(l.f, e_low, l.k * two_low));
    return with_log_limits(x, mul_add(l.k, two_high, mul_add(l.f, e_high, small)));
}

INLINE T log2_of(T x) { return log_in_base(x, 1, 0, (T)M_LOG2E, (T)BY_WIDTH(0x1.4ae0cp-26, 0x1.777d0ffda0d24p-56)); }

INLINE T log10_of(T x) {
    return log_in_base(x, (T)BY_WIDTH(0x1.344p-2, 0x1.34413509f6p-2),
                       (T)BY_WIDTH(0x1.3509f8p-18, 0x1.9fef311f12b36p-42), (T)M_LOG10E,
                       (T)BY_WIDTH(-0x1.5b235ep-27, 0x1.95355baaafad3p-57));
}

INLINE T log1p_of(T x) {
    T sum = 1 + x, lost = x > 1 ? 1 - (sum - x) : x - (sum - 1);
    T result = with_log_limits(sum, log_plus(sum, lost / sum));
    return x == 0 ? x : result;
}

/* Near zero, a convergent of Lambert's continued fraction; elsewhere 1 - 2 / (exp(2x) + 1). They share a
 * division. */
INLINE T tanh_of(T x) {
#if BITS == 32
    static const double above[] = {315, 14}, below[] = {945, 420, 15};
#else
    static const double above[] = {675675, 45045, 594, 1}, below[] = {2027025, 945945, 51975, 630, 1};
#endif
    T a = clamp(M(fabs)(x), 0, 20), z = a * a, limit = (T)0.625;
    exponential e = split_exp(a + a);
    T scale = two_to(e.k), far = mul_add(scale, e.head + e.tail, scale + 1);
    T numerator = a * z * polynomial(z, above, BY_WIDTH(2, 4));
    T denominator = polynomial(z, below, BY_WIDTH(3, 5));
    return M(copysign)((a < limit ? a : 1) - (a < limit ? numerator : 2) / (a < limit ? denominator : far), x);
}

/* The pieces of pi / 2 below leave 20 bits for k. */
#define LARGEST_REDUCIBLE_ANGLE 0x1p20

/* x - k * pi / 2, from pieces of pi / 2 whose products with k are exact. */
INLINE T reduce_angle(double x, double k) {
    double first = x - k * 0x1.921fb544p+0;
    if (BITS == 32) return (T)(first - k * 0x1.0b4611a626331p-34);
    double step = k * 0x1.0b4611a6p-34, second = first - step, lost = (first - second) - step;
    double next_step = k * 0x1.3198a2ep-69, third = second - next_step;
    lost += (second - third) - next_step;
    return (T)(third + (lost - k * 0x1.b839a252049c1p-104));
}

/* The same for float32, which with fused multiply-add can keep what each step loses and need not widen. */
INLINE T reduce_narrow_angle(T x, T k) {
    T first = mul_add(k, (T)-0x1.921fb6p+0, x), piece = (T)-0x1.777a5cp-25, step = k * piece, second = first - step;
    return second + (((first - second) - step) - mul_add(k, (T)-0x1.ee59dap-50, mul_add(k, piece, -step)));
}

/* sin(r + quadrant * pi / 2) for |r| up to pi / 4. */
INLINE T sine_in_quadrant(T r, U quadrant) {
    static const double sine[] = {-1. / 6,        1. / 120,        -1. / 5040,          1. / 362880,
                                  -1. / 39916800, 1. / 6227020800, -1. / 1307674368000, 1. / 355687428096000};
    static const double cosine[] = {-1. / 2,       1. / 24,        -1. / 720,         1. / 40320,
                                    -1. / 3628800, 1. / 479001600, -1. / 87178291200, 1. / 20922789888000};
    T z = r * r;
    T odd = mul_add(r * z, polynomial(z, sine, BY_WIDTH(4, 8)), r);
    T even = mul_add(z, polynomial(z, cosine, BY_WIDTH(5, 8)), 1);
    U use_even = 0 - (quadrant & 1);
    U chosen = (bits_of(even) & use_even) | (bits_of(odd) & ~use_even);
    return from_bits(chosen ^ ((quadrant & 2) << (BITS - 2)));
}

/* sin(x + quarter_turns * pi / 2) for |x| up to LARGEST_REDUCIBLE_ANGLE. */
INLINE T shifted_sine(T x, U quarter_turns) {
    bool widens = BITS == 64 || !HAS_FMA;
    double wide = x * M_2_PI + 0x1.8p52;
    T narrow = mul_add(x, (T)M_2_PI, ROUNDER);
    T angle = widens ? reduce_angle(x, wide - 0x1.8p52) : reduce_narrow_angle(x, narrow - ROUNDER);
    T result = sine_in_quadrant(angle, (widens ? (U)bits_f64(wide) : bits_of(narrow)) + quarter_turns);
    return (quarter_turns == 0) & (x == 0) ? x : result;
}
