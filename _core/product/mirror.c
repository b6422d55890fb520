#include "mirror.h"

#include "access/convert.h"

#define SMALLEST_HALVED 16 /* a smaller square is done a row at a time */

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
