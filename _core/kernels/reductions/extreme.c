/* One DIRECTION of extremes.inc. NaN beats every number, and the first of equals wins. */
#define IS_NAN(x) (((x)[0] != (x)[0]) | ((x)[PARTS - 1] != (x)[PARTS - 1]))
#define NUMBER_BEATS(x, y)                                                                                             \
    (BEATS((x)[0], (y)[0]) | ((PARTS == 2) & ((x)[0] == (y)[0]) & BEATS((x)[PARTS - 1], (y)[PARTS - 1])))
#define EQUALS(x, y) (((x)[0] == (y)[0]) & ((x)[PARTS - 1] == (y)[PARTS - 1]))
#define FILL(best, value)                                                                                              \
    UNROLLED                                                                                                           \
    for (int part = 0; part < PARTS; part++) (best)[part] = (value)
#define TAKE_IF(condition, best, x)                                                                                    \
    UNROLLED                                                                                                           \
    for (int part = 0; part < PARTS; part++) (best)[part] = (condition) ? (x)[part] : (best)[part]

#define REDUCTION DIRECTION
INLINE void OP(begin)(E *best) { FILL(best, WORST); }

INLINE void OP(step)(E *best, const E *x, int64_t position) {
    if (PARTS == 1) { /* two plain choices vectorise better than one compound condition */
        E value = *x, winner = BEATS(value, *best) ? value : *best;
        *best = value != value ? value : winner;
        return;
    }
    bool wins = IS_NAN(x) | (NUMBER_BEATS(x, best) & !IS_NAN(best));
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
    if (PARTS == 1) { /* two plain choices vectorise where one compound condition does not */
        E rival = *x == *x ? *x : *best;
        *best = BEATS(*best, rival) ? *best : rival;
        return;
    }
    bool wins = IS_NAN(best) | (NUMBER_BEATS(x, best) & !IS_NAN(x));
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

#if PARTS == 2
INLINE void OP(step)(WIDE *best, const E *x, int64_t position) {
    OP(consider)(best, (WIDE[]){x[0], x[1]}, (WIDE)position);
}
#else
/* Within a tile positions only grow, so a strict comparison of narrow values settles all but one candidate a
 * lane. */
#define HAS_OWN_FOLD
INLINE void OP(fold_strip)(nd_accumulators lanes, nd_tile x, int64_t first, int64_t cols, int64_t position, int64_t step) {
    E best[STRIP_BYTES / sizeof(E)], rows[STRIP_BYTES / sizeof(E)];
    int64_t ahead = rows_ahead(x.row_stride, nd_min(x.rows, 16));
    for (int64_t j = 0; j < cols; j++) best[j] = WORST, rows[j] = 0;
    for (int row = 0; row < x.rows; row++) {
        const E *values = (const E *)(x.data + row * x.row_stride) + first;
        nd_prefetch((const char *)values, ahead, STRIP_BYTES);
        for (int64_t j = 0; j < cols; j++) {
            E value = VALUE(values[j]), old = best[j], old_row = rows[j], this_row = (E)row;
            bool wins = !HOLDS_AGAINST(old, value) & (old == old);
            best[j] = wins ? value : old;
            rows[j] = wins ? this_row : old_row;
        }
    }
    WIDE *values = (WIDE *)lanes.data + first, *positions = (WIDE *)(lanes.data + lanes.pitch) + first;
    INDEPENDENT
    for (int64_t j = 0; j < cols; j++) {
        WIDE state[] = {values[j], positions[j]};
        OP(consider)(state, &(WIDE){best[j]}, (WIDE)position + (WIDE)rows[j] * (WIDE)step);
        values[j] = state[0];
        positions[j] = state[1];
    }
}

static void OP(fold)(nd_accumulators lanes, const nd_tile *tile, int64_t position, int64_t step) {
    const int64_t strip = STRIP_BYTES / sizeof(E), most_rows = INT8_MAX + 1; /* any E holds a row's number */
    for (int64_t row = 0; row < tile->rows; row += most_rows) {
        nd_tile x = nd_subtile(*tile, row, 0, most_rows, tile->cols);
        for (int64_t j = 0; j < x.cols; j += strip)
            OP(fold_strip)(lanes, x, j, nd_min(strip, x.cols - j), position + row * step, step);
    }
}

/* Only a row whose best value would win is searched for its place, and that row is still in the cache. */
INLINE void OP(locate)(nd_accumulators lanes, int64_t lane, const E *found, const nd_rows *rows, int64_t row) {
    WIDE *value = (WIDE *)lanes.data + lane, *place = (WIDE *)(lanes.data + lanes.pitch) + lane;
    WIDE start = (WIDE)nd_row_position(rows, row), best = VALUE(*found), trial[] = {*value, *place};
    OP(consider)(trial, &best, start);
    if (trial[1] != start) return;

    const E *values = (const E *)(rows->tile.data + row * rows->tile.row_stride), wanted = VALUE(*found);
    /* The sweep cuts rows to ND_SWEEP_TILE_BYTES, so 32 bits hold any place, and fill a vector twice as well. */
    int32_t n = (int32_t)rows->tile.cols, from_end = 0;
    for (int32_t i = 0; i < n; i++) {
        E x = VALUE(values[i]);
        int32_t match = -((x == wanted) | (x != x)) & (n - i);
        from_end = match > from_end ? match : from_end;
    }
    WIDE state[] = {*value, *place};
    OP(consider)(state, &best, start + (WIDE)(n - from_end) * (WIDE)rows->step);
    *value = state[0];
    *place = state[1];
}

static void OP(fold_rows)(nd_accumulators lanes, const nd_rows *rows) {
    JOIN(walk_rows, NAME(DIRECTION))(lanes, rows, OP(locate));
}
#endif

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
#undef HOLDS_AGAINST
#undef WORST
