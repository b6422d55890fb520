/* Sums of short rows of reals, for which row_fold.inc would spend longer merging its accumulators than filling them.
 * These are four plain doubles, in which a float64 term meets at most 9 roundings, or 4.5 eps. */
enum {
    SHORTEST_SHORT_ROW = 6, /* it must fill a quad; little more than that is still better transposed */
    LONGEST_SHORT_ROW = BITS == 32 ? 128 : 32, /* float64's is set by that bound; float32 has bits to spare */
};

typedef double quad __attribute__((vector_size(32)));
typedef int64_t quad_mask __attribute__((vector_size(32)));

typedef T terms __attribute__((vector_size(4 * sizeof(T))));
typedef __typeof__((terms){0} == (terms){0}) terms_mask;

INLINE void load_quad(quad *to, const T *x) {
    terms t = {x[0], x[1], x[2], x[3]};
    if (SKIPS_NAN) t = (terms)((terms_mask)t & (t == t));
    *to = (quad){t[0], t[1], t[2], t[3]};
}

static void fold_short_rows(nd_accumulators accumulators, nd_tile x) {
    /* The last four values of a row overlap those before them, and the repeats are cleared. */
    int64_t last = x.cols - 4, apart = nd_ceil_div(x.rows, ND_STREAMS), bytes = x.cols * (int64_t)sizeof(T);
    int64_t ahead = turns_ahead(x, sizeof(T)), repeats = -x.cols & 3;
    quad_mask fresh = {-(repeats < 1), -(repeats < 2), -(repeats < 3), -1};
    for (int64_t first = 0; first < apart; first++) {
        for (int64_t row = first; row < x.rows; row += apart) {
            const T *values = element_at(x, row, 0);
            nd_prefetch_to_l2((const char *)values, ahead, bytes);
            quad next;
            load_quad(&next, values + last);
            quad sums = (quad)((quad_mask)next & fresh);
            for (int64_t i = 0; i < last; i += 4) load_quad(&next, values + i), sums += next;
            field total[FIELDS];
            load(total, accumulators, row);
            add_to(total, (sums[0] + sums[2]) + (sums[1] + sums[3]));
            save(total, accumulators, row, 0);
        }
    }
}

static void fold_any_rows(nd_accumulators accumulators, const nd_rows *rows) {
    if (!rows->spacing && rows->tile.cols >= SHORTEST_SHORT_ROW && rows->tile.cols <= LONGEST_SHORT_ROW)
        fold_short_rows(accumulators, rows->tile);
    else
        fold_rows(accumulators, rows);
}
