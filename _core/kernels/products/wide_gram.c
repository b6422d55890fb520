/* b.T @ b for a dense b whose rows take two vectors, `low` and `high`, with each product of two columns formed once.
 *
 * Lanes are paired by exclusive or, which needs only fixed shuffles, and mostly the cheap ones within 16 bytes. Between
 * the halves, lane i meets lane i ^ d for every d. Within a half that would form each product twice, so one
 * multiplication serves `low` in half of its lanes and `high` in the rest. */
#include "gram.h"

/* The sums of each pass fit in the registers. */
enum { BETWEEN = LANES, WITHIN = LANES + 1, TERMS = BETWEEN + WITHIN, CHEAP_BITS = 16 / sizeof(T) - 1 };

INLINE V exchange(V v, int d) {
    Order order = {0};
    UNROLLED
    for (int lane = 0; lane < LANES; lane++) order[lane] = lane ^ d;
    return permute(v, order);
}

/* `set` in the lanes whose number has this bit, and `clear` in the others. */
INLINE V choose(V clear, V set, int bit) {
    Order order = {0};
    UNROLLED
    for (int lane = 0; lane < LANES; lane++) order[lane] = lane & bit ? LANES + lane : lane;
    return permute_two(clear, set, order);
}

typedef struct {
    V left, right;
} factors;

INLINE factors factors_of(V low, V high, int term) {
    if (term < BETWEEN) return (factors){exchange(low, term & CHEAP_BITS), exchange(high, term & ~CHEAP_BITS)};
    int d = term - BETWEEN;
    if (d == 0) return (factors){low, low};
    if (d == LANES) return (factors){high, high};
    int bit = 1 << (31 - __builtin_clz((unsigned)d)), of_left = bit > CHEAP_BITS ? d & CHEAP_BITS : 0;
    return (factors){exchange(choose(low, high, bit), of_left), exchange(choose(high, low, bit), d - of_left)};
}

INLINE void add_row(V *sums, V low, V high, int first, int count) {
    UNROLLED
    for (int i = 0; i < count; i++) {
        factors f = factors_of(low, high, first + i);
        sums[i] = vector_mul_add(f.left, f.right, sums[i]);
    }
}

/* Lanes past the end of a row take in the next one's values, and are ignored afterwards. A pass asks for half a run's
 * worth of memory, from `ahead`. */
INLINE void add_run(V *totals, nd_tile run, int64_t ahead, int first, int count) {
    V sums[WITHIN] = {0};
    const char *x = run.data;
    for (int64_t row = 1; row < run.rows; row++, x += run.row_stride, ahead += run.row_stride / 2) {
        nd_prefetch(run.data, ahead, 1);
        add_row(sums, load(x), load(x + VECTOR_BYTES), first, count);
    }
    add_row(sums, load(x), load_part(x + VECTOR_BYTES, run.cols - LANES), first, count);
    UNROLLED
    for (int i = 0; i < count; i++) totals[first + i] += sums[i];
}

static void gram_product(const nd_block_product *p) {
    V totals[TERMS] = {0}, columns = {0};
    int64_t run_bytes = ND_KERNEL_RUN * p->b.row_stride;
    for (int64_t row = 0; row < p->b.rows; row += ND_KERNEL_RUN) {
        nd_tile run = nd_subtile(p->b, row, 0, ND_KERNEL_RUN, p->b.cols);
        add_run(totals, run, run_bytes, 0, BETWEEN);
        add_run(totals, run, run_bytes + run_bytes / 2, BETWEEN, WITHIN);
    }

    /* The same shuffles of the columns' numbers say where each sum belongs. */
    for (int lane = 0; lane < LANES; lane++) columns[lane] = (T)lane;
    factors numbers[TERMS];
    UNROLLED
    for (int term = 0; term < BETWEEN; term++) numbers[term] = factors_of(columns, columns + (T)LANES, term);
    UNROLLED
    for (int term = BETWEEN; term < TERMS; term++) numbers[term] = factors_of(columns, columns + (T)LANES, term);
    for (int term = 0; term < TERMS; term++) {
        for (int lane = 0; lane < LANES; lane++) {
            int64_t i = (int64_t)numbers[term].left[lane], j = (int64_t)numbers[term].right[lane];
            if (nd_max(i, j) < p->b.cols) put_symmetric(p, i, j, totals[term][lane]);
        }
    }
}

void install(nd_kernel_table *table) { table->gram_product[1][DTYPE] = gram_product; }
