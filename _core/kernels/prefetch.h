/* How far ahead of themselves the kernels that walk a tile ask for memory. */
#pragma once

#include "unit.h"

/* The offset from a row to the one to prefetch, which is at least `rows` further on. */
INLINE int64_t rows_ahead(int64_t stride, int64_t rows) {
    int64_t length = nd_abs(stride) | 1;
    return length * rows >= ND_PREFETCH_DISTANCE
               ? rows * stride
               : stride * (ND_PREFETCH_DISTANCE >> (63 - __builtin_clzll((uint64_t)length)));
}

/* The stretch of a row that is worked on between prefetches: a few cache lines, and few enough vectors for their
 * accumulators to stay in registers. */
#define STRIP_BYTES 256

/* How much of one stream is read before the next has its turn. */
#define TURN_BYTES 1024

/* The offset from a place in a stream of plain rows to the place two turns later. */
INLINE int64_t turns_ahead(nd_tile x, int64_t item) {
    int64_t bytes = x.cols * item, distance = 2 * TURN_BYTES;
    return bytes >= distance ? distance : x.row_stride * nd_ceil_div(distance, bytes);
}
