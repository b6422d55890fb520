#include "convert.h"

#include "kernels/kernels.h"

#define STEP 1024            /* elements converted at a time, so that every stage stays in the L1 cache */
#define SHORTEST_CAST_ROW 32 /* shorter rows are gathered first, to give the cast one long loop */
#define BLOCK_ROWS 32        /* of a block that is gathered, which makes it square */

static void cast(void *to, nd_dtype to_dtype, const void *from, nd_dtype from_dtype, int64_t n) {
    nd_map_fn *direct = nd_kernels->cast[to_dtype][from_dtype];
    if (direct) {
        direct(to, &from, n, NULL);
        return;
    }
    /* Small floats convert only to float32, and from float32 or float64. Neither detour rounds twice. */
    nd_dtype between = nd_is_small_float(from_dtype) ? ND_F32 : ND_F64;
    double buffer[STEP];
    for (int64_t at = 0; at < n; at += STEP) {
        int64_t count = nd_min(STEP, n - at);
        cast(buffer, between, (const char *)from + at * nd_itemsize(from_dtype), from_dtype, count);
        cast((char *)to + at * nd_itemsize(to_dtype), to_dtype, buffer, between, count);
    }
}

static void copy(nd_tile to, nd_tile from) { nd_kernels->copy[nd_size_class(to.dtype)](&to, &from); }

/* Kept apart, so that converting a scalar needs little stack. */
__attribute__((noinline)) static void convert_through_buffers(nd_tile to, nd_tile from) {
    _Alignas(64) char source_buffer[STEP * 16], target_buffer[STEP * 16];
    nd_tile source = from, target = to;
    if (!nd_is_dense(from)) copy(source = nd_dense_tile(source_buffer, from.rows, from.cols, from.dtype), from);
    if (!nd_is_dense(to)) target = nd_dense_tile(target_buffer, to.rows, to.cols, to.dtype);
    cast(target.data, to.dtype, source.data, from.dtype, to.rows * to.cols);
    if (target.data != to.data) copy(to, target);
}

void nd_tile_convert(nd_tile to, nd_tile from) {
    if (to.dtype == from.dtype) {
        copy(to, from);
    } else if (nd_is_dense(to) && nd_is_dense(from)) {
        cast(to.data, to.dtype, from.data, from.dtype, to.rows * to.cols);
    } else if (to.cols >= SHORTEST_CAST_ROW && nd_has_plain_rows(to) && nd_has_plain_rows(from)) {
        for (int64_t row = 0; row < to.rows; row++)
            cast(to.data + row * to.row_stride, to.dtype, from.data + row * from.row_stride, from.dtype, to.cols);
    } else {
        int64_t cols = nd_min(to.cols, STEP / nd_min(to.rows, BLOCK_ROWS)), rows = STEP / cols;
        for (int64_t row = 0; row < to.rows; row += rows)
            for (int64_t col = 0; col < to.cols; col += cols)
                convert_through_buffers(nd_subtile(to, row, col, rows, cols), nd_subtile(from, row, col, rows, cols));
    }
}
