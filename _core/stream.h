/* Reading and writing tiles. Every operation goes through here, which is how each of them comes to skip holes
 * and to release the pages of a file behind it. A stream belongs to one task. */
#pragma once

#include "storage.h"
#include "tile.h"

typedef struct {
    nd_storage *storage; /* NULL when it is plain memory */
    nd_span hole, data;  /* what has been learnt of it */
    char *last;          /* where the previous tile began */
    int64_t unreported;  /* bytes touched since residency.c was last told */
} nd_stream;

static inline nd_stream nd_stream_open(nd_storage *storage) {
    return (nd_stream){.storage = nd_is_streamed(storage) ? storage : NULL};
}

/* Announces that `tile` is about to be touched in place. False, with nothing announced, if it is spread over
 * too much of a file to be resident at once; nd_load and nd_store then take it in pieces. */
bool nd_stream_enter(nd_stream *stream, nd_tile tile);

bool nd_stream_is_hole(nd_stream *stream, nd_tile tile);

/* nd_tile_convert from, or to, a tile of the stream. */
void nd_load(nd_stream *stream, nd_tile to, nd_tile from);
void nd_store(nd_stream *stream, nd_tile to, nd_tile from);

/* Presents an operand's tiles as kernels want them. */
typedef struct {
    nd_stream stream;
    nd_dtype dtype;
    char *buffer;   /* room for the largest tile, in `dtype` */
    nd_tile staged; /* the tile that the buffer holds, so that a broadcast operand is expanded only once */
    int64_t zeros;  /* how much of the buffer is known to be zero */
} nd_reader;

static inline nd_reader nd_reader_open(nd_storage *storage, nd_dtype dtype, void *buffer) {
    return (nd_reader){.stream = nd_stream_open(storage), .dtype = dtype, .buffer = buffer};
}

/* Whether a kernel may use the rows of `tile`, of any size, where they lie. If so, they have been announced. */
bool nd_read_in_place(nd_reader *reader, nd_tile tile);

nd_tile nd_read_slowly(nd_reader *reader, nd_tile tile, bool usable);

/* `tile` in the reader's dtype with plain rows, or wholly dense: in place if it can be, else in the buffer. */
static inline nd_tile nd_read(nd_reader *reader, nd_tile tile, bool dense) {
    bool usable = tile.dtype == reader->dtype && (dense ? nd_is_dense(tile) : nd_has_plain_rows(tile));
    return usable && !reader->stream.storage ? tile : nd_read_slowly(reader, tile, usable);
}

/* nd_stream_enter for a whole array that is about to be touched by other means. */
void nd_announce(const nd_array *x);
