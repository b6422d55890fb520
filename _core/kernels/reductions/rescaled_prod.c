/* The float64 product again, for values that took it out of range. A last field counts the factors of RESCALING that
 * were taken out. */
#include "totals.h"

typedef double field;
typedef double result[PARTS];
enum { FIELDS = PARTS + 1, PARAMETERS = 0, TERMS_AT_ONCE = 1 };

INLINE void begin(double *state) {
    state[PARTS - 1] = state[PARTS] = 0;
    state[0] = 1;
}

/* Brings a finite, non-zero value between 2**-300 and 2**300, and returns the number of factors taken out. */
INLINE int normalise(double *value) {
    for (int taken = 0;;) {
        double size = largest_part(value);
        int direction = (size > 0x1p300 && size < INFINITY) - (size < 0x1p-300 && size > 0);
        if (direction == 0) return taken;
        for (int part = 0; part < PARTS; part++) value[part] *= direction > 0 ? 1 / RESCALING : RESCALING;
        taken += direction;
    }
}

static void take(double *state, const T *x, int64_t position) {
    double factor[] = {x[0], x[PARTS - 1]};
    state[PARTS] += normalise(factor);
    multiply_by(state, factor);
    state[PARTS] += normalise(state);
}

/* Four factors take any float64 out of range. */
static void conclude(result out, const double *state, const nd_finish *how) {
    for (int part = 0; part < PARTS; part++) {
        out[part] = state[part];
        for (int i = 0; i < 4 && i < fabs(state[PARTS]); i++) out[part] *= state[PARTS] > 0 ? RESCALING : 1 / RESCALING;
    }
}

#include "reducer.inc"

static const nd_reducer reducer = {
    .fields = FIELDS,
    .field_size = sizeof(field),
    .result = WIDE_DTYPE,
    .ordered = true,
    .shortest_row = INT64_MAX,
    .start = start,
    .fold = fold_in_order,
    .finish = finish,
    .scan = scan,
};

void install(nd_kernel_table *table) { table->rescaled[ND_PROD][PARTS - 1] = &reducer; }
