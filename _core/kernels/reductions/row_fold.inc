/* For reducer.inc: folding rows along their length, where they lie.
 *
 * A row is dealt over WAYS accumulators, which are then merged in halves. Several rows from distant parts of the tile
 * take turns, because a core reads memory faster as a few streams than as one. */
#define WAYS (sizeof(A) == 8 ? 16 : 32)

typedef struct {
    A fields[FIELDS][WAYS];
} OP(ways);

INLINE nd_accumulators OP(lanes_of)(OP(ways) * ways, int first) {
    return (nd_accumulators){(char *)&ways->fields[0][first], sizeof *ways->fields};
}

INLINE void OP(start_ways)(OP(ways) * ways, nd_accumulators lanes, int64_t lane) {
    A state[FIELDS];
    OP(begin)(state);
    for (int f = 0; f < PARAMETERS; f++) state[f] = ((const A *)(lanes.data + f * lanes.pitch))[lane];
    VECTORISED_FIRST
    for (int way = 0; way < WAYS; way++) OP(save)(state, OP(lanes_of)(ways, 0), way, 0);
}

/* Assignment would copy in pieces narrower than a vector, which the next load has to wait for. */
INLINE void OP(copy_ways)(OP(ways) * to, const OP(ways) * from) {
    UNROLLED
    for (int f = 0; f < FIELDS; f++) {
        VECTORISED_FIRST
        for (int way = 0; way < WAYS; way++) to->fields[f][way] = from->fields[f][way];
    }
}

/* Gives each of the first `count` ways `depth` elements. */
INLINE void OP(deal)(OP(ways) * ways, const E *x, int count, int depth, int64_t position, int64_t step) {
    INDEPENDENT
    VECTORISED_FIRST
    for (int way = 0; way < count; way++) {
        A state[FIELDS];
        OP(load)(state, OP(lanes_of)(ways, 0), way);
        OP(steps)(state, x + way * PARTS, count * sizeof(E) * PARTS, depth, position + way * step, count * step);
        OP(save)(state, OP(lanes_of)(ways, 0), way, PARAMETERS);
    }
}

INLINE void OP(deal_whole_rounds)(OP(ways) * ways, const E *x, int64_t n, int64_t position, int64_t step,
                                  int64_t ahead) {
    int64_t i = 0;
    for (; STEPS_AT_ONCE > 1 && i + STEPS_AT_ONCE * WAYS <= n; i += STEPS_AT_ONCE * WAYS) {
        nd_prefetch((const char *)(x + i * PARTS), ahead, STEPS_AT_ONCE * WAYS * sizeof(E) * PARTS);
        OP(deal)(ways, x + i * PARTS, WAYS, STEPS_AT_ONCE, position + i * step, step);
    }
    for (; i + WAYS <= n; i += WAYS) {
        nd_prefetch((const char *)(x + i * PARTS), ahead, WAYS * sizeof(E) * PARTS);
        OP(deal)(ways, x + i * PARTS, WAYS, 1, position + i * step, step);
    }
}

/* The last n elements, fewer than WAYS, join in as the ways become few enough. */
INLINE void OP(merge_ways)(A *state, OP(ways) * ways, const E *x, int64_t n, int64_t position, int64_t step) {
    UNROLLED
    for (int level = __builtin_ctz(WAYS) - 1; level >= 0; level--) {
        int count = 1 << level;
        OP(merge_lanes)(OP(lanes_of)(ways, 0), OP(lanes_of)(ways, count), count, 0);
        int64_t i = n & -(2 * count);
        if (n & count) OP(deal)(ways, x + i * PARTS, count, 1, position + i * step, step);
    }
    OP(load)(state, OP(lanes_of)(ways, 0), 0);
}

/* Hands `deliver` the state that each row comes to by itself. */
INLINE void OP(walk_rows)(nd_accumulators lanes, const nd_rows *given,
                          void deliver(nd_accumulators, int64_t lane, const A *state, const nd_rows *, int64_t row)) {
    const nd_rows rows = *given; /* a copy, which the stores to the lanes cannot alias */
    const nd_tile x = rows.tile;
    const int64_t item = sizeof(E) * PARTS, turn = TURN_BYTES / item, tail = x.cols % WAYS;
    int64_t apart = nd_ceil_div(x.rows, ND_STREAMS), ahead = turn_ahead(x, item);
    OP(ways) streams[ND_STREAMS];
    for (int64_t first = 0; first < apart; first++) {
        for (int64_t i = 0; i < x.cols; i += turn) {
            for (int64_t row = first, stream = 0; row < x.rows; row += apart, stream++) {
                const E *values = (const E *)(x.data + row * x.row_stride);
                int64_t lane = rows.spacing ? 0 : row, position = nd_row_position(&rows, row);
                OP(ways) ways;
                if (i == 0)
                    OP(start_ways)(&ways, lanes, lane);
                else
                    OP(copy_ways)(&ways, &streams[stream]);
                OP(deal_whole_rounds)(&ways, values + i * PARTS, nd_min(turn, x.cols - i), position + i * rows.step,
                                      rows.step, ahead);
                if (i + turn < x.cols) {
                    OP(copy_ways)(&streams[stream], &ways);
                    continue;
                }
                A state[FIELDS];
                const E *last = values + (x.cols - tail) * PARTS;
                nd_prefetch((const char *)last, ahead, tail * item);
                OP(merge_ways)(state, &ways, last, tail, position + (x.cols - tail) * rows.step, rows.step);
                deliver(lanes, lane, state, &rows, row);
            }
        }
    }
}

INLINE void OP(join_lane)(nd_accumulators lanes, int64_t lane, const A *state, const nd_rows *rows, int64_t row) {
    A total[FIELDS];
    OP(load)(total, lanes, lane);
    OP(combine)(total, state, 0);
    OP(save)(total, lanes, lane, PARAMETERS);
}

#ifdef LONGEST_SHORT_ROW
#include "short_sum.inc"
#endif

static void OP(fold_rows)(nd_accumulators lanes, const nd_rows *rows) {
#ifdef LONGEST_SHORT_ROW
    if (!rows->spacing && rows->tile.cols >= SHORTEST_ROW && rows->tile.cols <= LONGEST_SHORT_ROW) {
        OP(fold_short_rows)(lanes, rows->tile);
        return;
    }
#endif
    OP(walk_rows)(lanes, rows, OP(join_lane));
}

#undef WAYS
