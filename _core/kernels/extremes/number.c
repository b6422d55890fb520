/* Minima and maxima that skip NaN. */
#include "order.h"

typedef T field;
typedef T result[PARTS];
enum { FIELDS = PARTS, PARAMETERS = 0, TERMS_AT_ONCE = 1 };

INLINE void begin(T *best) { FILL(best, (T)NAN); }

INLINE void take(T *best, const T *x, int64_t position) {
    if (PARTS == 1) { /* two plain choices vectorise where one compound condition does not */
        T rival = *x == *x ? *x : *best;
        *best = BEATS(*best, rival) ? *best : rival;
        return;
    }
    bool wins = IS_NAN(best) | (NUMBER_BEATS(x, best) & !IS_NAN(x));
    TAKE_IF(wins, best, x);
}

INLINE void combine(T *best, const T *other, int64_t shift) { take(best, other, 0); }
INLINE void conclude(result out, const T *best, const nd_finish *how) { memcpy(out, best, PARTS * sizeof(T)); }

#include "kernels/reductions/reducer.inc"
#include "kernels/reductions/row_fold.inc"

static const nd_reducer reducer = {
    .fields = FIELDS,
    .field_size = sizeof(field),
    .result = DTYPE,
    .shortest_row = SHORTEST_ROW,
    .start = start,
    .fold = fold,
    .fold_rows = fold_rows,
    .merge = merge,
    .fold_at = fold_at,
    .finish = finish,
    .scan = scan,
    .scan_rows = scan_rows,
};

void install(nd_kernel_table *table) { table->reduce[KIND][DTYPE] = &reducer; }
