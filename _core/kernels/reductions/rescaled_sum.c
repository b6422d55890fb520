/* The float64 sum again, for values that took it out of range. A last field is the power of two by which its terms are
 * multiplied. */
#include "moments.h"

typedef double field;
typedef double result[PARTS];
enum { FIELDS = SUM_FIELDS + 1, PARAMETERS = 0, TERMS_AT_ONCE = 1 };
enum { SCALE = FIELDS - 1 };

INLINE void begin(double *state) {
    for (int f = 0; f < SCALE; f++) state[f] = 0;
    state[SCALE] = 1;
}

/* The scale has room for 2**63 terms, and lasts only while something is large, so that later small terms keep their
 * digits. */
static void take(double *state, const T *x, int64_t position) {
    bool large = false;
    for (int f = 0; f < PARTS * TOTAL; f++) large |= fabs(state[f]) > 0x1p1000 * state[SCALE];
    for (int part = 0; part < PARTS; part++) large |= fabs(x[part]) > 0x1p1000;
    double scale = large ? 0x1p-64 : 1;
    if (scale != state[SCALE]) {
        for (int f = 0; f < PARTS * TOTAL; f++) state[f] *= scale / state[SCALE];
        state[SCALE] = scale;
    }
    add_term(state, (T[]){x[0] * scale, x[PARTS - 1] * scale});
}

INLINE void conclude(result out, const double *state, const nd_finish *how) {
    conclude_sum(out, state, how);
    for (int part = 0; part < PARTS; part++) out[part] /= state[SCALE];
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
    .fold_at = fold_at,
    .finish = finish,
    .scan = scan,
    .scan_rows = scan_rows,
};

void install(nd_kernel_table *table) { table->rescaled[KIND][PARTS - 1] = &reducer; }
