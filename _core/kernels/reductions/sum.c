/* Sums of floats, with or without their NaNs. */
#include "moments.h"

typedef double field;
typedef double result[PARTS];
enum { FIELDS = SUM_FIELDS, PARAMETERS = 0, TERMS_AT_ONCE = BITS == 64 && !COUNTS ? 4 : 1 };

INLINE void begin(double *state) {
    UNROLLED
    for (int f = 0; f < FIELDS; f++) state[f] = 0;
}

INLINE void take(double *state, const T *x, int64_t position) { add_term(state, x); }

INLINE void take_four(double *state, const T *a, const T *b, const T *c, const T *d) {
    UNROLLED
    for (int part = 0; part < PARTS; part++)
        add_to(state + part * TOTAL, (term_of(a, part) + term_of(b, part)) + (term_of(c, part) + term_of(d, part)));
}
#define TAKE_FOUR take_four

INLINE void combine(double *state, const double *other, int64_t shift) {
    UNROLLED
    for (int part = 0; part < PARTS; part++) add_total(state + part * TOTAL, other + part * TOTAL);
    if (COUNTS) state[FIELDS - 1] += other[FIELDS - 1];
}

INLINE void conclude(result out, const double *state, const nd_finish *how) { conclude_sum(out, state, how); }

#include "reducer.inc"
#include "row_fold.inc"
#include "short_sum.inc"

enum { HAS_SHORT_SUM = PARTS == 1 && !COUNTS };

static const nd_reducer reducer = {
    .fields = FIELDS,
    .field_size = sizeof(field),
    .hazards = BITS == 64 ? FE_OVERFLOW : 0,
    .result = WIDE_DTYPE,
    .shortest_row = HAS_SHORT_SUM ? SHORTEST_SHORT_ROW : SHORTEST_ROW,
    .start = start,
    .fold = fold,
    .fold_rows = HAS_SHORT_SUM ? fold_any_rows : fold_rows,
    .merge = merge,
    .fold_at = fold_at,
    .finish = finish,
    .scan = scan,
    .scan_rows = scan_rows,
};

void install(nd_kernel_table *table) { table->reduce[KIND][DTYPE] = &reducer; }
