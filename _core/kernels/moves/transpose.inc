/* For items.c: transposing in registers, by squares whose sides are 16 bytes long. */
#define SIDE (16 / SIZE)
#define SQUARES (VECTOR_BYTES / 16)
#define COLUMNS_AHEAD 16     /* the side of the largest square */
#define MOST_PREFETCHED 1024 /* bytes of a column. The hardware follows a longer one by itself */

#if SIZE == 1
#define ITEMS epi8
#define FIRST_HALVES 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23
#define SECOND_HALVES 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31
#elif SIZE == 2
#define ITEMS epi16
#define FIRST_HALVES 0, 8, 1, 9, 2, 10, 3, 11
#define SECOND_HALVES 4, 12, 5, 13, 6, 14, 7, 15
#elif SIZE == 4
#define ITEMS epi32
#define FIRST_HALVES 0, 4, 1, 5
#define SECOND_HALVES 2, 6, 3, 7
#elif SIZE == 8
#define ITEMS epi64
#define FIRST_HALVES 0, 2
#define SECOND_HALVES 1, 3
#endif

#if defined(__clang__)
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (__typeof__(a)){__VA_ARGS__})
#endif

/* A vector made of 16-byte lines that lie `step` apart in memory. */
typedef long long lines __attribute__((vector_size(VECTOR_BYTES)));
INLINE lines load_lines(const char *from, int64_t step) {
#if VECTOR_BYTES == 64
    lines v = _mm512_castsi128_si512(_mm_loadu_si128((const void *)from));
    v = _mm512_inserti32x4(v, _mm_loadu_si128((const void *)(from + step)), 1);
    v = _mm512_inserti32x4(v, _mm_loadu_si128((const void *)(from + 2 * step)), 2);
    return _mm512_inserti32x4(v, _mm_loadu_si128((const void *)(from + 3 * step)), 3);
#elif VECTOR_BYTES == 32
    return _mm256_loadu2_m128i((const void *)(from + step), (const void *)from);
#else
    lines v;
    memcpy(&v, from, sizeof v);
    return v;
#endif
}

#if SIDE > 1
/* Within each 16 bytes, interleaves the items of the first halves of `a` and `b`, and of their second halves. */
INLINE void interleave(lines pair[2], lines a, lines b) {
#if VECTOR_BYTES == 64
    pair[0] = JOIN(_mm512_unpacklo, ITEMS)(a, b);
    pair[1] = JOIN(_mm512_unpackhi, ITEMS)(a, b);
#elif VECTOR_BYTES == 32
    pair[0] = JOIN(_mm256_unpacklo, ITEMS)(a, b);
    pair[1] = JOIN(_mm256_unpackhi, ITEMS)(a, b);
#else
    typedef T items __attribute__((vector_size(16)));
    pair[0] = (lines)SHUFFLE((items)a, (items)b, FIRST_HALVES);
    pair[1] = (lines)SHUFFLE((items)a, (items)b, SECOND_HALVES);
#endif
}
#endif

/* Interleaving each line with the one half a square further on, log2(SIDE) times, transposes the square. A vector
 * holds the same line of several squares, which land side by side. */
INLINE void transpose_squares(char *to, int64_t to_step, const char *from, int64_t from_step, int squares) {
    lines rows[SIDE];
    UNROLLED
    for (int i = 0; i < SIDE; i++) rows[i] = load_lines(from + i * from_step, squares > 1 ? SIDE * from_step : 0);
#if SIDE > 1
    UNROLLED
    for (int round = 1; round < SIDE; round *= 2) {
        lines mixed[SIDE];
        UNROLLED
        for (int i = 0; i < SIDE / 2; i++) interleave(mixed + 2 * i, rows[i], rows[i + SIDE / 2]);
        UNROLLED
        for (int i = 0; i < SIDE; i++) rows[i] = mixed[i];
    }
#endif
    UNROLLED
    for (int i = 0; i < SIDE; i++) memcpy(to + i * to_step, &rows[i], 16 * (size_t)squares);
}

/* The last squares each way overlap those before them, which is cheaper than a ragged edge. */
INLINE void transpose_by(nd_tile to, nd_tile from, int squares) {
    int64_t width = squares * SIDE, ahead = rows_ahead(from.col_stride, COLUMNS_AHEAD);
    for (int64_t next_col = 0; next_col < to.cols; next_col += width) {
        int64_t col = nd_min(next_col, to.cols - width);
        for (int64_t i = col; i < col + width; i++)
            nd_prefetch_to_l2(from.data, i * from.col_stride + ahead, nd_min(to.rows * SIZE, MOST_PREFETCHED));
        for (int64_t next_row = 0; next_row < to.rows; next_row += SIDE) {
            int64_t row = nd_min(next_row, to.rows - SIDE);
            transpose_squares(to.data + row * to.row_stride + col * SIZE, to.row_stride,
                              from.data + row * SIZE + col * from.col_stride, from.col_stride, squares);
        }
    }
}

/* False unless `to` is contiguous along its rows, `from` is along its columns, and they hold a square. */
static bool transpose(nd_tile to, nd_tile from) {
    if (to.col_stride != SIZE || from.row_stride != SIZE || from.col_stride == 0 || nd_min(to.rows, to.cols) < SIDE)
        return false;
    if (to.cols >= SQUARES * SIDE)
        transpose_by(to, from, SQUARES);
    else
        transpose_by(to, from, 1);
    return true;
}
