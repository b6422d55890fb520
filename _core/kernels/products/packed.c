/* The packed engine's kernels: a block of sums that fills the registers, and the packing that feeds it.
 *
 * Each sum is one chain of multiply-adds, wherever its block lies, so the bits do not depend on the tiles.
 *
 * A complex product is a real one of twice the width and depth (Van Zee's 1m method): a's real part meets a row of b,
 * and its imaginary part meets i times that row. An integer is a pair of int16 that are neighbours in the summed axis.
 */
#include "kernels/accumulate.h"

#if VECTOR_BYTES > 16

enum {
    ROWS = VECTOR_BYTES == 64 ? 8 : 4,
    WIDTH = VECTOR_BYTES / ITEM_BYTES, /* the elements across a strip */
    LEFT_WIDTH = WIDTH < ROWS ? ROWS : WIDTH,
    TERMS_UNROLLED = 4 / PARTS,
    LAST_TERMS = 96 / PARTS,  /* c is asked for so long before it is needed, which covers a trip to memory */
    ROWS_PACKED_TOGETHER = 8, /* so that each strip is written in whole cache lines */
};

/* The same value, which the compiler will now keep in a register rather than derive anew. */
INLINE int64_t held(int64_t value) {
    __asm__("" : "+r"(value));
    return value;
}

INLINE const char *advanced(const char *pointer, int64_t bytes) {
    pointer += bytes;
    __asm__("" : "+r"(pointer));
    return pointer;
}

INLINE void ask_for(nd_upcoming *next) {
    for (int64_t i = 0; i < next->pace; i++) {
        nd_prefetch_to_l2((const char *)next->row, next->offset, 1);
        if ((next->offset += 64) < next->row_bytes) continue;
        next->row += (uintptr_t)next->row_stride;
        next->offset = 0;
        if (--next->rows_left == 0) next->pace = 0;
    }
}

INLINE void store_sums(const nd_band *band, char *c, V sums[ROWS][ND_BLOCK_VECTORS], int vectors, int64_t lanes) {
    const int64_t rows = band->rows, stride = band->c_stride, last = lanes - (vectors - 1) * LANES;
    const V alpha = splat((T)band->alpha);
    const bool accumulate = band->accumulate;
    UNROLLED
    for (int r = 0; r < ROWS; r++) {
        if (r == rows) break;
        UNROLLED
        for (int v = 0; v < vectors; v++) {
            char *to = c + r * stride + v * VECTOR_BYTES;
            bool whole = v < vectors - 1 || last >= LANES;
            V result = IS_FLOAT ? sums[r][v] * alpha : sums[r][v];
            if (accumulate) result += whole ? load(to) : load_part(to, last);
            if (whole)
                memcpy(to, &result, sizeof result);
            else
                store_part(to, result, last);
        }
    }
}

/* Where a block has got to in its operands. Each pointer into `a` serves four rows. */
typedef struct {
    const char *a[ROWS / 4], *b;
    int64_t a_step, b_step, row_at[4], strip_at[ND_BLOCK_VECTORS];
} cursor;

INLINE void add_term(V sums[ROWS][ND_BLOCK_VECTORS], cursor *at, int vectors) {
    UNROLLED
    for (int part = 0; part < PARTS; part++) {
        V row[ND_BLOCK_VECTORS];
        UNROLLED
        for (int v = 0; v < vectors; v++) row[v] = load(at->b + at->strip_at[v]);
        UNROLLED
        for (int r = 0; r < ROWS; r++) {
            V factor = splat(((const T *)(at->a[r / 4] + at->row_at[r % 4]))[part]);
            UNROLLED
            for (int v = 0; v < vectors; v++) sums[r][v] = add_products(factor, row[v], sums[r][v]);
        }
        at->b = advanced(at->b, at->b_step);
    }
    UNROLLED
    for (int i = 0; i < ROWS / 4; i++) at->a[i] = advanced(at->a[i], at->a_step);
}

INLINE void multiply_block(nd_band *band, int64_t first_vector, int vectors) {
    int64_t row = band->a.row_stride, strip = band->b.strip_stride;
    cursor at = {.b = band->b.data + first_vector * strip,
                 band->a.col_stride,
                 band->b.row_stride,
                 {0, row, held(2 * row), held(3 * row)},
                 {0, strip, held(2 * strip)}};
    char *c = band->c + first_vector * VECTOR_BYTES;
    V sums[ROWS][ND_BLOCK_VECTORS];
    UNROLLED
    for (int r = 0; r < ROWS; r++) {
        if (r % 4 == 0) at.a[r / 4] = band->a.data + r * row;
        sums[r][0] = sums[r][1] = sums[r][2] = (V){0};
    }
    /* The terms are added in stretches, between which memory is asked for. */
    int64_t left = band->depth;
    bool c_asked = !band->accumulate;
    while (left >= TERMS_UNROLLED) {
        int64_t count = left & -TERMS_UNROLLED;
        if (left > LAST_TERMS) {
            count = (left - LAST_TERMS + TERMS_UNROLLED - 1) & -TERMS_UNROLLED;
        } else if (!c_asked) {
            c_asked = true;
            UNROLLED
            for (int r = 0; r < ROWS; r++) nd_prefetch(c, r * band->c_stride + 63, vectors * VECTOR_BYTES);
        }
        if (band->upcoming[0].pace | band->upcoming[1].pace) {
            ask_for(&band->upcoming[0]);
            ask_for(&band->upcoming[1]);
            count = nd_min(count, ND_TURN_TERMS);
        }
        left -= count;
        for (count = held(count); count > 0; count -= TERMS_UNROLLED) {
            UNROLLED
            for (int k = 0; k < TERMS_UNROLLED; k++) add_term(sums, &at, vectors);
        }
    }
    for (; left > 0; left--) add_term(sums, &at, vectors);
    store_sums(band, c, sums, vectors, band->cols * PARTS - first_vector * LANES);
}

/* Functions of their own, so that each has all the registers. */
__attribute__((noinline)) static void multiply_three(nd_band *band, int64_t at) { multiply_block(band, at, 3); }
__attribute__((noinline)) static void multiply_two(nd_band *band, int64_t at) { multiply_block(band, at, 2); }
__attribute__((noinline)) static void multiply_one(nd_band *band, int64_t at) { multiply_block(band, at, 1); }

/* A single vector has too few sums to hide the latency of an addition, so four are cut as two and two. */
static void multiply(nd_band *band) {
    bool has_room = IS_FLOAT || VECTOR_BYTES == 64; /* integer products need a register on their way to the sum */
    int64_t at = 0, vectors = (band->cols + WIDTH - 1) / WIDTH;
    for (; has_room && (vectors - at == 3 || vectors - at > 4); at += 3) multiply_three(band, at);
    for (; vectors - at >= 2; at += 2) multiply_two(band, at);
    if (at < vectors) multiply_one(band, at);
}

/* Cuts `from` into strips of `width` elements, whose rows lie `step` apart. */
INLINE void pack(char *to, int64_t stride, nd_tile from, int width, int64_t step) {
    const int64_t bytes = width * ITEM_BYTES, whole = nd_has_plain_rows(from) ? from.cols / width : 0;
    for (int64_t first = 0; whole > 0 && first < from.rows; first += ROWS_PACKED_TOGETHER) {
        int64_t end = nd_min(first + ROWS_PACKED_TOGETHER, from.rows);
        for (int64_t strip = 0; strip < whole; strip++) {
            for (int64_t row = first; row < end; row++) {
                UNROLLED
                for (int64_t at = 0; at < bytes; at += VECTOR_BYTES) {
                    V piece = load(from.data + row * from.row_stride + strip * bytes + at);
                    memcpy(to + strip * stride + row * step + at, &piece, sizeof piece);
                }
            }
        }
    }
    for (int64_t strip = whole; strip * width < from.cols; strip++) {
        nd_tile source = nd_columns(from, strip * width, width);
        nd_tile target = {to + strip * stride, source.rows, source.cols, step, ITEM_BYTES, from.dtype};
        if (bytes == VECTOR_BYTES && nd_has_plain_rows(source)) {
            for (int64_t row = 0; row < source.rows; row++) {
                V piece = load_part(source.data + row * source.row_stride, source.cols * PARTS);
                memcpy(target.data + row * step, &piece, sizeof piece);
            }
            continue;
        }
        if (source.cols < width) memset(target.data, 0, (size_t)(source.rows * step));
        nd_kernels->copy[nd_size_class(DTYPE)](&target, &source);
    }
}

static void pack_left(char *to, int64_t stride, const nd_tile *a) {
    pack(to, stride, nd_transposed(*a), LEFT_WIDTH, LEFT_WIDTH * ITEM_BYTES);
}

static void pack_right(char *to, int64_t stride, const nd_tile *b, bool conjugate_a) {
    pack(to, stride, *b, WIDTH, PARTS * VECTOR_BYTES);
#if PARTS == 2
    V conjugating = {0}, turning = {0};
    for (int lane = 0; lane < LANES; lane++) {
        conjugating[lane] = lane % 2 && b->conjugated ? -1 : 1;
        turning[lane] = lane % 2 == conjugate_a ? -1 : 1;
    }
    for (int64_t strip = 0; strip * WIDTH < b->cols; strip++) {
        V *rows = (V *)(to + strip * stride);
        for (int64_t row = 0; row < b->rows; row++) {
            V values = rows[2 * row] *= conjugating;
            rows[2 * row + 1] = swap_components(values) * turning;
        }
    }
#endif
}

static const nd_packed_kernels kernels = {ROWS, LEFT_WIDTH, pack_left, pack_right, multiply};

void install(nd_kernel_table *table) { table->packed[DTYPE] = &kernels; }

#else

void install(nd_kernel_table *table) {}

#endif
