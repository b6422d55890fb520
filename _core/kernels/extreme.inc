/* One DIRECTION of extremes.inc. NaN beats every number, and the first of equals wins. */
#define IS_NAN(x) (((x)[0] != (x)[0]) | ((x)[PARTS - 1] != (x)[PARTS - 1]))
#define NUMBER_BEATS(x, y)                                                                                   \
    (BEATS((x)[0], (y)[0]) | ((PARTS == 2) & ((x)[0] == (y)[0]) & BEATS((x)[PARTS - 1], (y)[PARTS - 1])))
#define EQUALS(x, y) (((x)[0] == (y)[0]) & ((x)[PARTS - 1] == (y)[PARTS - 1]))
#define FILL(best, value)                                                                                    \
    UNROLLED                                                                                                 \
    for (int part = 0; part < PARTS; part++) (best)[part] = (value)
#define TAKE_IF(condition, best, x)                                                                          \
    UNROLLED                                                                                                 \
    for (int part = 0; part < PARTS; part++) (best)[part] = (condition) ? (x)[part] : (best)[part]

#define REDUCTION DIRECTION
INLINE void OP(begin)(E *best) { FILL(best, WORST); }

INLINE void OP(step)(E *best, const E *x, int64_t position) {
    bool wins = IS_NAN(x) | (NUMBER_BEATS(x, best) & (PARTS == 1 || !IS_NAN(best)));
    TAKE_IF(wins, best, x);
}

INLINE void OP(combine)(E *best, const E *other, int64_t shift) { OP(step)(best, other, 0); }

INLINE void OP(result)(E *out, const E *best, const nd_finish *how) {
    UNROLLED
    for (int part = 0; part < PARTS; part++) out[part] = VALUE(best[part]);
}
#define A E
#define FIELDS PARTS
#define R E
#define RESULT_DTYPE DTYPE
#include "reducer.inc"

#ifdef HAS_NAN
#define REDUCTION JOIN(nan, DIRECTION)
INLINE void OP(begin)(E *best) { FILL(best, (E)NAN); }

INLINE void OP(step)(E *best, const E *x, int64_t position) {
    bool wins = IS_NAN(best) | (NUMBER_BEATS(x, best) & (PARTS == 1 || !IS_NAN(x)));
    TAKE_IF(wins, best, x);
}

INLINE void OP(combine)(E *best, const E *other, int64_t shift) { OP(step)(best, other, 0); }
INLINE void OP(result)(E *out, const E *best, const nd_finish *how) { memcpy(out, best, PARTS * sizeof(E)); }
#define A E
#define FIELDS PARTS
#define R E
#define RESULT_DTYPE DTYPE
#include "reducer.inc"
#endif

/* The fields are the best value and then its position, both WIDE. A double holds any position below 2**53. */
#define REDUCTION JOIN(arg, DIRECTION)
INLINE void OP(begin)(WIDE *best) {
    FILL(best, WORST);
    best[PARTS] = (WIDE)((int64_t)1 << 62);
}

INLINE void OP(consider)(WIDE *best, const WIDE *x, WIDE position) {
    bool earlier = position < best[PARTS], best_is_number = !IS_NAN(best);
    bool wins = (IS_NAN(x) & (best_is_number | earlier)) |
                (best_is_number & (NUMBER_BEATS(x, best) | (EQUALS(x, best) & earlier)));
    TAKE_IF(wins, best, x);
    best[PARTS] = wins ? position : best[PARTS];
}

INLINE void OP(step)(WIDE *best, const E *x, int64_t position) {
    OP(consider)(best, (WIDE[]){VALUE(x[0]), VALUE(x[PARTS - 1])}, (WIDE)position);
}

INLINE void OP(combine)(WIDE *best, const WIDE *other, int64_t shift) {
    OP(consider)(best, other, other[PARTS] + (WIDE)shift);
}

INLINE void OP(result)(int64_t *out, const WIDE *best, const nd_finish *how) { *out = (int64_t)best[PARTS]; }
#define A WIDE
#define FIELDS (PARTS + 1)
#define R int64_t
#define RESULT_DTYPE ND_I64
#define RESULT_PARTS 1
#include "reducer.inc"

#undef IS_NAN
#undef NUMBER_BEATS
#undef EQUALS
#undef FILL
#undef TAKE_IF
#undef DIRECTION
#undef BEATS
#undef WORST
