/* Euclidean norms. The fields are a scale, which the caller uses to keep squares in range, and a total. */
#include "totals.h"

typedef double field;
typedef double result[1];
enum { FIELDS = 1 + TOTAL, PARAMETERS = 1, TERMS_AT_ONCE = 1 };

INLINE void begin(double *state) {
    state[0] = 1;
    UNROLLED
    for (int f = 1; f <= TOTAL; f++) state[f] = 0;
}

INLINE void take(double *state, const T *x, int64_t position) {
    UNROLLED
    for (int part = 0; part < PARTS; part++) {
        double scaled = x[part] * state[0];
        add_to(state + 1, scaled * scaled);
    }
}

INLINE void combine(double *state, const double *other, int64_t shift) { add_total(state + 1, other + 1); }

INLINE void conclude(result out, const double *state, const nd_finish *how) {
    *out = sqrt(total_of(state + 1)) / state[0];
}

#include "reducer.inc"
#include "row_fold.inc"

static const nd_reducer reducer = {
    .fields = FIELDS,
    .field_size = sizeof(field),
    .parameters = PARAMETERS,
    .result = ND_F64,
    .shortest_row = SHORTEST_ROW,
    .start = start,
    .fold = fold,
    .fold_rows = fold_rows,
    .merge = merge,
    .finish = finish,
};

void install(nd_kernel_table *table) { table->reduce[ND_SQUARES][DTYPE] = &reducer; }
