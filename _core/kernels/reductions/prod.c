/* Products of floats, in double. */
#include "totals.h"

typedef double field;
typedef double result[PARTS];
enum { FIELDS = PARTS, PARAMETERS = 0, TERMS_AT_ONCE = 1 };

INLINE void begin(double *product) {
    product[PARTS - 1] = 0;
    product[0] = 1;
}

INLINE void take(double *product, const T *x, int64_t position) {
    multiply_by(product, (double[]){x[0], x[PARTS - 1]});
}

INLINE void conclude(result out, const double *product, const nd_finish *how) {
    UNROLLED
    for (int part = 0; part < PARTS; part++) out[part] = product[part];
}

#include "reducer.inc"

static const nd_reducer reducer = {
    .fields = FIELDS,
    .field_size = sizeof(field),
    .hazards = FE_OVERFLOW | FE_UNDERFLOW,
    .result = WIDE_DTYPE,
    .ordered = true,
    .shortest_row = INT64_MAX,
    .start = start,
    .fold = fold_in_order,
    .finish = finish,
    .scan = scan,
};

void install(nd_kernel_table *table) { table->reduce[ND_PROD][DTYPE] = &reducer; }
