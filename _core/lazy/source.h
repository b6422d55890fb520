/* A source of tiles: an array whose elements are made as they are read.
 *
 * It has a range of addresses at which nothing is mapped, laid out densely in C order, so views and planners treat it
 * as they do any array. When a stream loads one of its tiles, the addresses are turned back into indices, and the
 * source is asked to fill the rectangles that they make. */
#pragma once

#include "access/stream.h"

/* Element (row, col) has the index corner + row * down + col * across. No step is negative. */
typedef struct {
    int ndim;
    int64_t corner[ND_MAX_RANK], down[ND_MAX_RANK], across[ND_MAX_RANK];
    bool past_cache; /* as for nd_compute */
} nd_patch;

typedef struct nd_source nd_source;

/* `to` has plain rows and the source's dtype. It is called by many threads at once. */
typedef nd_status nd_fill_fn(nd_source *source, const nd_patch *patch, nd_tile to);

struct nd_source {
    nd_storage storage;
    nd_fill_fn *fill;
    nd_dtype dtype;
    int ndim;
    int64_t shape[ND_MAX_RANK];
    int64_t cell[ND_MAX_RANK]; /* no patch crosses a multiple of it */

    /* What it reads. The owner keeps both alive, and the streams are opened with the source's own. */
    int64_t operand_count;
    const nd_array *operands;
    nd_stream *streams;
};

/* Completes `whole`, which has a dtype and a shape that is not empty, as the array of a zeroed source. */
nd_status nd_source_init(nd_source *source, nd_array *whole, nd_fill_fn *fill);

/* Where a patch of the shape of `to` lies in an array that has the source's axes, with these strides. */
nd_tile nd_patch_tile(const nd_patch *patch, nd_tile to, const nd_array *x, const int64_t *strides);
