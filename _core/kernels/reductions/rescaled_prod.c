/* For float_reductions.inc: the float64 product again, for values that took it out of range. A last field counts the
 * factors of RESCALING that were taken out. */
#define REDUCTION rescaled_prod
INLINE void OP(begin)(double *state) {
    NAME(begin_prod)(state);
    state[PARTS] = 0;
}

/* Brings a finite, non-zero value between 2**-300 and 2**300, and returns the number of factors taken out. */
INLINE int OP(normalise)(double *value) {
    for (int taken = 0;;) {
        double size = NAME(largest_part)(value);
        int direction = (size > 0x1p300 && size < INFINITY) - (size < 0x1p-300 && size > 0);
        if (direction == 0) return taken;
        for (int part = 0; part < PARTS; part++) value[part] *= direction > 0 ? 1 / RESCALING : RESCALING;
        taken += direction;
    }
}

static void OP(step)(double *state, const E *x, int64_t position) {
    double factor[] = {x[0], x[PARTS - 1]};
    state[PARTS] += OP(normalise)(factor);
    NAME(combine_prod)(state, factor, 0);
    state[PARTS] += OP(normalise)(state);
}

/* Four factors take any float64 out of range. */
static void OP(result)(double *out, const double *state, const nd_finish *how) {
    for (int part = 0; part < PARTS; part++) {
        out[part] = state[part];
        for (int i = 0; i < 4 && i < fabs(state[PARTS]); i++) out[part] *= state[PARTS] > 0 ? RESCALING : 1 / RESCALING;
    }
}
#define A double
#define FIELDS (PARTS + 1)
#define R double
#define RESULT_DTYPE WIDE_DTYPE
#define ORDERED 1
#define SCANS
#include "reducer.inc"
