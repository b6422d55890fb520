#include "stream.h"

#include <string.h>

#include "runtime/pool.h"
#include "storage/residency.h"

#define LARGEST_FOOTPRINT (16 * ND_MIB)
#define LONELY_ROW_GAP (64 * ND_KIB) /* the reach of a fault on small pages */

/* The most that touching a tile can make resident, given that one fault can map a huge page. */
static int64_t footprint(nd_tile tile) {
    if (nd_abs(tile.col_stride) > nd_abs(tile.row_stride)) tile = nd_transposed(tile);
    int64_t row = (tile.cols - 1) * nd_min(nd_abs(tile.col_stride), ND_HUGE_PAGE) + nd_itemsize(tile.dtype);
    return (tile.rows - 1) * nd_min(nd_abs(tile.row_stride), row + ND_HUGE_PAGE) + row;
}

bool nd_stream_enter(nd_stream *stream, nd_tile tile) {
    if (!stream->storage) return true;
    if (nd_is_computed(stream->storage)) return false;
    int64_t bytes = footprint(tile);
    if (bytes > LARGEST_FOOTPRINT) return false;
    nd_residency_announce(stream->storage, nd_tile_span(tile), bytes);
    return true;
}

void nd_stream_announce(const nd_stream *stream, nd_tile tile) {
    if (stream->storage) nd_residency_announce(stream->storage, nd_tile_span(tile), footprint(tile));
}

/* Whether system calls see the same bytes as the mapping does. */
static bool can_ask_file(const nd_stream *stream) {
    return stream->storage && stream->fd >= 0 && stream->storage->file.coherent && !nd_is_private(stream->storage);
}

bool nd_stream_fetch(const nd_stream *stream, void *to, const char *from, int64_t bytes) {
    return can_ask_file(stream) &&
           nd_file_read(stream->fd, to, bytes, nd_file_position(stream->storage, from)) == ND_OK;
}

bool nd_stream_put(const nd_stream *stream, char *to, const void *from, int64_t bytes) {
    return can_ask_file(stream) &&
           nd_file_write(stream->fd, from, bytes, nd_file_position(stream->storage, to)) == ND_OK;
}

static bool can_skip_holes(const nd_stream *stream) { return stream->sparse && can_ask_file(stream); }

/* The end of the hole that starts at `begin`, or `begin` itself if it holds data. */
static char *hole_end(const nd_stream *stream, char *begin) {
    const nd_storage *storage = stream->storage;
    int64_t position = nd_file_position(storage, begin);
    return begin + nd_min(nd_file_next_data(stream->fd, position) - position, storage->data + storage->size - begin);
}

bool nd_stream_is_hole(nd_stream *stream, nd_tile tile) {
    /* Zero bits are not the number zero in the exponent-only float8. */
    if (!can_skip_holes(stream) || tile.dtype == ND_F8_E8M0) return false;
    nd_span span = nd_tile_span(tile);
    if (span.begin >= stream->hole.begin && span.end <= stream->hole.end) return true;
    if (span.begin >= stream->data.begin && span.begin < stream->data.end) return false;
    stream->hole = (nd_span){span.begin, hole_end(stream, span.begin)};
    bool is_hole = span.end <= stream->hole.end;
    /* The longer a stretch of data has been, the further it is taken to go on without asking. */
    int64_t so_far = stream->data.end - stream->data.begin;
    stream->data =
        (nd_span){span.begin, span.begin + (is_hole ? 0 : nd_min(4 * so_far + (span.end - span.begin), ND_HUGE_PAGE))};
    return is_hole;
}

typedef void transfer_fn(nd_stream *stream, nd_tile to, nd_tile from);

static void in_halves(transfer_fn *transfer, nd_stream *stream, nd_tile to, nd_tile from, nd_tile streamed) {
    if (streamed.cols == 1 || (streamed.rows > 1 && nd_abs(streamed.row_stride) >= nd_abs(streamed.col_stride))) {
        int64_t half = to.rows / 2;
        transfer(stream, nd_subtile(to, 0, 0, half, to.cols), nd_subtile(from, 0, 0, half, to.cols));
        transfer(stream, nd_subtile(to, half, 0, to.rows, to.cols), nd_subtile(from, half, 0, to.rows, to.cols));
    } else {
        int64_t half = to.cols / 2;
        transfer(stream, nd_subtile(to, 0, 0, to.rows, half), nd_subtile(from, 0, 0, to.rows, half));
        transfer(stream, nd_subtile(to, 0, half, to.rows, to.cols), nd_subtile(from, 0, half, to.rows, to.cols));
    }
}

/* Moves rows that lie far apart by a system call each, if it can. */
static bool move_lonely_rows(const nd_stream *stream, nd_tile streamed, nd_tile other, bool store) {
    int64_t item = nd_itemsize(streamed.dtype);
    if (streamed.cols > 1 && streamed.col_stride != item)
        streamed = nd_transposed(streamed), other = nd_transposed(other);
    int64_t bytes = streamed.cols * item;
    bool contiguous = streamed.cols == 1 || (streamed.col_stride == item && other.col_stride == item);
    if (!contiguous || streamed.dtype != other.dtype || nd_abs(streamed.row_stride) - bytes < LONELY_ROW_GAP)
        return false;
    for (int64_t row = 0; row < streamed.rows; row++) {
        char *in_file = streamed.data + row * streamed.row_stride, *in_memory = other.data + row * other.row_stride;
        if (!(store ? nd_stream_put(stream, in_file, in_memory, bytes)
                    : nd_stream_fetch(stream, in_memory, in_file, bytes)))
            return false;
    }
    return true;
}

void nd_compute(const nd_stream *stream, nd_tile to, nd_tile from, bool past_cache) {
    if (!nd_task_has_failed()) nd_fail_task(stream->storage->computation.load(stream->storage, to, from, past_cache));
}

void nd_load(nd_stream *stream, nd_tile to, nd_tile from) {
    static const double zero[2];
    if (nd_is_computed(stream->storage))
        nd_compute(stream, to, from, false);
    else if (nd_stream_is_hole(stream, from))
        nd_tile_convert(to, (nd_tile){(char *)zero, to.rows, to.cols, 0, 0, from.dtype});
    else if (nd_stream_enter(stream, from))
        nd_tile_convert(to, from);
    else if (stream->sparse || !move_lonely_rows(stream, from, to, false))
        in_halves(nd_load, stream, to, from, from);
}

void nd_store(nd_stream *stream, nd_tile to, nd_tile from) {
    if (nd_stream_enter(stream, to))
        nd_tile_convert(to, from);
    else if (!move_lonely_rows(stream, to, from, true))
        in_halves(nd_store, stream, to, from, to);
}

nd_status nd_load_dense(nd_stream *stream, nd_tile *tile, nd_dtype dtype, nd_block *scratch) {
    ND_TRY(nd_scratch_acquire(scratch, tile->rows * tile->cols * nd_itemsize(dtype)));
    nd_tile from = *tile;
    nd_load(stream, *tile = nd_dense_tile(scratch->data, from.rows, from.cols, dtype), from);
    return nd_task_has_failed() ? nd_poll() : ND_OK;
}

/* A system call needs no reservation, since it can report a full disk. */
nd_status nd_store_part(nd_stream *stream, nd_tile to, nd_tile from) {
    int64_t bytes = to.rows * to.cols * nd_itemsize(to.dtype);
    if (nd_is_dense(to) && can_ask_file(stream)) {
        ND_TRY(nd_file_check_room(stream->fd, bytes, stream->storage->file.name));
        if (nd_stream_put(stream, to.data, from.data, bytes)) return ND_OK;
    }
    ND_TRY(nd_stream_reserve(stream, nd_tile_span(to)));
    nd_store(stream, to, from);
    return ND_OK;
}

bool nd_read_in_place(nd_reader *reader, nd_tile tile) {
    nd_stream *stream = &reader->stream;
    if (tile.dtype != reader->dtype || !nd_has_plain_rows(tile)) return false;
    /* A large tile can hide holes, and reading those of a file takes pages. */
    return !can_skip_holes(stream) && nd_stream_enter(stream, tile);
}

nd_tile nd_read_slowly(nd_reader *reader, nd_tile tile, bool usable) {
    nd_tile buffer = nd_dense_tile(reader->buffer, tile.rows, tile.cols, reader->dtype);
    if (reader->dtype != ND_F8_E8M0 && nd_stream_is_hole(&reader->stream, tile)) {
        int64_t bytes = tile.rows * buffer.row_stride;
        if (reader->zeros < bytes) memset(reader->buffer, 0, (size_t)(reader->zeros = bytes));
        reader->staged.data = NULL;
    } else if (usable && nd_stream_enter(&reader->stream, tile)) {
        return tile;
    } else if (!nd_same_tile(reader->staged, tile)) {
        nd_load(&reader->stream, buffer, tile);
        reader->staged = tile;
        reader->zeros = 0;
    }
    return buffer;
}
