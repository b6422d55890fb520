/* Sums of short rows of reals, for which row_fold.inc would spend longer merging its accumulators than filling them.
 * These are four plain doubles, in which a float64 term meets at most 9 roundings, or 4.5 eps. */
typedef double NAME(quad) __attribute__((vector_size(32)));
typedef int64_t NAME(quad_mask) __attribute__((vector_size(32)));

static void OP(fold_short_rows)(nd_accumulators lanes, nd_tile x) {
#define QUAD(at) ((NAME(quad)){(at)[0], (at)[1], (at)[2], (at)[3]})
    /* The last four values of a row overlap those before them, and the repeats are cleared. */
    int64_t last = x.cols - 4, apart = nd_ceil_div(x.rows, ND_STREAMS), bytes = x.cols * (int64_t)sizeof(E);
    int64_t ahead = turn_ahead(x, sizeof(E)), repeats = -x.cols & 3;
    NAME(quad_mask) fresh = {-(repeats < 1), -(repeats < 2), -(repeats < 3), -1};
    for (int64_t first = 0; first < apart; first++) {
        for (int64_t row = first; row < x.rows; row += apart) {
            const E *values = (const E *)(x.data + row * x.row_stride);
            nd_prefetch((const char *)values, ahead, bytes);
            NAME(quad) sums = (NAME(quad))((NAME(quad_mask))QUAD(values + last) & fresh);
            for (int64_t i = 0; i < last; i += 4) sums += QUAD(values + i);
            A total[FIELDS];
            OP(load)(total, lanes, row);
            NAME(add_to)(total, (sums[0] + sums[2]) + (sums[1] + sums[3]));
            OP(save)(total, lanes, row, 0);
        }
    }
#undef QUAD
}
