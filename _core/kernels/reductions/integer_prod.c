/* Products of integers, which wrap in 64 bits. Narrower types are cast on the way in. */
#include "kernels/element.h"

typedef uint64_t field;
typedef uint64_t result[1];
enum { FIELDS = 1, PARAMETERS = 0, TERMS_AT_ONCE = 1 };

INLINE void begin(uint64_t *product) { *product = 1; }
INLINE void take(uint64_t *product, const T *x, int64_t position) { *product *= (uint64_t)*x; }
INLINE void combine(uint64_t *product, const uint64_t *other, int64_t shift) { *product *= *other; }
INLINE void conclude(result out, const uint64_t *product, const nd_finish *how) { *out = *product; }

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

void install(nd_kernel_table *table) { table->reduce[ND_PROD][DTYPE] = &reducer; }
