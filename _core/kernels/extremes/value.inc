/* The accumulator of a minimum or maximum, with the loops that reducer.inc and row_fold.inc make of it. */
#include "order.h"

typedef T field;
typedef T result[PARTS];
enum { FIELDS = PARTS, PARAMETERS = 0, TERMS_AT_ONCE = 1 };

INLINE void begin(T *best) { FILL(best, WORST); }

INLINE void take(T *best, const T *x, int64_t position) {
#if CATEGORY == COMPLEX
    bool wins = IS_NAN(x) | (NUMBER_BEATS(x, best) & !IS_NAN(best));
    TAKE_IF(wins, best, x);
#elif CATEGORY == REAL /* by bits, since a second choice would become a slow masked store */
    U is_nan = 0 - (U)IS_NAN(x), winner = bits_of(BEATS(*x, *best) ? *x : *best);
    *best = from_bits((bits_of(*x) & is_nan) | (winner & ~is_nan));
#else
    *best = BEATS(*x, *best) ? *x : *best;
#endif
}

INLINE void combine(T *best, const T *other, int64_t shift) { take(best, other, 0); }

INLINE void conclude(result out, const T *best, const nd_finish *how) {
    UNROLLED
    for (int part = 0; part < PARTS; part++) out[part] = value_of(best[part]);
}

#include "kernels/reductions/reducer.inc"
#include "kernels/reductions/row_fold.inc"
