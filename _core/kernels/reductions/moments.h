/* The arithmetic of sums and variances, which their plain and their rescaled reducers share. If NaN is skipped, a last
 * field of a mean or a variance counts the elements that were kept. */
#pragma once

#include "totals.h"

enum {
    COUNTS = KIND == ND_NANMEAN || KIND == ND_NANVARIANCE,
    SKIPS_NAN = COUNTS || KIND == ND_NANSUM,
    SUM_FIELDS = PARTS * TOTAL + COUNTS,
    VARIANCE_FIELDS = 2 * PARTS + TOTAL + COUNTS,
};

INLINE bool keeps(const T *x) { return !SKIPS_NAN || ((x[0] == x[0]) & (x[PARTS - 1] == x[PARTS - 1])); }

/* By its bits, or the compiler would widen the term first, and its mask as well. */
INLINE T term_of(const T *x, int part) { return from_bits(bits_of(x[part]) & (0 - (U)keeps(x))); }

/* The fields of a sum are a total for each component. */
INLINE void add_term(double *state, const T *x) {
    UNROLLED
    for (int part = 0; part < PARTS; part++) add_to(state + part * TOTAL, term_of(x, part));
    if (COUNTS) state[SUM_FIELDS - 1] += keeps(x) ? 1.0 : 0.0;
}

INLINE void conclude_sum(double *out, const double *state, const nd_finish *how) {
    UNROLLED
    for (int part = 0; part < PARTS; part++) {
        double sum = total_of(state + part * TOTAL);
        out[part] = how->average ? sum / (COUNTS ? state[SUM_FIELDS - 1] : how->count) : sum;
    }
}

/* With d = x - centre, n * variance = sum(|d|**2) - |sum(d)|**2 / n for any centre. One near the mean keeps
 * the second term small, so nothing cancels. The fields are the centre, sum(d) and the total of |d|**2. */
INLINE void deviate(double *state, int part, double deviation) {
    state[PARTS + part] += deviation;
    add_to(state + 2 * PARTS, deviation * deviation);
}

INLINE void conclude_variance(double *out, const double *state, const nd_finish *how) {
    double count = COUNTS ? state[VARIANCE_FIELDS - 1] : how->count;
    double freedom = count - how->correction, squares = total_of(state + 2 * PARTS);
    UNROLLED
    for (int part = 0; part < PARTS; part++) squares -= state[PARTS + part] * (state[PARTS + part] / count);
    double variance = freedom > 0 ? (squares < 0 ? 0 : squares) / freedom : NAN;
    *out = how->root ? sqrt(variance) : variance;
}
