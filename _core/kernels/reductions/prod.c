/* Products of floats, in double. */
#include "totals.h"

typedef double field;
typedef double result[PARTS];
enum { FIELDS = PARTS, PARAMETERS = 0, TERMS_AT_ONCE = 1 };

INLINE void begin(double *state) {
    state[PARTS - 1] = 0;
    state[0] = 1;
}

INLINE void take(double *state, const T *x, int64_t position) { multiply_total(state, (double[]){x[0], x[PARTS - 1]}); }
INLINE void combine(double *state, const double *other, int64_t shift) { multiply_total(state, other); }

INLINE void conclude(result out, const double *state, const nd_finish *how) {
    UNROLLED
    for (int part = 0; part < PARTS; part++) out[part] = state[part];
}

#include "reducer.inc"
#include "row_fold.inc"

static const nd_reducer reducer = {
    .fields = FIELDS,
    .field_size = sizeof(field),
    .hazards = FE_OVERFLOW | FE_UNDERFLOW,
    .result = WIDE_DTYPE,
    .shortest_row = SHORTEST_ROW,
    .start = start,
    .fold = fold,
    .fold_rows = fold_rows,
    .merge = merge,
    .finish = finish,
    .scan = scan,
    .scan_rows = scan_rows,
};

void install(nd_kernel_table *table) { table->reduce[ND_PROD][DTYPE] = &reducer; }
