/* The loops of an nd_reducer, built from what a reduction does with one accumulator. Before including this, define:
 *
 *     field, FIELDS    an accumulator is FIELDS values of the type `field`
 *     PARAMETERS       how many of those, at the front, are set by the caller and never change
 *     TERMS_AT_ONCE    1, or 4 for a sum whose steps are so dear that four terms are better added together first,
 *                      by TAKE_FOUR(state, a, b, c, d)
 *     result           an array type: the components of one result
 *
 *     void begin(field *state)                                       the accumulator of no elements
 *     void take(field *state, const T *x, int64_t position)          takes in one element, of PARTS components
 *     void conclude(result out, const field *state, const nd_finish *how)
 *
 * Then list the loops that it needs in an nd_reducer: `start`, `finish`, one of the folds, and perhaps `scan`. If its
 * terms may be regrouped, row_fold.inc has the rest. squares.c is a short example.
 *
 * The loops run across accumulators, so they vectorise without reordering the arithmetic of any. */
#include "kernels/prefetch.h"

_Static_assert(FIELDS <= ND_MAX_FIELDS, "the planners have no room for this accumulator");

enum {
    BLOCK_ROWS = 4, /* rows that share one load and one store of the accumulators */
    STRIP_COLS = STRIP_BYTES / ITEM_BYTES,
    SHORTEST_STRIP = 16,         /* rows that repay copying a strip's accumulators in and out */
    FEWEST_SCANNED_TOGETHER = 8, /* columns: the doubles in the widest vector */
    SCANNED_ROWS = 8,
    SMALL_PAGE_BYTES = 4096,
    PLACES_AHEAD = 24,           /* between the prefetch of an accumulator and its use */
    CACHED_PITCH = 128 * 1024, /* so few accumulators need no prefetch */
};

INLINE void load(field *state, nd_accumulators accumulators, int64_t j) {
    UNROLLED
    for (int f = 0; f < FIELDS; f++) state[f] = ((const field *)(accumulators.data + f * accumulators.pitch))[j];
}

INLINE void save(const field *state, nd_accumulators accumulators, int64_t j, int first_field) {
    UNROLLED
    for (int f = first_field; f < FIELDS; f++) ((field *)(accumulators.data + f * accumulators.pitch))[j] = state[f];
}

INLINE const T *element_at(nd_tile x, int64_t row, int64_t col) {
    return (const T *)(x.data + row * x.row_stride) + col * PARTS;
}

static inline void start(nd_accumulators accumulators, int64_t n) {
    field state[FIELDS];
    begin(state);
    INDEPENDENT
    for (int64_t j = 0; j < n; j++) save(state, accumulators, j, 0);
}

static inline void finish(void *out, nd_accumulators accumulators, int64_t n, const nd_finish *how) {
    nd_finish settings = *how;
    INDEPENDENT
    for (int64_t j = 0; j < n; j++) {
        field state[FIELDS];
        load(state, accumulators, j);
        conclude(((result *)out)[j], state, &settings);
    }
}

INLINE const T *later(const T *x, int64_t bytes) { return (const T *)((const char *)x + bytes); }

/* Takes `count` elements that lie `stride` bytes apart. */
INLINE void take_several(field *state, const T *x, int64_t stride, int count, int64_t position, int64_t step) {
#ifdef TAKE_FOUR
    if (TERMS_AT_ONCE == 4 && count == 4) {
        TAKE_FOUR(state, x, later(x, stride), later(x, 2 * stride), later(x, 3 * stride));
        return;
    }
#endif
    UNROLLED
    for (int i = 0; i < count; i++) take(state, later(x, i * stride), position + i * step);
}

/* Taking several rows at once keeps the state in registers between them. */
INLINE void fold_block(nd_accumulators accumulators, nd_tile x, int64_t first_row, int rows, int64_t first,
                       int64_t cols, int64_t position, int64_t step) {
    INDEPENDENT
    for (int64_t j = first; j < first + cols; j++) {
        field state[FIELDS];
        load(state, accumulators, j);
        take_several(state, element_at(x, first_row, j), x.row_stride, rows, position + first_row * step, step);
        save(state, accumulators, j, PARAMETERS);
    }
}

/* A tile one strip wide, as a few long columns become, is read straight through with its state in registers. */
static inline void fold_strip(nd_accumulators accumulators, nd_tile x, int64_t position, int64_t step) {
    enum { ROWS = TERMS_AT_ONCE == 4 ? 4 : 2 }; /* with one, a maximum would become a slow masked store */
    field held[FIELDS][STRIP_COLS];
    int64_t ahead = rows_ahead(x.row_stride, BLOCK_ROWS);
    for (int f = 0; f < FIELDS; f++) memcpy(held[f], accumulators.data + f * accumulators.pitch, sizeof held[f]);
    for (int64_t row = 0; row < x.rows; row += ROWS) {
        UNROLLED
        for (int r = 0; r < ROWS; r++) nd_prefetch_to_l2(x.data, (row + r) * x.row_stride + ahead, STRIP_BYTES);
        fold_block((nd_accumulators){(char *)held, sizeof *held}, x, row, ROWS, 0, STRIP_COLS, position, step);
    }
    for (int f = 0; f < FIELDS; f++) memcpy(accumulators.data + f * accumulators.pitch, held[f], sizeof held[f]);
}

static inline void fold(nd_accumulators accumulators, const nd_tile *tile, int64_t position, int64_t step) {
    nd_tile x = *tile;
    if (x.cols == STRIP_COLS && x.rows >= SHORTEST_STRIP && x.rows % BLOCK_ROWS == 0) {
        fold_strip(accumulators, x, position, step);
        return;
    }
    int64_t row = 0, ahead = rows_ahead(x.row_stride, BLOCK_ROWS);
    /* Rows that share a page are asked for in the order of their addresses, which the hardware can follow. */
    bool in_order = nd_is_dense(x) && x.row_stride < SMALL_PAGE_BYTES;
    for (; row + BLOCK_ROWS <= x.rows; row += BLOCK_ROWS) {
        for (int64_t j = 0; j < x.cols; j += STRIP_COLS) {
            int64_t bytes = nd_min(STRIP_COLS, x.cols - j) * ITEM_BYTES;
            int64_t at = row * x.row_stride + j * ITEM_BYTES * (in_order ? BLOCK_ROWS : 1) + ahead;
            UNROLLED
            for (int r = 0; r < BLOCK_ROWS; r++) nd_prefetch_to_l2(x.data, at + r * (in_order ? bytes : x.row_stride), bytes);
            if (j + STRIP_COLS <= x.cols)
                fold_block(accumulators, x, row, BLOCK_ROWS, j, STRIP_COLS, position, step);
            else
                fold_block(accumulators, x, row, BLOCK_ROWS, j, x.cols - j, position, step);
        }
    }
    for (; row < x.rows; row++) fold_block(accumulators, x, row, 1, 0, x.cols, position, step);
}

static inline void fold_at(nd_accumulators accumulators, const nd_tile *tile, const int64_t *places) {
    nd_tile x = *tile;
    for (int64_t row = 0; row < x.rows && x.cols > 1; row++) {
        nd_accumulators own = {accumulators.data + places[row] * x.cols * (int64_t)sizeof(field), accumulators.pitch};
        nd_prefetch(x.data, row * x.row_stride + rows_ahead(x.row_stride, 1), nd_min(x.cols, STRIP_COLS) * ITEM_BYTES);
        fold_block(own, x, row, 1, 0, x.cols, 0, 0);
    }
    for (int64_t row = 0; row < x.rows && x.cols == 1; row++) {
        UNROLLED
        for (int f = 0; f < FIELDS; f++)
            if (accumulators.pitch > CACHED_PITCH && row + PLACES_AHEAD < x.rows)
                __builtin_prefetch((field *)(accumulators.data + f * accumulators.pitch) + places[row + PLACES_AHEAD]);
        field state[FIELDS];
        load(state, accumulators, places[row]);
        take(state, element_at(x, row, 0), 0);
        save(state, accumulators, places[row], PARAMETERS);
    }
}

/* In an `ordered` reduction a single column is one long chain, which should not go through memory. */
INLINE void fold_chain(nd_accumulators accumulators, nd_tile x) {
    field state[FIELDS];
    load(state, accumulators, 0);
    for (int64_t row = 0; row < x.rows; row++) take(state, element_at(x, row, 0), 0);
    save(state, accumulators, 0, PARAMETERS);
}

static inline void fold_in_order(nd_accumulators accumulators, const nd_tile *x, int64_t position, int64_t step) {
    if (x->cols == 1)
        fold_chain(accumulators, *x);
    else
        fold(accumulators, x, position, step);
}

INLINE void scan_element(field *state, result *out, nd_tile x, int64_t row, int64_t j) {
    take(state, element_at(x, row, j), 0);
    conclude(out[row * x.cols + j], state, &(nd_finish){0});
}

static inline void scan(void *out, nd_accumulators accumulators, const nd_tile *tile) {
    nd_tile x = *tile;
    field state[FIELDS];
    if (x.cols < FEWEST_SCANNED_TOGETHER) { /* keep each accumulator in registers instead */
        for (int64_t j = 0; j < x.cols; j++) {
            load(state, accumulators, j);
            for (int64_t row = 0; row < x.rows; row++) scan_element(state, out, x, row, j);
            save(state, accumulators, j, 0);
        }
        return;
    }
    for (int64_t row = 0; row < x.rows; row++) {
        INDEPENDENT
        for (int64_t j = 0; j < x.cols; j++) {
            load(state, accumulators, j);
            scan_element(state, out, x, row, j);
            save(state, accumulators, j, 0);
        }
    }
}

/* The rows are the lanes of a vector, whose elements are loaded and stored one by one. */
INLINE void scan_chains(result *out, nd_accumulators accumulators, nd_tile x, int64_t first, int rows) {
    field held[FIELDS][SCANNED_ROWS], state[FIELDS];
    nd_accumulators own = {(char *)held, sizeof *held};
    for (int r = 0; r < rows; r++) load(state, accumulators, first + r), save(state, own, r, 0);
    int64_t ahead = first * x.row_stride + rows_ahead(x.row_stride, rows);
    for (int64_t j = 0; j < x.cols; j++) {
        nd_prefetch(x.data, ahead + j % rows * x.row_stride + (j - j % rows) * ITEM_BYTES, 1);
        VECTORISED_FIRST
        INDEPENDENT
        for (int r = 0; r < rows; r++) {
            load(state, own, r);
            scan_element(state, out, x, first + r, j);
            save(state, own, r, 0);
        }
    }
    for (int r = 0; r < rows; r++) load(state, own, r), save(state, accumulators, first + r, 0);
}

static inline void scan_rows(void *out, nd_accumulators accumulators, const nd_tile *tile) {
    nd_tile x = *tile;
    int64_t row = 0;
    for (; row + SCANNED_ROWS <= x.rows; row += SCANNED_ROWS) scan_chains(out, accumulators, x, row, SCANNED_ROWS);
    for (; row < x.rows; row++) scan_chains(out, accumulators, x, row, 1);
}
