/* Each row of the result is a combination of the rows of b, with vectors along them. */
#include "kernels/prefetch.h"
#include "lookahead.h"
#include "narrow.h"

#define MOST_ROWS (VECTOR_BYTES == 64 ? 8 : 6) /* at two vectors a row, the sums leave registers for a and b */
#define GROUP_ELEMENTS 1024 /* the operands of small products that are taken together stay in the L1 cache */

/* `rows` by `vectors` of c, starting at (i, j), for several items of the batch. The last vector has `last`
 * lanes. */
INLINE void row_block(const nd_block_product *product, Operands at, int64_t items, lookahead *upcoming, int64_t i,
                      int64_t j, int rows, int vectors, int64_t last) {
    const nd_block_product p = *product; /* a copy, which the stores to c cannot alias */
    lookahead next = *upcoming;
    for (; items > 0; items--, at.a += p.a_step, at.b += p.b_step, at.c += p.c_step) {
        V sums[MOST_ROWS][4];
        UNROLLED
        for (int r = 0; r < rows; r++) sums[r][0] = sums[r][1] = sums[r][2] = sums[r][3] = (V){0};
        const char *a = at.a + i * p.a.row_stride, *b = at.b + j * (int64_t)sizeof(T);
        if (next.b_is_wide && i == 0) {
            next.at[1] = (uintptr_t)b + 2 * STRIP_BYTES - (uintptr_t)p.b.row_stride;
            next.pace[1] = (uintptr_t)p.b.row_stride;
        }
        for (int64_t k = p.a.cols; k > 0; k--, a += p.a.col_stride, b += p.b.row_stride) {
            look_ahead(&next);
            V row[4];
            UNROLLED
            for (int v = 0; v < vectors; v++) row[v] = last < LANES ? load_part(b, last) : load(b + v * VECTOR_BYTES);
            UNROLLED
            for (int r = 0; r < rows; r++) {
                V factor = splat(*(const T *)(a + r * p.a.row_stride));
                UNROLLED
                for (int v = 0; v < vectors; v++) sums[r][v] = vector_mul_add(factor, row[v], sums[r][v]);
            }
        }
        UNROLLED
        for (int r = 0; r < rows; r++) {
            UNROLLED
            for (int v = 0; v < vectors; v++) {
                char *c = at.c + (i + r) * p.c.row_stride + j * (int64_t)sizeof(T) + v * VECTOR_BYTES;
                V result = sums[r][v] * (T)p.alpha[0];
                if (p.accumulate) result += last < LANES ? load_part(c, last) : load(c);
                if (last < LANES)
                    store_part(c, result, last);
                else
                    memcpy(c, &result, sizeof result);
            }
        }
    }
    *upcoming = next;
}

INLINE void row_band(const nd_block_product *p, Operands at, int64_t items, lookahead *next, int64_t i, int rows) {
    int64_t j = 0, n = p->part == ND_LOWER_PART ? nd_min(p->c.cols, nd_round_up(i + rows, LANES)) : p->c.cols;
    for (int r = 0; next->a_is_wide && r < rows; r++)
        nd_prefetch(at.a, (i + rows + r) * p->a.row_stride, p->a.cols * (int64_t)sizeof(T));
    /* With few rows, it takes more vectors to hide the latency of an addition. */
    for (; rows <= 2 && j + 4 * LANES <= n; j += 4 * LANES) row_block(p, at, items, next, i, j, rows, 4, LANES);
    for (; j + 2 * LANES <= n; j += 2 * LANES) row_block(p, at, items, next, i, j, rows, 2, LANES);
    if (j + LANES <= n) {
        row_block(p, at, items, next, i, j, rows, 1, LANES);
        j += LANES;
    }
    if (j < n) row_block(p, at, items, next, i, j, rows, 1, nd_min(n - j, LANES - 1));
}

static void row_product(const nd_block_product *p) {
    int64_t m = p->c.rows, group = p->count == 1 ? 1 : nd_max(1, GROUP_ELEMENTS / ((m + p->c.cols) * p->a.cols));
    int64_t blocks = nd_ceil_div(m, MOST_ROWS) * nd_ceil_div(p->c.cols, 2 * LANES);
    lookahead first = plan_lookahead(p, (p->part == ND_LOWER_PART ? blocks * 3 / 4 + 1 : blocks) * p->a.cols);
    for (int64_t item = 0; item < p->count; item += group) {
        Operands at = operands_at(p, item);
        lookahead next = first;
        next.at[0] += (uintptr_t)(item * p->a_step);
        next.at[1] += (uintptr_t)(item * p->b_step);
        int64_t i = 0, items = nd_min(group, p->count - item);
        for (; i + MOST_ROWS <= m; i += MOST_ROWS) row_band(p, at, items, &next, i, MOST_ROWS);
        for (; i + 4 <= m; i += 4) row_band(p, at, items, &next, i, 4);
        if (m - i == 3) row_band(p, at, items, &next, i, 3);
        if (m - i == 2) row_band(p, at, items, &next, i, 2);
        if (m - i == 1) row_band(p, at, items, &next, i, 1);
    }
}

void install(nd_kernel_table *table) { table->row_product[DTYPE] = row_product; }
