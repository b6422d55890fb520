/* Follows reducer.inc, for a reduction whose terms may be regrouped. It adds `merge` and `fold_rows`, given
 *
 *     void combine(field *state, const field *other, int64_t shift)    the positions in `other` are short by `shift`
 *
 * A row is dealt over WAYS accumulators, which are then merged in halves. Several rows from distant parts of the tile
 * take turns, because a core reads memory faster as a few streams than as one. */
enum {
    /* Two of the widest vectors, if fields have 4 or 8 bytes. It is the same on every CPU, and so are the bits. */
    WAYS = sizeof(field) == 8 ? 16 : 32,
    /* A shorter row hardly fills the ways, and merging them is most of the work. */
    SHORTEST_ROW = 48,
};

INLINE void merge_inline(nd_accumulators into, nd_accumulators from, int64_t n, int64_t shift) {
    INDEPENDENT
    VECTORISED_FIRST
    for (int64_t j = 0; j < n; j++) {
        field state[FIELDS], other[FIELDS];
        load(state, into, j);
        load(other, from, j);
        combine(state, other, shift);
        save(state, into, j, PARAMETERS);
    }
}

static inline void merge(nd_accumulators into, nd_accumulators from, int64_t n, int64_t shift) {
    merge_inline(into, from, n, shift);
}

typedef struct {
    field fields[FIELDS][WAYS];
} way_set;

INLINE nd_accumulators as_accumulators(way_set *ways, int first) {
    return (nd_accumulators){(char *)&ways->fields[0][first], sizeof *ways->fields};
}

INLINE void start_ways(way_set *ways, nd_accumulators accumulators, int64_t j) {
    field state[FIELDS];
    begin(state);
    for (int f = 0; f < PARAMETERS; f++) state[f] = ((const field *)(accumulators.data + f * accumulators.pitch))[j];
    VECTORISED_FIRST
    for (int way = 0; way < WAYS; way++) save(state, as_accumulators(ways, 0), way, 0);
}

/* Assignment would copy in pieces narrower than a vector, which the next load has to wait for. */
INLINE void copy_ways(way_set *to, const way_set *from) {
    UNROLLED
    for (int f = 0; f < FIELDS; f++) {
        VECTORISED_FIRST
        for (int way = 0; way < WAYS; way++) to->fields[f][way] = from->fields[f][way];
    }
}

/* Gives each of the first `count` ways `depth` elements. */
INLINE void deal(way_set *ways, const T *x, int count, int depth, int64_t position, int64_t step) {
    INDEPENDENT
    VECTORISED_FIRST
    for (int way = 0; way < count; way++) {
        field state[FIELDS];
        load(state, as_accumulators(ways, 0), way);
        take_several(state, x + way * PARTS, count * ITEM_BYTES, depth, position + way * step, count * step);
        save(state, as_accumulators(ways, 0), way, PARAMETERS);
    }
}

INLINE void deal_whole_rounds(way_set *ways, const T *x, int64_t n, int64_t position, int64_t step, int64_t ahead) {
    int64_t i = 0;
    for (; TERMS_AT_ONCE > 1 && i + TERMS_AT_ONCE * WAYS <= n; i += TERMS_AT_ONCE * WAYS) {
        nd_prefetch_to_l2((const char *)(x + i * PARTS), ahead, TERMS_AT_ONCE * WAYS * ITEM_BYTES);
        deal(ways, x + i * PARTS, WAYS, TERMS_AT_ONCE, position + i * step, step);
    }
    for (; i + WAYS <= n; i += WAYS) {
        nd_prefetch_to_l2((const char *)(x + i * PARTS), ahead, WAYS * ITEM_BYTES);
        deal(ways, x + i * PARTS, WAYS, 1, position + i * step, step);
    }
}

/* The last n elements, fewer than WAYS, join in as the ways become few enough. */
INLINE void merge_ways(field *state, way_set *ways, const T *x, int64_t n, int64_t position, int64_t step) {
    UNROLLED
    for (int level = __builtin_ctz(WAYS) - 1; level >= 0; level--) {
        int count = 1 << level;
        merge_inline(as_accumulators(ways, 0), as_accumulators(ways, count), count, 0);
        int64_t i = n & -(2 * count);
        if (n & count) deal(ways, x + i * PARTS, count, 1, position + i * step, step);
    }
    load(state, as_accumulators(ways, 0), 0);
}

/* Hands `deliver` the state that each row comes to by itself. */
INLINE void walk_rows(nd_accumulators accumulators, const nd_rows *given,
                      void deliver(nd_accumulators, int64_t j, const field *state, const nd_rows *, int64_t row)) {
    const nd_rows rows = *given; /* a copy, which the stores to the accumulators cannot alias */
    const nd_tile x = rows.tile;
    const int64_t item = ITEM_BYTES, turn = TURN_BYTES / item, tail = x.cols % WAYS;
    int64_t apart = nd_ceil_div(x.rows, ND_STREAMS), ahead = turns_ahead(x, item);
    way_set streams[ND_STREAMS];
    for (int64_t first = 0; first < apart; first++) {
        for (int64_t i = 0; i < x.cols; i += turn) {
            for (int64_t row = first, stream = 0; row < x.rows; row += apart, stream++) {
                const T *values = element_at(x, row, 0);
                int64_t j = rows.spacing ? 0 : row, position = nd_row_position(&rows, row);
                way_set ways;
                if (i == 0)
                    start_ways(&ways, accumulators, j);
                else
                    copy_ways(&ways, &streams[stream]);
                deal_whole_rounds(&ways, values + i * PARTS, nd_min(turn, x.cols - i), position + i * rows.step,
                                  rows.step, ahead);
                if (i + turn < x.cols) {
                    copy_ways(&streams[stream], &ways);
                    continue;
                }
                field state[FIELDS];
                const T *last = values + (x.cols - tail) * PARTS;
                nd_prefetch_to_l2((const char *)last, ahead, tail * item);
                merge_ways(state, &ways, last, tail, position + (x.cols - tail) * rows.step, rows.step);
                deliver(accumulators, j, state, &rows, row);
            }
        }
    }
}

INLINE void join_row(nd_accumulators accumulators, int64_t j, const field *state, const nd_rows *rows, int64_t row) {
    field total[FIELDS];
    load(total, accumulators, j);
    combine(total, state, 0);
    save(total, accumulators, j, PARAMETERS);
}

static inline void fold_rows(nd_accumulators accumulators, const nd_rows *rows) {
    walk_rows(accumulators, rows, join_row);
}
