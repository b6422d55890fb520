#include "stream.h"

#include <string.h>

#include "holes.h"
#include "residency.h"

#define LARGEST_FOOTPRINT (16 * ND_MIB)

/* The most that touching a tile can make resident, given that one fault can map a huge page. */
static int64_t footprint(nd_tile tile) {
    if (nd_abs(tile.col_stride) > nd_abs(tile.row_stride)) tile = nd_transposed(tile);
    int64_t row = (tile.cols - 1) * nd_min(nd_abs(tile.col_stride), ND_HUGE_PAGE) + nd_itemsize(tile.dtype);
    return (tile.rows - 1) * nd_min(nd_abs(tile.row_stride), row + ND_HUGE_PAGE) + row;
}

bool nd_stream_enter(nd_stream *stream, nd_tile tile) {
    nd_storage *storage = stream->storage;
    if (!nd_on_disk(storage)) return true;
    int64_t bytes = footprint(tile);
    if (bytes > LARGEST_FOOTPRINT) return false;
    nd_span span = nd_tile_span(tile);
    bool jumped = nd_abs((int64_t)((uintptr_t)span.begin - (uintptr_t)stream->last)) > ND_HUGE_PAGE;
    if (span.begin != stream->last) stream->unreported += jumped ? bytes + ND_HUGE_PAGE : bytes;
    stream->last = span.begin;
    if (stream->unreported >= ND_MIB) {
        nd_residency_charge(stream->unreported);
        stream->unreported = 0;
    }
    nd_residency_visit(storage, span);
    return true;
}

bool nd_stream_is_hole(nd_stream *stream, nd_tile tile) {
    /* Zero bits are not the number zero in the exponent-only float8. */
    if (!stream->storage || !stream->storage->may_have_holes || tile.dtype == ND_F8_E8M0) return false;
    nd_span span = nd_tile_span(tile);
    if (span.begin >= stream->hole.begin && span.end <= stream->hole.end) return true;
    if (span.begin >= stream->data.begin && span.begin < stream->data.end) return false;
    stream->hole = (nd_span){span.begin, nd_hole_end(stream->storage, span.begin, span.end)};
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

void nd_load(nd_stream *stream, nd_tile to, nd_tile from) {
    static const double zero[2];
    if (nd_stream_is_hole(stream, from))
        nd_tile_convert(to, (nd_tile){(char *)zero, to.rows, to.cols, 0, 0, from.dtype});
    else if (nd_stream_enter(stream, from))
        nd_tile_convert(to, from);
    else
        in_halves(nd_load, stream, to, from, from);
}

void nd_store(nd_stream *stream, nd_tile to, nd_tile from) {
    if (nd_stream_enter(stream, to))
        nd_tile_convert(to, from);
    else
        in_halves(nd_store, stream, to, from, to);
}

bool nd_read_in_place(nd_reader *reader, nd_tile tile) {
    nd_stream *stream = &reader->stream;
    if (tile.dtype != reader->dtype || !nd_has_plain_rows(tile)) return false;
    /* A large tile can hide holes, and reading those of a file takes pages. */
    if (nd_on_disk(stream->storage) && stream->storage->may_have_holes) return false;
    return !nd_stream_is_hole(stream, tile) && nd_stream_enter(stream, tile);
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

void nd_announce(const nd_array *x) {
    if (!nd_on_disk(x->storage) || nd_size(x) == 0) return;
    nd_span span = nd_span_of(x);
    nd_residency_charge(span.end - span.begin + ND_HUGE_PAGE);
    nd_residency_visit(x->storage, span);
}
