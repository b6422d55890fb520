/* Sums of integers, which wrap in 64 bits. */
#include "kernels/element.h"

typedef uint64_t field;
typedef uint64_t result[1];
enum { FIELDS = 1, PARAMETERS = 0, TERMS_AT_ONCE = 1 };

INLINE void begin(uint64_t *sum) { *sum = 0; }
INLINE void take(uint64_t *sum, const T *x, int64_t position) { *sum += (uint64_t)value_of(*x); }
INLINE void combine(uint64_t *sum, const uint64_t *other, int64_t shift) { *sum += *other; }
INLINE void conclude(result out, const uint64_t *sum, const nd_finish *how) { *out = *sum; }

#include "reducer.inc"
#include "row_fold.inc"

/* No row is long enough to overflow a narrow sum of narrow terms, and a vector holds more of those. */
#if CATEGORY == BOOLEAN
typedef uint16_t narrow;
#else
typedef int32_t narrow;
#endif

static inline void fold_narrow_rows(nd_accumulators accumulators, const nd_rows *rows) {
    nd_tile x = rows->tile;
    for (int64_t row = 0; row < x.rows; row++) {
        narrow sum = 0;
        for (int64_t i = 0; i < x.cols; i++) sum = (narrow)(sum + (narrow)value_of(*element_at(x, row, i)));
        ((uint64_t *)accumulators.data)[rows->spacing ? 0 : row] += (uint64_t)sum;
    }
}

static const nd_reducer reducer = {
    .fields = FIELDS,
    .field_size = sizeof(field),
    .result = WIDE_DTYPE,
    .shortest_row = SHORTEST_ROW,
    .start = start,
    .fold = fold,
    .fold_rows = BITS <= 16 ? fold_narrow_rows : fold_rows,
    .merge = merge,
    .fold_at = fold_at,
    .finish = finish,
    .scan = scan,
    .scan_rows = scan_rows,
};

void install(nd_kernel_table *table) { table->reduce[ND_SUM][DTYPE] = &reducer; }
