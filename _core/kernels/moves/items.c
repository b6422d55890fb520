/* Kernels that move items of SIZE bytes without looking at them. Tiles need no alignment. */
#include "kernels/element.h"
#include "kernels/prefetch.h"

#define SIZE ITEM_BYTES
#define SHORTEST_COPIED_ROW 8 /* for a shorter one, starting the loop is most of the work */

#if VECTOR_BYTES > 16 && SIZE < 16
#include <immintrin.h>
#endif

#if SIZE == 16
typedef struct {
    uint64_t halves[2];
} item;
#else
typedef T item;
#include "transpose.inc"
#endif

INLINE void copy_row(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t n) {
    INDEPENDENT
    for (int64_t i = 0; i < n; i++) {
        item moved;
        memcpy(&moved, from + i * from_step, SIZE);
        memcpy(to + i * to_step, &moved, SIZE);
    }
}

/* Constant steps let the compiler vectorise the common cases. */
static void copy_rows(nd_tile to, nd_tile from) {
    for (int64_t row = 0; row < to.rows; row++, to.data += to.row_stride, from.data += from.row_stride) {
        if (to.col_stride != SIZE)
            copy_row(to.data, to.col_stride, from.data, from.col_stride, to.cols);
        else if (from.col_stride == SIZE)
            memmove(to.data, from.data, (size_t)to.cols * SIZE);
        else if (from.col_stride == 0)
            copy_row(to.data, SIZE, from.data, 0, to.cols);
        else if (from.col_stride == -SIZE)
            copy_row(to.data, SIZE, from.data, -SIZE, to.cols);
        else if (from.col_stride == 2 * SIZE)
            copy_row(to.data, SIZE, from.data, 2 * SIZE, to.cols);
        else if (from.col_stride == 3 * SIZE)
            copy_row(to.data, SIZE, from.data, 3 * SIZE, to.cols);
        else
            copy_row(to.data, SIZE, from.data, from.col_stride, to.cols);
    }
}

static void copy(const nd_tile *target, const nd_tile *source) {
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
    if (transpose(to, from)) return;
#endif
    if (to.cols < SHORTEST_COPIED_ROW && to.rows > to.cols)
        copy_rows(nd_transposed(to), nd_transposed(from));
    else
        copy_rows(to, from);
}

static int64_t compress(void *out, const void *x, const uint8_t *mask, int64_t n) {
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

void install(nd_kernel_table *table) {
    table->copy[nd_size_class(DTYPE)] = copy;
    table->compress[nd_size_class(DTYPE)] = compress;
}
