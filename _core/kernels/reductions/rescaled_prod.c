/* The product again, for values that took it out of range. A last field holds the exponent, so that none can. */
#include "kernels/powers_of_two.h"
#include "totals.h"

typedef double field;
typedef double result[PARTS];
enum { FIELDS = PARTS + 1, PARAMETERS = 0, TERMS_AT_ONCE = 1 };
enum { EXPONENT = PARTS };

INLINE void begin(double *state) {
    state[PARTS - 1] = state[EXPONENT] = 0;
    state[0] = 1;
}

/* Brings a value near 1, and returns the exponent that it lost. Zero, infinity and NaN stay as they are. */
INLINE double normalise(double *value) {
    double size = at_most(at_least(largest_part(value), 0x1p-1022), 0x1p1022);
    double inverse = from_bits_f64(2 * bits_f64(1) - (bits_f64(size) & bits_f64(INFINITY)));
    UNROLLED
    for (int part = 0; part < PARTS; part++) value[part] *= inverse;
    return normal_exponent(size);
}

/* The factor is far from both ends of the range. */
INLINE void multiply_by(double *state, const double *factor, double exponent) {
    multiply_total(state, factor);
    state[EXPONENT] += exponent + normalise(state);
}

INLINE void take(double *state, const T *x, int64_t position) {
    double factor[] = {x[0], x[PARTS - 1]};
    double exponent = normalise(factor);
    multiply_by(state, factor, exponent);
}

INLINE void combine(double *state, const double *other, int64_t shift) { multiply_by(state, other, other[EXPONENT]); }

INLINE void conclude(result out, const double *state, const nd_finish *how) {
    UNROLLED
    for (int part = 0; part < PARTS; part++) out[part] = times_two_to(state[part], state[EXPONENT]);
}

#include "reducer.inc"
#include "row_fold.inc"

static const nd_reducer reducer = {
    .fields = FIELDS,
    .field_size = sizeof(field),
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

void install(nd_kernel_table *table) { table->rescaled[ND_PROD][PARTS - 1] = &reducer; }
