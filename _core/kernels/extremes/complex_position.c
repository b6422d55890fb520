/* Where the minimum or maximum of complex numbers is. */
#include "contender.h"

typedef wide field;
typedef int64_t result[1];
enum { FIELDS = PARTS + 1, PARAMETERS = 0, TERMS_AT_ONCE = 1 };

INLINE void begin(wide *best) {
    FILL(best, WORST);
    best[PARTS] = NOWHERE;
}

INLINE void take(wide *best, const T *x, int64_t position) { consider(best, (wide[]){x[0], x[1]}, (wide)position); }

INLINE void combine(wide *best, const wide *other, int64_t shift) { consider(best, other, other[PARTS] + (wide)shift); }

INLINE void conclude(result out, const wide *best, const nd_finish *how) { *out = (int64_t)best[PARTS]; }

#include "kernels/reductions/reducer.inc"
#include "kernels/reductions/row_fold.inc"

static const nd_reducer reducer = {
    .fields = FIELDS,
    .field_size = sizeof(field),
    .result = ND_I64,
    .shortest_row = SHORTEST_ROW,
    .start = start,
    .fold = fold,
    .fold_rows = fold_rows,
    .merge = merge,
    .finish = finish,
};

void install(nd_kernel_table *table) { table->reduce[KIND][DTYPE] = &reducer; }
