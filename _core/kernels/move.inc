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
typedef T NAME(line) __attribute__((vector_size(16)));

/* Interleaving each line with the one half a square further on, log2(SIDE) times, transposes the square. */
INLINE void NAME(transpose_square)(char *to, int64_t to_step, const char *from, int64_t from_step) {
    NAME(line) lines[SIDE], mixed[SIDE];
    UNROLLED
    for (int i = 0; i < SIDE; i++) memcpy(&lines[i], from + i * from_step, 16);
    UNROLLED
    for (int round = 1; round < SIDE; round *= 2) {
        UNROLLED
        for (int i = 0; i < SIDE / 2; i++) {
            mixed[2 * i] = SHUFFLE(lines[i], lines[i + SIDE / 2], FIRST_HALVES);
            mixed[2 * i + 1] = SHUFFLE(lines[i], lines[i + SIDE / 2], SECOND_HALVES);
        }
        UNROLLED
        for (int i = 0; i < SIDE; i++) lines[i] = mixed[i];
    }
    UNROLLED
    for (int i = 0; i < SIDE; i++) memcpy(to + i * to_step, &lines[i], 16);
}

/* `to` is contiguous along its rows and `from` along its columns. */
static void NAME(transpose)(nd_tile to, nd_tile from) {
    int64_t rows = to.rows / SIDE * SIDE, cols = to.cols / SIDE * SIDE;
    int64_t ahead = rows_ahead(from.col_stride, 16);
    for (int64_t col = 0; col < cols; col += SIDE) {
        UNROLLED
        for (int i = 0; i < SIDE; i++)
            nd_prefetch(from.data, (col + i) * from.col_stride + ahead, nd_min(to.rows * SIZE, 1024));
        for (int64_t row = 0; row < rows; row += SIDE)
            NAME(transpose_square)(to.data + row * to.row_stride + col * SIZE, to.row_stride,
                                   from.data + row * SIZE + col * from.col_stride, from.col_stride);
    }
    if (rows < to.rows) NAME(copy_rows)(nd_subtile(to, rows, 0, SIDE, cols), nd_subtile(from, rows, 0, SIDE, cols));
    if (cols < to.cols)
        NAME(copy_rows)(nd_transposed(nd_columns(to, cols, SIDE)), nd_transposed(nd_columns(from, cols, SIDE)));
}
#undef SIDE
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
    if (to.col_stride == SIZE && from.row_stride == SIZE && from.col_stride != 0 && to.rows > 1) {
        NAME(transpose)(to, from);
        return;
    }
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
#undef FIRST_HALVES
#undef SECOND_HALVES
#include "end.inc"
