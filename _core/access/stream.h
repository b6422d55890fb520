/* Reading and writing tiles. An array's bytes are reached only through a stream, which is how every operation comes
 * to check its files, reserve its disk, skip holes, release the pages behind it and read computed arrays.
 *
 * An operation opens a stream for each operand, and each of its tasks works with a copy. */
#pragma once

#include "storage/storage.h"
#include "convert.h"

typedef enum {
    ND_READ,
    ND_WRITE,       /* every element; its disk is reserved at once */
    ND_LOOK_UP,     /* read at random: see lookup.h */
    ND_WRITE_PARTS, /* by nd_store_part */
    ND_SCATTER,     /* written at random, each item after nd_stream_reserve */
} nd_access;

/* All zeros is a stream of plain memory. */
typedef struct {
    nd_storage *storage; /* NULL unless it is on disk */
    int fd;              /* or -1 */
    bool writing;
    bool sparse;        /* the file may have holes */
    bool kept;          /* all of it may be resident, so lookups need not be announced */
    nd_span hole, data; /* what has been learnt of it */
} nd_stream;

nd_status nd_stream_open_storage(nd_stream *stream, const nd_array *x, nd_access access);

/* A file that has shrunk or a disk that is full is an error here, and not a SIGBUS later. */
static inline nd_status nd_stream_open(nd_stream *stream, const nd_array *x, nd_access access) {
    *stream = (nd_stream){0};
    bool plain = !x->storage || (x->storage->kind == ND_POOLED && !(access == ND_WRITE && x->storage->block.lazy));
    return plain ? ND_OK : nd_stream_open_storage(stream, x, access);
}

void nd_stream_end_writing(nd_stream *stream);

/* Only a stream that writes needs closing. */
static inline void nd_stream_close(nd_stream *stream) {
    if (stream->writing) nd_stream_end_writing(stream);
}

/* Declares and opens a stream, which closes at the end of the block. Like ND_TRY, it returns a failure. */
#define ND_OPEN(stream, x, access)                                                                                     \
    __attribute__((cleanup(nd_stream_close))) nd_stream stream;                                                        \
    ND_TRY(nd_stream_open(&stream, x, access))

/* Lookups are about to touch most of the file. */
void nd_stream_expect_pass(const nd_stream *stream);

nd_status nd_stream_reserve(const nd_stream *stream, nd_span span);

/* Announces that `tile` is about to be touched in place. False, with nothing announced, if it is spread over
 * too much of a file to be resident at once, or is computed; nd_load and nd_store still take it. */
bool nd_stream_enter(nd_stream *stream, nd_tile tile);

/* Announces a tile of any size. */
void nd_stream_announce(const nd_stream *stream, nd_tile tile);

bool nd_stream_is_hole(nd_stream *stream, nd_tile tile);

/* Copies bytes of the stream by a system call, which is cheaper than a fault for a piece that has no neighbours, and
 * maps nothing. False if that cannot be done; the mapping still serves. */
bool nd_stream_fetch(const nd_stream *stream, void *to, const char *from, int64_t bytes);
bool nd_stream_put(const nd_stream *stream, char *to, const void *from, int64_t bytes);

/* nd_tile_convert from, or to, a tile of the stream. If computing a tile fails, so does the task: see nd_fail_task. */
void nd_load(nd_stream *stream, nd_tile to, nd_tile from);
void nd_store(nd_stream *stream, nd_tile to, nd_tile from);

/* nd_load for a computed array. `past_cache` allows the kernels' write_through, and the caller then calls `fence`. */
void nd_compute(const nd_stream *stream, nd_tile to, nd_tile from, bool past_cache);

/* Replaces `tile` by a dense copy of it in `dtype`. The caller releases `scratch`, even after a failure. */
nd_status nd_load_dense(nd_stream *stream, nd_tile *tile, nd_dtype dtype, nd_block *scratch);

/* nd_store with its own reserving, for ND_WRITE_PARTS. `from` is dense and of the same dtype. */
nd_status nd_store_part(nd_stream *stream, nd_tile to, nd_tile from);

/* Presents an operand's tiles as kernels want them. */
typedef struct {
    nd_stream stream;
    nd_dtype dtype;
    char *buffer;   /* room for the largest tile, in `dtype` */
    nd_tile staged; /* the tile that the buffer holds, so that a broadcast operand is expanded only once */
    int64_t zeros;  /* how much of the buffer is known to be zero */
} nd_reader;

static inline nd_reader nd_reader_open(const nd_stream *stream, nd_dtype dtype, void *buffer) {
    return (nd_reader){.stream = *stream, .dtype = dtype, .buffer = buffer};
}

/* Whether a kernel may use the rows of `tile`, of any size, where they lie. If so, they have been announced. */
bool nd_read_in_place(nd_reader *reader, nd_tile tile);

nd_tile nd_read_slowly(nd_reader *reader, nd_tile tile, bool usable);

/* `tile` in the reader's dtype with plain rows, or wholly dense: in place if it can be, else in the buffer. */
static inline nd_tile nd_read(nd_reader *reader, nd_tile tile, bool dense) {
    bool usable = tile.dtype == reader->dtype && (dense ? nd_is_dense(tile) : nd_has_plain_rows(tile));
    return usable && !reader->stream.storage ? tile : nd_read_slowly(reader, tile, usable);
}

/* Does what a stream would for a whole array that is about to be touched by other means. */
nd_status nd_touch(const nd_array *x, nd_access access);

/* The same for an array that another library will hold, and may touch at any time. */
nd_status nd_export(const nd_array *x);
