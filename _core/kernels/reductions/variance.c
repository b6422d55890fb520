/* Variances about a centre that the caller gives, with or without NaNs. */
#include "moments.h"

typedef double field;
typedef double result[1];
enum { FIELDS = VARIANCE_FIELDS, PARAMETERS = PARTS, TERMS_AT_ONCE = 1 };

INLINE void begin(double *state) {
    UNROLLED
    for (int f = 0; f < FIELDS; f++) state[f] = 0;
}

INLINE void take(double *state, const T *x, int64_t position) {
    UNROLLED
    for (int part = 0; part < PARTS; part++) deviate(state, part, keeps(x) ? x[part] - state[part] : 0);
    if (SKIPS_NAN) state[FIELDS - 1] += keeps(x) ? 1.0 : 0.0;
}

INLINE void combine(double *state, const double *other, int64_t shift) {
    UNROLLED
    for (int part = 0; part < PARTS; part++) state[PARTS + part] += other[PARTS + part];
    add_total(state + 2 * PARTS, other + 2 * PARTS);
    if (SKIPS_NAN) state[FIELDS - 1] += other[FIELDS - 1];
}

INLINE void conclude(result out, const double *state, const nd_finish *how) { conclude_variance(out, state, how); }

#include "reducer.inc"
#include "row_fold.inc"

static const nd_reducer reducer = {
    .fields = FIELDS,
    .field_size = sizeof(field),
    .parameters = PARAMETERS,
    .hazards = BITS == 64 ? FE_OVERFLOW | FE_UNDERFLOW : 0,
    .result = ND_F64,
    .shortest_row = SHORTEST_ROW,
    .start = start,
    .fold = fold,
    .fold_rows = fold_rows,
    .merge = merge,
    .finish = finish,
};

void install(nd_kernel_table *table) { table->reduce[KIND][DTYPE] = &reducer; }
