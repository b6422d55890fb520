/* Sums and variances for float_reductions.inc. With SKIPS_NAN, a last field counts the elements that were
 * kept. */
#define KEEPS(x) (!SKIPS_NAN || (((x)[0] == (x)[0]) & ((x)[PARTS - 1] == (x)[PARTS - 1])))
#define COUNT(state, how) (SKIPS_NAN ? (state)[FIELDS - 1] : (how)->count)

#if SKIPS_NAN
#define REDUCTION nansum
#else
#define REDUCTION sum
#define SCANS
#define STEPS_AT_ONCE (BITS == 64 ? 4 : 1)
#endif
#define FIELDS (PARTS * TOTAL + SKIPS_NAN)
INLINE void OP(begin)(double *state) {
    UNROLLED
    for (int f = 0; f < FIELDS; f++) state[f] = 0;
}

INLINE void OP(step)(double *state, const E *x, int64_t position) {
    UNROLLED
    for (int part = 0; part < PARTS; part++) NAME(add_to)(state + part * TOTAL, KEEPS(x) ? x[part] : 0);
    if (SKIPS_NAN) state[FIELDS - 1] += KEEPS(x) ? 1.0 : 0.0;
}

INLINE void OP(combine)(double *state, const double *other, int64_t shift) {
    UNROLLED
    for (int part = 0; part < PARTS; part++) NAME(add_total)(state + part * TOTAL, other + part * TOTAL);
    if (SKIPS_NAN) state[FIELDS - 1] += other[FIELDS - 1];
}

INLINE void OP(result)(double *out, const double *state, const nd_finish *how) {
    UNROLLED
    for (int part = 0; part < PARTS; part++) {
        double sum = NAME(value_of)(state + part * TOTAL);
        out[part] = how->average ? sum / COUNT(state, how) : sum;
    }
}
#if PARTS == 1 && !SKIPS_NAN /* the rows that short_sum.inc takes */
#define SHORTEST_ROW 6
#define LONGEST_SHORT_ROW (BITS == 32 ? 128 : 32)
#endif
#define A double
#define R double
#define RESULT_DTYPE WIDE_DTYPE
#define HAZARDS (BITS == 64 ? FE_OVERFLOW : 0)
#include "reducer.inc"

/* With d = x - centre, n * variance = sum(|d|**2) - |sum(d)|**2 / n for any centre. One near the mean keeps
 * the second term small, so nothing cancels. The fields are the centre, sum(d) and the total of |d|**2. */
#if SKIPS_NAN
#define REDUCTION nanvariance
#else
#define REDUCTION variance
#endif
#define FIELDS (2 * PARTS + TOTAL + SKIPS_NAN)
INLINE void OP(begin)(double *state) {
    UNROLLED
    for (int f = 0; f < FIELDS; f++) state[f] = 0;
}

INLINE void OP(deviate)(double *state, int part, double deviation) {
    state[PARTS + part] += deviation;
    NAME(add_to)(state + 2 * PARTS, deviation * deviation);
}

INLINE void OP(step)(double *state, const E *x, int64_t position) {
    UNROLLED
    for (int part = 0; part < PARTS; part++) OP(deviate)(state, part, KEEPS(x) ? x[part] - state[part] : 0);
    if (SKIPS_NAN) state[FIELDS - 1] += KEEPS(x) ? 1.0 : 0.0;
}

INLINE void OP(combine)(double *state, const double *other, int64_t shift) {
    UNROLLED
    for (int part = 0; part < PARTS; part++) state[PARTS + part] += other[PARTS + part];
    NAME(add_total)(state + 2 * PARTS, other + 2 * PARTS);
    if (SKIPS_NAN) state[FIELDS - 1] += other[FIELDS - 1];
}

INLINE void OP(result)(double *out, const double *state, const nd_finish *how) {
    double count = COUNT(state, how), freedom = count - how->correction, squares = NAME(value_of)(state + 2 * PARTS);
    UNROLLED
    for (int part = 0; part < PARTS; part++) squares -= state[PARTS + part] * (state[PARTS + part] / count);
    double variance = freedom > 0 ? (squares < 0 ? 0 : squares) / freedom : NAN;
    *out = how->root ? sqrt(variance) : variance;
}
#define A double
#define PARAMETERS PARTS
#define R double
#define RESULT_DTYPE ND_F64
#define RESULT_PARTS 1
#define HAZARDS (BITS == 64 ? FE_OVERFLOW | FE_UNDERFLOW : 0)
#include "reducer.inc"

#if BITS == 64
#include "rescaled_variance.c"
#endif

#undef KEEPS
#undef COUNT
#undef SKIPS_NAN
