/* For moments.inc: the float64 sum and variance again, for values that took those out of range. Each adds a last
 * field, the power of two by which its terms are multiplied. */
#define PLAIN(part) JOIN(part, NAME(PLAIN_REDUCTION))
#define SCALE (FIELDS - 1)

#if SKIPS_NAN
#define PLAIN_REDUCTION nansum
#else
#define PLAIN_REDUCTION sum
#define SCANS
#endif
#define REDUCTION JOIN(rescaled, PLAIN_REDUCTION)
#define FIELDS (PARTS * TOTAL + SKIPS_NAN + 1)
INLINE void OP(begin)(double *state) {
    PLAIN(begin)(state);
    state[SCALE] = 1;
}

/* The scale has room for 2**63 terms, and lasts only while something is large, so that later small terms keep their
 * digits. */
static void OP(step)(double *state, const E *x, int64_t position) {
    bool large = false;
    for (int f = 0; f < PARTS * TOTAL; f++) large |= fabs(state[f]) > 0x1p1000 * state[SCALE];
    for (int part = 0; part < PARTS; part++) large |= fabs(x[part]) > 0x1p1000;
    double scale = large ? 0x1p-64 : 1;
    if (scale != state[SCALE]) {
        for (int f = 0; f < PARTS * TOTAL; f++) state[f] *= scale / state[SCALE];
        state[SCALE] = scale;
    }
    PLAIN(step)(state, (E[]){x[0] * scale, x[PARTS - 1] * scale}, position);
}

INLINE void OP(result)(double *out, const double *state, const nd_finish *how) {
    PLAIN(result)(out, state, how);
    for (int part = 0; part < PARTS; part++) out[part] /= state[SCALE];
}
#define A double
#define R double
#define RESULT_DTYPE WIDE_DTYPE
#define ORDERED 1
#include "reducer.inc"
#undef PLAIN_REDUCTION

#if SKIPS_NAN
#define PLAIN_REDUCTION nanvariance
#else
#define PLAIN_REDUCTION variance
#endif
#define REDUCTION JOIN(rescaled, PLAIN_REDUCTION)
#define FIELDS (2 * PARTS + TOTAL + SKIPS_NAN + 1)
INLINE void OP(begin)(double *state) {
    PLAIN(begin)(state);
    state[SCALE] = RESCALING;
}

/* The scale steps down as larger values turn up. It leaves the largest so far between 2**-474 and 2**424, where the
 * square of any deviation that matters is a normal number. */
static void OP(step)(double *state, const E *x, int64_t position) {
    if (!KEEPS(x)) return;
    double size = larger_magnitude(NAME(largest_part)(x), NAME(largest_part)(state));
    while (size * state[SCALE] > 0x1p400 && state[SCALE] >= 1) {
        for (int f = PARTS; f < 2 * PARTS; f++) state[f] /= RESCALING;
        for (int f = 2 * PARTS; f < 2 * PARTS + TOTAL; f++) state[f] = state[f] / RESCALING / RESCALING;
        state[SCALE] /= RESCALING;
    }
    for (int part = 0; part < PARTS; part++)
        PLAIN(deviate)(state, part, x[part] * state[SCALE] - state[part] * state[SCALE]);
    if (SKIPS_NAN) state[SCALE - 1] += 1;
}

INLINE void OP(result)(double *out, const double *state, const nd_finish *how) {
    PLAIN(result)(out, state, how);
    *out = *out / state[SCALE] / (how->root ? 1 : state[SCALE]);
}
#define A double
#define PARAMETERS PARTS
#define R double
#define RESULT_DTYPE ND_F64
#define RESULT_PARTS 1
#define ORDERED 1
#include "reducer.inc"
#undef PLAIN_REDUCTION

#undef PLAIN
#undef SCALE
