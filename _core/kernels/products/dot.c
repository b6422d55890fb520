/* Each result is a dot product of a row of a and a column of b, with vectors along both. */
#include "narrow.h"

#define MOST_DOT_COLS (VECTOR_BYTES == 64 ? 4 : 2) /* with four rows, the sums take half of the registers */

INLINE void dot_step(V sums[4][4], const nd_block_product *p, const char *a, const char *b, int rows, int cols,
                     int64_t lanes) {
    V columns[4];
    UNROLLED
    for (int c = 0; c < cols; c++) {
        const char *from = b + c * p->b.col_stride;
        columns[c] = lanes < LANES ? load_part(from, lanes) : load(from);
    }
    UNROLLED
    for (int r = 0; r < rows; r++) {
        const char *from = a + r * p->a.row_stride;
        V row = lanes < LANES ? load_part(from, lanes) : load(from);
        UNROLLED
        for (int c = 0; c < cols; c++) sums[r][c] = vector_mul_add(row, columns[c], sums[r][c]);
    }
}

INLINE void dot_block(const nd_block_product *p, Operands at, int64_t i, int64_t j, int rows, int cols) {
    int chains = rows * cols <= 2 ? 4 : 1; /* a small block needs several, to hide the latency of an addition */
    V sums[4][4][4];
    UNROLLED
    for (int chain = 0; chain < chains; chain++) {
        UNROLLED
        for (int r = 0; r < rows; r++) {
            UNROLLED
            for (int c = 0; c < cols; c++) sums[chain][r][c] = (V){0};
        }
    }
    const char *a = at.a + i * p->a.row_stride, *b = at.b + j * p->b.col_stride;
    int64_t done = 0, bytes = p->a.cols * (int64_t)sizeof(T);
    /* Each row and column is prefetched by the first block that reads it. */
    bool new_rows = j == 0, new_cols = i == 0 && b != a;
    /* The distance is shared out between the streams, of which a large block has up to 8. */
    int64_t ahead = ND_PREFETCH_DISTANCE / (rows * cols > 2 ? 8 : rows);
    while (done + chains * VECTOR_BYTES <= bytes) {
        UNROLLED
        for (int r = 0; r < rows; r++)
            if (new_rows) nd_prefetch_to_l2(a, r * p->a.row_stride + done + ahead, chains * VECTOR_BYTES);
        UNROLLED
        for (int c = 0; c < cols; c++)
            if (new_cols) nd_prefetch_to_l2(b, c * p->b.col_stride + done + ahead, chains * VECTOR_BYTES);
        UNROLLED
        for (int chain = 0; chain < chains; chain++, done += VECTOR_BYTES)
            dot_step(sums[chain], p, a + done, b + done, rows, cols, LANES);
    }
    for (; done < bytes; done += VECTOR_BYTES)
        dot_step(sums[0], p, a + done, b + done, rows, cols, (bytes - done) / (int64_t)sizeof(T));
    UNROLLED
    for (int r = 0; r < rows; r++) {
        UNROLLED
        for (int c = 0; c < cols; c++) {
            V sum = sums[0][r][c];
            if (chains == 4) sum = (sum + sums[1][r][c]) + (sums[2][r][c] + sums[3][r][c]);
            T result = (sum_alternate(sum, 0) + sum_alternate(sum, 1)) * (T)p->alpha[0];
            T *to = (T *)(at.c + (i + r) * p->c.row_stride) + j + c;
            *to = p->accumulate ? *to + result : result;
        }
    }
}

INLINE void dot_band(const nd_block_product *p, Operands at, int64_t i, int rows) {
    int64_t j = 0, n = p->part == ND_LOWER_PART ? nd_min(p->c.cols, i + rows) : p->c.cols;
    for (; j + MOST_DOT_COLS <= n; j += MOST_DOT_COLS) dot_block(p, at, i, j, rows, MOST_DOT_COLS);
    for (; j + 2 <= n; j += 2) dot_block(p, at, i, j, rows, 2);
    if (j < n) dot_block(p, at, i, j, rows, 1);
}

static void dot_product(const nd_block_product *p) {
    for (int64_t item = 0; item < p->count; item++) {
        Operands at = operands_at(p, item);
        int64_t i = 0, m = p->c.rows;
        for (; i + 4 <= m; i += 4) dot_band(p, at, i, 4);
        for (; i + 2 <= m; i += 2) dot_band(p, at, i, 2);
        if (i < m) dot_band(p, at, i, 1);
    }
}

void install(nd_kernel_table *table) { table->dot_product[DTYPE] = dot_product; }
