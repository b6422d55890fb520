/* Kernels that move items of SIZE bytes without looking at them. Tiles need no alignment. */
#include "kernels/element.h"
#include "kernels/prefetch.h"

#define SIZE ITEM_BYTES
#define SHORTEST_COPIED_ROW 8       /* for a shorter one, starting the loop is most of the work */
#define LONGEST_SHORT_ROW_BYTES 128 /* a longer one repays a call of memmove */

#if VECTOR_BYTES > 16
#include <immintrin.h>
#endif

#if SIZE == 16
typedef struct {
    uint64_t halves[2];
} item;
#else
typedef T item;
#endif

#include "transpose.inc"

INLINE void copy_row(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t n) {
    INDEPENDENT
    for (int64_t i = 0; i < n; i++) {
        item moved;
        memcpy(&moved, from + i * from_step, SIZE);
        memcpy(to + i * to_step, &moved, SIZE);
    }
}

/* The last piece of each overlaps the one before it. */
static void copy_short_rows(nd_tile to, nd_tile from) {
    const int64_t piece = 16, last = to.cols * SIZE - piece, ahead = rows_ahead(from.row_stride, 1);
    for (int64_t row = 0; row < to.rows; row++, to.data += to.row_stride, from.data += from.row_stride) {
        nd_prefetch(from.data, ahead, to.cols * SIZE);
        for (int64_t at = 0; at < last; at += piece) memmove(to.data + at, from.data + at, (size_t)piece);
        memmove(to.data + last, from.data + last, (size_t)piece);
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
    if (transpose(to, from)) return;
    int64_t plain_bytes = to.col_stride == SIZE && from.col_stride == SIZE ? to.cols * SIZE : 0;
    if (plain_bytes >= 16 && plain_bytes <= LONGEST_SHORT_ROW_BYTES)
        copy_short_rows(to, from);
    else if (to.cols < SHORTEST_COPIED_ROW && to.rows > to.cols)
        copy_rows(nd_transposed(to), nd_transposed(from));
    else
        copy_rows(to, from);
}

static uint8_t set_bits[256][8]; /* the positions of those in each byte */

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
#elif VECTOR_BYTES == 32 && (SIZE == 4 || SIZE == 8)
    for (; i + 8 <= n; i += 8) {
        __m128i flags = _mm_loadl_epi64((const void *)(mask + i));
        if (SIZE == 8) flags = _mm_unpacklo_epi8(flags, flags); /* an item is two words */
        unsigned words = ~(unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(flags, _mm_setzero_si128()));
        for (int half = 0; half < SIZE / 4; half++, words >>= 8) {
            __m256i order = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)set_bits[words & 255]));
            __m256i items = _mm256_loadu_si256((const void *)(from + i * SIZE + half * 32));
            _mm256_storeu_si256((void *)to, _mm256_permutevar8x32_epi32(items, order));
            to += __builtin_popcount(words & 255) * 4;
        }
    }
#endif
    for (; i < n; i++) { /* writing every item avoids a branch that a random mask would defeat */
        memcpy(to, from + i * SIZE, SIZE);
        to += mask[i] ? SIZE : 0;
    }
    return (to - (char *)out) / SIZE;
}

void install(nd_kernel_table *table) {
    for (int byte = 0; byte < 256 && VECTOR_BYTES == 32 && (SIZE == 4 || SIZE == 8); byte++)
        for (int rest = byte, found = 0; rest; rest &= rest - 1)
            set_bits[byte][found++] = (uint8_t)__builtin_ctz((unsigned)rest);
    table->copy[nd_size_class(DTYPE)] = copy;
    table->compress[nd_size_class(DTYPE)] = compress;
}
