/* Kernels that move items of SIZE bytes without looking at them. Tiles need no alignment. */
#define TAG SIZE
#if SIZE == 16
typedef struct {
    uint64_t halves[2];
} NAME(item);
#else
typedef T NAME(item);
#endif

INLINE void NAME(copy_row)(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t n) {
    INDEPENDENT
    for (int64_t i = 0; i < n; i++) {
        NAME(item) item;
        memcpy(&item, from + i * from_step, SIZE);
        memcpy(to + i * to_step, &item, SIZE);
    }
}

/* Constant steps let the compiler vectorise the common cases. */
static void NAME(copy_rows)(nd_tile to, nd_tile from) {
    for (int64_t row = 0; row < to.rows; row++, to.data += to.row_stride, from.data += from.row_stride) {
        if (to.col_stride != SIZE)
            NAME(copy_row)(to.data, to.col_stride, from.data, from.col_stride, to.cols);
        else if (from.col_stride == SIZE)
            memmove(to.data, from.data, (size_t)to.cols * SIZE);
        else if (from.col_stride == 0)
            NAME(copy_row)(to.data, SIZE, from.data, 0, to.cols);
        else if (from.col_stride == -SIZE)
            NAME(copy_row)(to.data, SIZE, from.data, -SIZE, to.cols);
        else if (from.col_stride == 2 * SIZE)
            NAME(copy_row)(to.data, SIZE, from.data, 2 * SIZE, to.cols);
        else if (from.col_stride == 3 * SIZE)
            NAME(copy_row)(to.data, SIZE, from.data, 3 * SIZE, to.cols);
        else
            NAME(copy_row)(to.data, SIZE, from.data, from.col_stride, to.cols);
    }
}

#if SIZE < 16
#define SIDE (16 / SIZE)
#define SQUARES (VECTOR_BYTES / 16)

/* Within each 16 bytes, interleaves the items of the first halves of `a` and `b`, and of their second halves. */
INLINE void NAME(interleave)(lines pair[2], lines a, lines b) {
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

/* Interleaving each line with the one half a square further on, log2(SIDE) times, transposes the square. A vector
 * holds the same line of several squares, which land side by side. */
INLINE void NAME(transpose_squares)(char *to, int64_t to_step, const char *from, int64_t from_step, int squares) {
    lines rows[SIDE], mixed[SIDE];
    UNROLLED
    for (int i = 0; i < SIDE; i++) rows[i] = load_lines(from + i * from_step, squares > 1 ? SIDE * from_step : 0);
    UNROLLED
    for (int round = 1; round < SIDE; round *= 2) {
        UNROLLED
        for (int i = 0; i < SIDE / 2; i++) NAME(interleave)(mixed + 2 * i, rows[i], rows[i + SIDE / 2]);
        UNROLLED
        for (int i = 0; i < SIDE; i++) rows[i] = mixed[i];
    }
    UNROLLED
    for (int i = 0; i < SIDE; i++) memcpy(to + i * to_step, &rows[i], 16 * (size_t)squares);
}

/* The last squares each way overlap those before them, which is cheaper than a ragged edge. */
INLINE void NAME(transpose_by)(nd_tile to, nd_tile from, int squares) {
    int64_t width = squares * SIDE, ahead = rows_ahead(from.col_stride, 16);
    for (int64_t next_col = 0; next_col < to.cols; next_col += width) {
        int64_t col = nd_min(next_col, to.cols - width);
        for (int64_t i = col; i < col + width; i++)
            nd_prefetch(from.data, i * from.col_stride + ahead, nd_min(to.rows * SIZE, 1024));
        for (int64_t next_row = 0; next_row < to.rows; next_row += SIDE) {
            int64_t row = nd_min(next_row, to.rows - SIDE);
            NAME(transpose_squares)(to.data + row * to.row_stride + col * SIZE, to.row_stride,
                                    from.data + row * SIZE + col * from.col_stride, from.col_stride, squares);
        }
    }
}

/* False unless `to` is contiguous along its rows, `from` is along its columns, and they hold a square. */
static bool NAME(transpose)(nd_tile to, nd_tile from) {
    if (to.col_stride != SIZE || from.row_stride != SIZE || from.col_stride == 0 || nd_min(to.rows, to.cols) < SIDE)
        return false;
    if (to.cols >= SQUARES * SIDE)
        NAME(transpose_by)(to, from, SQUARES);
    else
        NAME(transpose_by)(to, from, 1);
    return true;
}
#undef SIDE
#undef SQUARES
#endif

static void NAME(copy)(const nd_tile *target, const nd_tile *source) {
    nd_tile to = *target, from = *source;
    if (to.cols == 1 || (to.rows > 1 && nd_abs(to.row_stride) < nd_abs(to.col_stride))) {
        to = nd_transposed(to);
        from = nd_transposed(from);
    }
    if (to.row_stride == to.cols * to.col_stride && from.row_stride == to.cols * from.col_stride) {
        to.cols *= to.rows;
        to.rows = 1;
    }
#if SIZE < 16
    if (NAME(transpose)(to, from)) return;
#endif
    if (to.cols < 8 && to.rows > to.cols)
        NAME(copy_rows)(nd_transposed(to), nd_transposed(from));
    else
        NAME(copy_rows)(to, from);
}

static int64_t NAME(compress)(void *out, const void *x, const uint8_t *mask, int64_t n) {
    char *to = out;
    const char *from = x;
    int64_t i = 0;
#if VECTOR_BYTES == 64 && (SIZE == 4 || SIZE == 8)
    for (; i + 64 / SIZE <= n; i += 64 / SIZE) {
        __m128i flags = _mm_maskz_loadu_epi8((1u << (64 / SIZE)) - 1, mask + i);
        __mmask16 kept = _mm_test_epi8_mask(flags, flags);
        __m512i items = _mm512_loadu_si512(from + i * SIZE);
        _mm512_storeu_si512(to, SIZE == 4 ? _mm512_mask_compress_epi32(items, kept, items)
                                          : _mm512_mask_compress_epi64(items, (__mmask8)kept, items));
        to += __builtin_popcount(kept) * SIZE;
    }
#endif
    for (; i < n; i++) { /* writing every item avoids a branch that a random mask would defeat */
        memcpy(to, from + i * SIZE, SIZE);
        to += mask[i] ? SIZE : 0;
    }
    return (to - (char *)out) / SIZE;
}

#undef SIZE
#undef ITEMS
#undef FIRST_HALVES
#undef SECOND_HALVES
#include "kernels/end.inc"
