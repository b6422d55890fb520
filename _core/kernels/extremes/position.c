/* Where the minimum or maximum of real numbers is. Carrying a wide position beside every narrow value would be slow, so
 * these loops find the value first. Those along rows borrow `walk_rows` from the reducer of values for that. */
#include "contender.h"
#include "value.inc"

enum {
    MOST_ROWS = INT8_MAX + 1, /* any T holds a row's number */
    ROWS_AHEAD = 16,          /* a strip is only a little of each row, so it looks several rows on */
};

INLINE wide *values_in(nd_accumulators accumulators) { return (wide *)accumulators.data; }
INLINE wide *positions_in(nd_accumulators accumulators) { return (wide *)(accumulators.data + accumulators.pitch); }

INLINE void offer(nd_accumulators accumulators, int64_t j, wide value, wide position) {
    wide best[] = {values_in(accumulators)[j], positions_in(accumulators)[j]};
    consider(best, &value, position);
    values_in(accumulators)[j] = best[0];
    positions_in(accumulators)[j] = best[1];
}

static void start_search(nd_accumulators accumulators, int64_t n) {
    INDEPENDENT
    for (int64_t j = 0; j < n; j++) values_in(accumulators)[j] = WORST, positions_in(accumulators)[j] = NOWHERE;
}

/* Within a tile positions only grow, so a strict comparison of narrow values settles all but one candidate a column. */
INLINE void search_strip(nd_accumulators accumulators, nd_tile x, int64_t first, int64_t cols, int64_t position,
                         int64_t step) {
    T best[STRIP_COLS], rows[STRIP_COLS];
    int64_t ahead = rows_ahead(x.row_stride, nd_min(x.rows, ROWS_AHEAD));
    for (int64_t j = 0; j < cols; j++) best[j] = WORST, rows[j] = 0;
    for (int row = 0; row < x.rows; row++) {
        const T *values = element_at(x, row, first);
        nd_prefetch_to_l2((const char *)values, ahead, STRIP_BYTES);
        for (int64_t j = 0; j < cols; j++) {
            T value = value_of(values[j]), old = best[j], old_row = rows[j], this_row = (T)row;
            bool wins = !HOLDS_AGAINST(old, value) & (old == old);
            best[j] = wins ? value : old;
            rows[j] = wins ? this_row : old_row;
        }
    }
    INDEPENDENT
    for (int64_t j = 0; j < cols; j++)
        offer(accumulators, first + j, best[j], (wide)position + (wide)rows[j] * (wide)step);
}

static void search_columns(nd_accumulators accumulators, const nd_tile *tile, int64_t position, int64_t step) {
    for (int64_t row = 0; row < tile->rows; row += MOST_ROWS) {
        nd_tile x = nd_subtile(*tile, row, 0, MOST_ROWS, tile->cols);
        for (int64_t j = 0; j < x.cols; j += STRIP_COLS)
            search_strip(accumulators, x, j, nd_min(STRIP_COLS, x.cols - j), position + row * step, step);
    }
}

/* Only a row whose best value would win is searched for its place, and that row is still in the cache. */
INLINE void locate(nd_accumulators accumulators, int64_t j, const T *found, const nd_rows *rows, int64_t row) {
    wide first = (wide)nd_row_position(rows, row), best = value_of(*found);
    wide trial[] = {values_in(accumulators)[j], positions_in(accumulators)[j]};
    consider(trial, &best, first);
    if (trial[1] != first) return;

    const T *values = element_at(rows->tile, row, 0), wanted = value_of(*found);
    /* The sweep cuts rows to ND_SWEEP_TILE_BYTES, so 32 bits hold any place, and fill a vector twice as well. */
    int32_t n = (int32_t)rows->tile.cols, from_end = 0;
    for (int32_t i = 0; i < n; i++) {
        T x = value_of(values[i]);
        int32_t match = -((x == wanted) | (x != x)) & (n - i);
        from_end = match > from_end ? match : from_end;
    }
    offer(accumulators, j, best, first + (wide)(n - from_end) * (wide)rows->step);
}

static void search_rows(nd_accumulators accumulators, const nd_rows *rows) { walk_rows(accumulators, rows, locate); }

static void merge_searches(nd_accumulators into, nd_accumulators from, int64_t n, int64_t shift) {
    INDEPENDENT
    for (int64_t j = 0; j < n; j++) offer(into, j, values_in(from)[j], positions_in(from)[j] + (wide)shift);
}

static void finish_search(void *out, nd_accumulators accumulators, int64_t n, const nd_finish *how) {
    INDEPENDENT
    for (int64_t j = 0; j < n; j++) ((int64_t *)out)[j] = (int64_t)positions_in(accumulators)[j];
}

static const nd_reducer reducer = {
    .fields = 2,
    .field_size = sizeof(wide),
    .result = ND_I64,
    .shortest_row = SHORTEST_ROW,
    .start = start_search,
    .fold = search_columns,
    .fold_rows = search_rows,
    .merge = merge_searches,
    .finish = finish_search,
};

void install(nd_kernel_table *table) { table->reduce[KIND][DTYPE] = &reducer; }
