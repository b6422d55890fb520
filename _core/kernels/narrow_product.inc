/* Products with few rows or columns, where packing for BLAS would cost more than the arithmetic. Each kernel
 * covers its result with blocks whose accumulators fill the registers; block sizes are compile-time
 * constants. */
#include "vector.inc"

#define MOST_ROWS (VECTOR_BYTES == 64 ? 8 : 6)
#define MOST_DOT_COLS (VECTOR_BYTES == 64 ? 4 : 2)

/* The operands of one product of the batch. */
typedef struct {
    const char *a, *b;
    char *c;
} NAME(operands);

/* `rows` by `vectors` of c, starting at (i, j). The last vector has `last` lanes. */
INLINE void NAME(row_block)(const nd_block_product *p, NAME(operands) at, int64_t i, int64_t j, int rows,
                            int vectors, int64_t last) {
    V sums[MOST_ROWS][2];
    UNROLLED
    for (int r = 0; r < rows; r++) sums[r][0] = sums[r][1] = (V){0};
    int64_t a_down = p->a.row_stride, a_along = p->a.col_stride, b_down = p->b.row_stride;
    const char *a = at.a + i * a_down, *b = at.b + j * (int64_t)sizeof(T);
    for (int64_t k = p->a.cols; k > 0; k--, a += a_along, b += b_down) {
        V row[2];
        UNROLLED
        for (int v = 0; v < vectors; v++)
            row[v] = last < LANES ? NAME(load_part)(b, last) : NAME(load)(b + v * VECTOR_BYTES);
        UNROLLED
        for (int r = 0; r < rows; r++) {
            V factor = NAME(splat)(*(const T *)(a + r * a_down));
            UNROLLED
            for (int v = 0; v < vectors; v++) sums[r][v] = NAME(vector_mul_add)(factor, row[v], sums[r][v]);
        }
    }
    T alpha = (T)p->alpha[0];
    bool accumulate = p->accumulate;
    int64_t c_down = p->c.row_stride;
    UNROLLED
    for (int r = 0; r < rows; r++) {
        UNROLLED
        for (int v = 0; v < vectors; v++) {
            char *c = at.c + (i + r) * c_down + j * (int64_t)sizeof(T) + v * VECTOR_BYTES;
            V result = sums[r][v] * alpha;
            if (accumulate) result += last < LANES ? NAME(load_part)(c, last) : NAME(load)(c);
            if (last < LANES)
                NAME(store_part)(c, result, last);
            else
                memcpy(c, &result, sizeof result);
        }
    }
}

INLINE void NAME(row_band)(const nd_block_product *p, NAME(operands) at, int64_t i, int rows) {
    int64_t j = 0, n = p->lower ? nd_min(p->c.cols, nd_round_up(i + rows, LANES)) : p->c.cols;
    for (; j + 2 * LANES <= n; j += 2 * LANES) NAME(row_block)(p, at, i, j, rows, 2, LANES);
    if (j + LANES <= n) {
        NAME(row_block)(p, at, i, j, rows, 1, LANES);
        j += LANES;
    }
    if (j < n) NAME(row_block)(p, at, i, j, rows, 1, nd_min(n - j, LANES - 1));
}

static void NAME(row_product)(const nd_block_product *p) {
    for (int64_t item = 0; item < p->count; item++) {
        NAME(operands)
        at = {p->a.data + item * p->a_step, p->b.data + item * p->b_step, p->c.data + item * p->c_step};
        int64_t i = 0, m = p->c.rows;
        for (; i + MOST_ROWS <= m; i += MOST_ROWS) NAME(row_band)(p, at, i, MOST_ROWS);
        for (; i + 4 <= m; i += 4) NAME(row_band)(p, at, i, 4);
        for (; i + 2 <= m; i += 2) NAME(row_band)(p, at, i, 2);
        if (i < m) NAME(row_band)(p, at, i, 1);
    }
}

INLINE void NAME(dot_step)(V sums[4][4], const nd_block_product *p, const char *a, const char *b, int rows,
                           int cols, int64_t lanes) {
    V columns[4];
    UNROLLED
    for (int c = 0; c < cols; c++) {
        const char *from = b + c * p->b.col_stride;
        columns[c] = lanes < LANES ? NAME(load_part)(from, lanes) : NAME(load)(from);
    }
    UNROLLED
    for (int r = 0; r < rows; r++) {
        const char *from = a + r * p->a.row_stride;
        V row = lanes < LANES ? NAME(load_part)(from, lanes) : NAME(load)(from);
        UNROLLED
        for (int c = 0; c < cols; c++) sums[r][c] = NAME(vector_mul_add)(row, columns[c], sums[r][c]);
    }
}

INLINE void NAME(dot_block)(const nd_block_product *p, NAME(operands) at, int64_t i, int64_t j, int rows,
                            int cols) {
    int chains =
        rows * cols <= 2 ? 4 : 1; /* a small block needs several, to hide the latency of an addition */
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
    while (done + chains * VECTOR_BYTES <= bytes) {
        UNROLLED
        for (int chain = 0; chain < chains; chain++, done += VECTOR_BYTES)
            NAME(dot_step)(sums[chain], p, a + done, b + done, rows, cols, LANES);
    }
    for (; done < bytes; done += VECTOR_BYTES)
        NAME(dot_step)(sums[0], p, a + done, b + done, rows, cols, (bytes - done) / (int64_t)sizeof(T));
    UNROLLED
    for (int r = 0; r < rows; r++) {
        UNROLLED
        for (int c = 0; c < cols; c++) {
            V sum = sums[0][r][c];
            if (chains == 4) sum = (sum + sums[1][r][c]) + (sums[2][r][c] + sums[3][r][c]);
            T result = (NAME(sum_alternate)(sum, 0) + NAME(sum_alternate)(sum, 1)) * (T)p->alpha[0];
            T *to = (T *)(at.c + (i + r) * p->c.row_stride) + j + c;
            *to = p->accumulate ? *to + result : result;
        }
    }
}

INLINE void NAME(dot_band)(const nd_block_product *p, NAME(operands) at, int64_t i, int rows) {
    int64_t j = 0, n = p->lower ? nd_min(p->c.cols, i + rows) : p->c.cols;
    for (; j + MOST_DOT_COLS <= n; j += MOST_DOT_COLS) NAME(dot_block)(p, at, i, j, rows, MOST_DOT_COLS);
    for (; j + 2 <= n; j += 2) NAME(dot_block)(p, at, i, j, rows, 2);
    if (j < n) NAME(dot_block)(p, at, i, j, rows, 1);
}

static void NAME(dot_product)(const nd_block_product *p) {
    for (int64_t item = 0; item < p->count; item++) {
        NAME(operands)
        at = {p->a.data + item * p->a_step, p->b.data + item * p->b_step, p->c.data + item * p->c_step};
        int64_t i = 0, m = p->c.rows;
        for (; i + 4 <= m; i += 4) NAME(dot_band)(p, at, i, 4);
        for (; i + 2 <= m; i += 2) NAME(dot_band)(p, at, i, 2);
        if (i < m) NAME(dot_band)(p, at, i, 1);
    }
}

#undef MOST_ROWS
#undef MOST_DOT_COLS
#undef LANES
#undef V
