/* A matrix times a column. This is bound by memory, so the matrix is read as it is stored, in the dtype KIND, and
 * widened in registers. */
#include "kernels/vector.h"

#if VECTOR_BYTES > 16

#if VECTOR_BYTES == 64
#define INTRINSIC(name) _mm512_##name
typedef __m256i half_vector;
#else
#define INTRINSIC(name) _mm256_##name
typedef __m128i half_vector;
#endif

enum {
    STORED_BYTES = KIND == DTYPE ? sizeof(T)
    : IS_FLOAT                   ? sizeof(T) / 2
                                 : 1,
    LINE = 64 / STORED_BYTES, /* the elements in a cache line */
    ROWS_TOGETHER = 4,
    AHEAD = 1024, /* bytes along each row or column. Less costs Zen 5 a tenth */
};

INLINE void prefetch_line(const char *from, int64_t offset, bool to_l2) {
    if (to_l2)
        nd_prefetch_to_l2(from, offset, 1);
    else
        nd_prefetch(from, offset, 1);
}

INLINE V widen(const char *from) {
    if (KIND == DTYPE) return load(from);
#if IS_FLOAT
    half_vector stored;
    memcpy(&stored, from, sizeof stored);
    if (KIND == ND_F16) return (V)INTRINSIC(cvtph_ps)(stored);
    if (KIND == ND_BF16) return (V)INTRINSIC(slli_epi32)(INTRINSIC(cvtepu16_epi32)(stored), 16);
    return (V)INTRINSIC(cvtps_pd)((float __attribute__((vector_size(sizeof stored))))stored);
#else
    __m128i stored = LANES == 16 ? _mm_loadu_si128((const void *)from) : _mm_loadl_epi64((const void *)from);
    return (V)(KIND == ND_I8 ? INTRINSIC(cvtepi8_epi32)(stored) : INTRINSIC(cvtepu8_epi32)(stored));
#endif
}

/* The first n lanes, with zeros after them. */
static V widen_part(const char *from, int64_t n) {
    if (KIND == DTYPE) return load_part(from, nd_min(n, LANES));
    char padded[VECTOR_BYTES] = {0};
    memcpy(padded, from, (size_t)(nd_min(n, LANES) * STORED_BYTES));
    return widen(padded);
}

/* Dot products of x with `count` rows, which lie `apart` rows from each other. Each is followed on into the next. */
INLINE void dot_rows(const nd_block_product *p, int64_t first, int64_t apart, int count, bool to_l2) {
    const char *a = nd_element(p->a, first, 0), *x = p->b.data;
    const int64_t stride = apart * p->a.row_stride, depth = p->a.cols, gap = p->a.row_stride - depth * STORED_BYTES;
    V totals[ROWS_TOGETHER] = {0};
    int64_t k = 0;
    while (k + LINE <= depth) {
        V sums[ROWS_TOGETHER][2] = {0};
        for (int64_t end = nd_min(k + ND_KERNEL_RUN * LANES, depth - LINE + 1); k < end; k += LINE) {
            int64_t ahead = k * STORED_BYTES + AHEAD + (k + AHEAD / STORED_BYTES < depth ? 0 : gap);
            UNROLLED
            for (int r = 0; r < count; r++) {
                prefetch_line(a, r * stride + ahead, to_l2);
                UNROLLED
                for (int v = 0; v < LINE / LANES; v++) {
                    int64_t at = k + v * LANES;
                    sums[r][v % 2] = vector_mul_add(widen(a + r * stride + at * STORED_BYTES),
                                                    load(x + at * ITEM_BYTES), sums[r][v % 2]);
                }
            }
        }
        UNROLLED
        for (int r = 0; r < count; r++) totals[r] += sums[r][0] + sums[r][1];
    }
    UNROLLED
    for (int r = 0; r < count; r++) {
        V rest = {0};
        for (int64_t at = k; at < depth; at += LANES)
            rest = vector_mul_add(widen_part(a + r * stride + at * STORED_BYTES, depth - at),
                                  load_part(x + at * ITEM_BYTES, nd_min(depth - at, LANES)), rest);
        V total = totals[r] + rest;
        T result = (sum_alternate(total, 0) + sum_alternate(total, 1)) * (T)p->alpha[0],
          *y = (T *)p->c.data + first + r * apart;
        *y = p->accumulate ? *y + result : result;
    }
}

/* y += a multiple of each of `count` columns. They are followed on into the next so many. */
INLINE void add_columns(const nd_block_product *p, int64_t first, int count, bool accumulate, bool to_l2) {
    const char *a = nd_element(p->a, 0, first);
    const int64_t stride = p->a.col_stride, rows = p->a.rows, gap = count * stride - rows * STORED_BYTES;
    const T alpha = (T)p->alpha[0];
    char *y = p->c.data;
    V factors[ND_COLUMNS_TOGETHER];
    UNROLLED
    for (int c = 0; c < count; c++) factors[c] = splat(((const T *)p->b.data)[first + c]);
    int64_t i = 0;
    for (; i + LINE <= rows; i += LINE) {
        int64_t ahead = i * STORED_BYTES + AHEAD + (i + AHEAD / STORED_BYTES < rows ? 0 : gap);
        UNROLLED
        for (int c = 0; c < count; c++) prefetch_line(a, c * stride + ahead, to_l2);
        UNROLLED
        for (int v = 0; v < LINE / LANES; v++) {
            int64_t at = i + v * LANES;
            V sum = {0};
            UNROLLED
            for (int c = 0; c < count; c++)
                sum = vector_mul_add(widen(a + c * stride + at * STORED_BYTES), factors[c], sum);
            sum = vector_mul_add(sum, splat(alpha), accumulate ? load(y + at * ITEM_BYTES) : (V){0});
            memcpy(y + at * ITEM_BYTES, &sum, sizeof sum);
        }
    }
    for (; i < rows; i += LANES) {
        int64_t lanes = nd_min(rows - i, LANES);
        V sum = {0};
        for (int c = 0; c < count; c++)
            sum = vector_mul_add(widen_part(a + c * stride + i * STORED_BYTES, lanes), factors[c], sum);
        store_part(y + i * ITEM_BYTES,
                   vector_mul_add(sum, splat(alpha), accumulate ? load_part(y + i * ITEM_BYTES, lanes) : (V){0}),
                   lanes);
    }
}

/* Both of these choose the prefetch outside the inner loops, in which the choice would cost a tenth. */
static void by_rows(const nd_block_product *p) {
    int64_t apart = p->a.rows / ROWS_TOGETHER;
    for (int64_t row = 0; row < apart; row++) {
        if (p->prefetch_to_l2)
            dot_rows(p, row, apart, ROWS_TOGETHER, true);
        else
            dot_rows(p, row, apart, ROWS_TOGETHER, false);
    }
    for (int64_t row = apart * ROWS_TOGETHER; row < p->a.rows; row++) dot_rows(p, row, 1, 1, false);
}

static void by_columns(const nd_block_product *p) {
    int64_t col = 0;
    for (; col + ND_COLUMNS_TOGETHER <= p->a.cols; col += ND_COLUMNS_TOGETHER) {
        if (p->prefetch_to_l2)
            add_columns(p, col, ND_COLUMNS_TOGETHER, p->accumulate || col > 0, true);
        else
            add_columns(p, col, ND_COLUMNS_TOGETHER, p->accumulate || col > 0, false);
    }
    for (; col < p->a.cols; col++) add_columns(p, col, 1, p->accumulate || col > 0, false);
}

static const nd_matrix_vector_kernels kernels = {by_rows, by_columns};

void install(nd_kernel_table *table) { table->matrix_vector[DTYPE][KIND] = &kernels; }

#else

void install(nd_kernel_table *table) {}

#endif
