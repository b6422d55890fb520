#include "mirror.h"

#define SMALLEST_HALVED 16 /* a smaller square is done a row at a time */
#define BAND_COLS 256      /* of what is transposed at once: one cache line from each of so many rows */

/* Transposing writes a little to each of many rows, which would evict each other if they lie a power of two apart. So
 * it is done in a buffer, from which rows leave in long runs. A file does better with the whole tile at once. */
void nd_store_transposed(nd_stream *stream, nd_tile to, nd_tile from) {
    if (stream->storage) {
        nd_store(stream, to, nd_transposed(from));
        return;
    }
    _Alignas(64) char buffer[BAND_COLS * 64];
    int64_t rows = 64 / nd_itemsize(from.dtype), cols = BAND_COLS;
    for (int64_t col = 0; col < to.cols; col += cols) {
        for (int64_t row = 0; row < to.rows; row += rows) {
            nd_tile target = nd_subtile(to, row, col, rows, cols);
            nd_tile band = nd_dense_tile(buffer, target.rows, target.cols, from.dtype);
            nd_tile_convert(band, nd_subtile(nd_transposed(from), row, col, rows, cols));
            nd_tile_convert(target, band);
        }
    }
}

void nd_mirror_lower(nd_tile square) {
    int64_t n = square.rows, half = n / 2, rest = n - half;
    if (n < SMALLEST_HALVED) {
        for (int64_t i = 0; i + 1 < n; i++)
            nd_tile_convert(nd_subtile(square, i, i + 1, 1, n), nd_transposed(nd_subtile(square, i + 1, i, n, 1)));
        return;
    }
    nd_tile_convert(nd_subtile(square, 0, half, half, rest), nd_transposed(nd_subtile(square, half, 0, rest, half)));
    nd_mirror_lower(nd_subtile(square, 0, 0, half, half));
    nd_mirror_lower(nd_subtile(square, half, half, rest, rest));
}
