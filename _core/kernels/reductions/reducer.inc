/* Builds an nd_reducer called OP(reducer) from four functions on the FIELDS values of type A that one lane
 * holds:
 *
 *     OP(begin)(A *state)
 *     OP(step)(A *state, const E *x, int64_t position)   x is one element, of PARTS components
 *     OP(combine)(A *state, const A *other, int64_t shift)   unless ORDERED
 *     OP(result)(R *out, const A *state, const nd_finish *how)   out has RESULT_PARTS components
 *
 * The loops run across lanes, so they vectorise without reordering any lane's arithmetic. */
#ifndef RESULT_PARTS
#define RESULT_PARTS PARTS
#endif
#ifndef PARAMETERS
#define PARAMETERS 0
#endif
#ifndef ORDERED
#define ORDERED 0
#endif
#ifndef HAZARDS
#define HAZARDS 0
#endif
#ifndef SHORTEST_ROW
#define SHORTEST_ROW 48
#endif
#ifndef STEPS_AT_ONCE /* 4 if the reducer is a sum whose steps are dear enough for their terms to be added first */
#define STEPS_AT_ONCE 1
#endif

INLINE void OP(load)(A *state, nd_accumulators lanes, int64_t j) {
    UNROLLED
    for (int f = 0; f < FIELDS; f++) state[f] = ((const A *)(lanes.data + f * lanes.pitch))[j];
}

INLINE void OP(save)(const A *state, nd_accumulators lanes, int64_t j, int first_field) {
    UNROLLED
    for (int f = first_field; f < FIELDS; f++) ((A *)(lanes.data + f * lanes.pitch))[j] = state[f];
}

static void OP(start)(nd_accumulators lanes, int64_t n) {
    A state[FIELDS];
    OP(begin)(state);
    INDEPENDENT
    for (int64_t j = 0; j < n; j++) OP(save)(state, lanes, j, 0);
}

#if !ORDERED
INLINE void OP(merge_lanes)(nd_accumulators into, nd_accumulators from, int64_t n, int64_t shift) {
    INDEPENDENT
    VECTORISED_FIRST
    for (int64_t j = 0; j < n; j++) {
        A state[FIELDS], other[FIELDS];
        OP(load)(state, into, j);
        OP(load)(other, from, j);
        OP(combine)(state, other, shift);
        OP(save)(state, into, j, PARAMETERS);
    }
}

static void OP(merge)(nd_accumulators into, nd_accumulators from, int64_t n, int64_t shift) { OP(merge_lanes)(into, from, n, shift); }
#endif

#ifndef HAS_OWN_FOLD
/* Takes `count` elements that lie `stride` bytes apart. */
INLINE void OP(steps)(A *state, const E *x, int64_t stride, int count, int64_t position, int64_t step) {
#define ELEMENT(i) ((const E *)((const char *)x + (i) * stride))
    if (STEPS_AT_ONCE == 4 && count == 4) {
        E sum[PARTS];
        UNROLLED
        for (int part = 0; part < PARTS; part++)
            sum[part] = (ELEMENT(0)[part] + ELEMENT(1)[part]) + (ELEMENT(2)[part] + ELEMENT(3)[part]);
        OP(step)(state, sum, position);
        return;
    }
    UNROLLED
    for (int i = 0; i < count; i++) OP(step)(state, ELEMENT(i), position + i * step);
#undef ELEMENT
}

#if !ORDERED
#include "row_fold.inc"
#endif

/* Taking several rows at once keeps the state in registers between them. */
INLINE void OP(fold_block)(nd_accumulators lanes, nd_tile x, int64_t first_row, int rows, int64_t first, int64_t cols,
                           int64_t position, int64_t step) {
    INDEPENDENT
    for (int64_t j = first; j < first + cols; j++) {
        A state[FIELDS];
        OP(load)(state, lanes, j);
        OP(steps)(state, (const E *)(x.data + first_row * x.row_stride) + j * PARTS, x.row_stride, rows,
                  position + first_row * step, step);
        OP(save)(state, lanes, j, PARAMETERS);
    }
}

/* A tile one strip wide, as a few long columns become, is read straight through with its state in registers. */
static void OP(fold_strip)(nd_accumulators lanes, nd_tile x, int64_t position, int64_t step) {
    enum { COLS = STRIP_BYTES / (sizeof(E) * PARTS) };
    enum { ROWS = STEPS_AT_ONCE == 4 ? 4 : 2 }; /* with one, a maximum would become a slow masked store */
    A held[FIELDS][COLS];
    int64_t ahead = rows_ahead(x.row_stride, 4);
    for (int f = 0; f < FIELDS; f++) memcpy(held[f], lanes.data + f * lanes.pitch, sizeof held[f]);
    for (int64_t row = 0; row < x.rows; row += ROWS) {
        UNROLLED
        for (int r = 0; r < ROWS; r++) nd_prefetch(x.data, (row + r) * x.row_stride + ahead, STRIP_BYTES);
        OP(fold_block)((nd_accumulators){(char *)held, sizeof *held}, x, row, ROWS, 0, COLS, position, step);
    }
    for (int f = 0; f < FIELDS; f++) memcpy(lanes.data + f * lanes.pitch, held[f], sizeof held[f]);
}

static void OP(fold)(nd_accumulators lanes, const nd_tile *tile, int64_t position, int64_t step) {
    const int64_t item = sizeof(E) * PARTS, strip = STRIP_BYTES / item;
    nd_tile x = *tile;
    if (ORDERED && x.cols == 1) { /* one long chain, which should not go through memory */
        A state[FIELDS];
        OP(load)(state, lanes, 0);
        for (int64_t row = 0; row < x.rows; row++) OP(step)(state, (const E *)(x.data + row * x.row_stride), 0);
        OP(save)(state, lanes, 0, PARAMETERS);
        return;
    }
    if (x.cols == strip && x.rows >= 16 && x.rows % 4 == 0) {
        OP(fold_strip)(lanes, x, position, step);
        return;
    }
    int64_t row = 0, ahead = rows_ahead(x.row_stride, 4);
    for (; row + 4 <= x.rows; row += 4) {
        for (int64_t j = 0; j < x.cols; j += strip) {
            UNROLLED
            for (int r = 0; r < 4; r++)
                nd_prefetch(x.data, (row + r) * x.row_stride + j * item + ahead, nd_min(strip, x.cols - j) * item);
            if (j + strip <= x.cols)
                OP(fold_block)(lanes, x, row, 4, j, strip, position, step);
            else
                OP(fold_block)(lanes, x, row, 4, j, x.cols - j, position, step);
        }
    }
    for (; row < x.rows; row++) OP(fold_block)(lanes, x, row, 1, 0, x.cols, position, step);
}
#endif

static void OP(finish)(void *out, nd_accumulators lanes, int64_t n, const nd_finish *how) {
    nd_finish settings = *how;
    INDEPENDENT
    for (int64_t j = 0; j < n; j++) {
        A state[FIELDS];
        OP(load)(state, lanes, j);
        OP(result)((R *)out + j * RESULT_PARTS, state, &settings);
    }
}

#ifdef SCANS
INLINE void OP(scan_element)(A *state, R *out, nd_tile x, int64_t row, int64_t j) {
    OP(step)(state, (const E *)(x.data + row * x.row_stride) + j * PARTS, 0);
    OP(result)(out + (row * x.cols + j) * RESULT_PARTS, state, &(nd_finish){0});
}

static void OP(scan)(void *out, nd_accumulators lanes, const nd_tile *tile) {
    nd_tile x = *tile;
    A state[FIELDS];
    if (x.cols < 8) { /* too few lanes for a vector: keep each in registers instead */
        for (int64_t j = 0; j < x.cols; j++) {
            OP(load)(state, lanes, j);
            for (int64_t row = 0; row < x.rows; row++) OP(scan_element)(state, out, x, row, j);
            OP(save)(state, lanes, j, 0);
        }
        return;
    }
    for (int64_t row = 0; row < x.rows; row++) {
        INDEPENDENT
        for (int64_t j = 0; j < x.cols; j++) {
            OP(load)(state, lanes, j);
            OP(scan_element)(state, out, x, row, j);
            OP(save)(state, lanes, j, 0);
        }
    }
}
#endif

static const nd_reducer OP(reducer) = {
    .fields = FIELDS,
    .field_size = sizeof(A),
    .parameters = PARAMETERS,
    .ordered = ORDERED,
    .hazards = HAZARDS,
    .shortest_row = ORDERED ? INT64_MAX : SHORTEST_ROW,
    .result = RESULT_DTYPE,
    .start = OP(start),
    .fold = OP(fold),
#if !ORDERED
    .fold_rows = OP(fold_rows),
    .merge = OP(merge),
#endif
    .finish = OP(finish),
#ifdef SCANS
    .scan = OP(scan),
#endif
};

#undef REDUCTION
#undef A
#undef FIELDS
#undef R
#undef RESULT_DTYPE
#undef RESULT_PARTS
#undef PARAMETERS
#undef ORDERED
#undef HAZARDS
#undef SCANS
#undef STEPS_AT_ONCE
#undef SHORTEST_ROW
#undef LONGEST_SHORT_ROW
#undef HAS_OWN_FOLD
