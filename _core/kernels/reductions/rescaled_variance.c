/* The float64 variance again, for values that took it out of range. A last field is the power of two by which its terms
 * are multiplied. */
#include "moments.h"

typedef double field;
typedef double result[1];
enum { FIELDS = VARIANCE_FIELDS + 1, PARAMETERS = PARTS, TERMS_AT_ONCE = 1 };
enum { SCALE = FIELDS - 1 };

INLINE void begin(double *state) {
    for (int f = 0; f < SCALE; f++) state[f] = 0;
    state[SCALE] = RESCALING;
}

/* The scale take_several down as larger values turn up. It leaves the largest so far between 2**-474 and 2**424, where
 * the square of any deviation that matters is a normal number. */
static void take(double *state, const T *x, int64_t position) {
    if (!keeps(x)) return;
    double size = larger_magnitude(largest_part(x), largest_part(state));
    while (size * state[SCALE] > 0x1p400 && state[SCALE] >= 1) {
        for (int f = PARTS; f < 2 * PARTS; f++) state[f] /= RESCALING;
        for (int f = 2 * PARTS; f < 2 * PARTS + TOTAL; f++) state[f] = state[f] / RESCALING / RESCALING;
        state[SCALE] /= RESCALING;
    }
    for (int part = 0; part < PARTS; part++) deviate(state, part, x[part] * state[SCALE] - state[part] * state[SCALE]);
    if (SKIPS_NAN) state[SCALE - 1] += 1;
}

INLINE void conclude(result out, const double *state, const nd_finish *how) {
    conclude_variance(out, state, how);
    *out = *out / state[SCALE] / (how->root ? 1 : state[SCALE]);
}

#include "reducer.inc"

static const nd_reducer reducer = {
    .fields = FIELDS,
    .field_size = sizeof(field),
    .parameters = PARAMETERS,
    .result = ND_F64,
    .ordered = true,
    .shortest_row = INT64_MAX,
    .start = start,
    .fold = fold_in_order,
    .finish = finish,
};

void install(nd_kernel_table *table) { table->rescaled[KIND][PARTS - 1] = &reducer; }
