#include "source.h"

#include <fenv.h>

#include "runtime/pool.h"

/* No process has memory here. Sources take their addresses in turn, so that two are never mistaken for one. */
#define FIRST_ADDRESS ((uint64_t)1 << 62)
#define ADDRESSES ((uint64_t)1 << 61)
#define LARGEST_SOURCE ((int64_t)1 << 58)

/* A tile, counted in elements from the source's first. */
typedef struct {
    int64_t first, down, across;
    bool past_cache;
} places;

static void to_index(const nd_source *source, int64_t place, int64_t *index) {
    for (int axis = source->ndim - 1; axis >= 0; axis--) {
        int64_t outer = place < source->shape[axis] ? 0 : place / source->shape[axis];
        index[axis] = place - outer * source->shape[axis];
        place = outer;
    }
}

/* How many places, `step` apart and at most `most`, are passed before an index crosses a multiple of its `bounds`. */
static int64_t reach(const nd_source *source, const int64_t *bounds, int64_t first, int64_t step, int64_t most) {
    if (most == 1) return 1;
    int64_t index[ND_MAX_RANK], steps[ND_MAX_RANK];
    to_index(source, first, index);
    to_index(source, step, steps);
    for (int axis = 0; axis < source->ndim; axis++) {
        if (steps[axis] == 0) continue;
        int64_t left = nd_min(bounds[axis] - index[axis] % bounds[axis], source->shape[axis] - index[axis]);
        most = nd_min(most, nd_ceil_div(left, steps[axis]));
    }
    return most;
}

/* The first row is known to stay within the bounds. */
static int64_t rows_in_reach(const nd_source *source, const int64_t *bounds, places at, int64_t rows, int64_t cols) {
    return reach(source, bounds, at.first + (cols - 1) * at.across, at.down, rows);
}

__attribute__((noinline)) static nd_status fill(nd_source *source, nd_tile to, places at) {
    nd_patch patch;
    patch.ndim = source->ndim;
    patch.past_cache = at.past_cache;
    to_index(source, at.first, patch.corner);
    to_index(source, to.rows > 1 ? at.down : 0, patch.down);
    to_index(source, to.cols > 1 ? at.across : 0, patch.across);
    return source->fill(source, &patch, to);
}

static nd_status cover(nd_source *source, nd_tile to, places at);

/* A row that runs through many of the source's lines is folded back into them. */
static nd_status cover_row(nd_source *source, nd_tile to, places at) {
    for (int64_t done = 0; done < to.cols;) {
        int64_t cols = reach(source, source->shape, at.first, at.across, to.cols - done);
        at.down = cols * at.across;
        int64_t rows = rows_in_reach(source, source->shape, at, (to.cols - done) / cols, cols);
        ND_TRY(cover(source, nd_dense_tile(nd_element(to, 0, done), rows, cols, to.dtype), at));
        done += rows * cols;
        at.first += rows * at.down;
    }
    return ND_OK;
}

static bool crosses_many_lines(const nd_source *source, nd_tile to, places at) {
    int64_t line = reach(source, source->shape, at.first, at.across, to.cols);
    return line < to.cols && to.rows <= to.cols / line;
}

static nd_status cover(nd_source *source, nd_tile to, places at) {
    while (to.rows > 0) {
        int64_t rows = 1, cols = reach(source, source->cell, at.first, at.across, to.cols);
        if (cols == to.cols) {
            rows = rows_in_reach(source, source->cell, at, to.rows, cols);
            ND_TRY(fill(source, nd_subtile(to, 0, 0, rows, cols), at));
        } else if (crosses_many_lines(source, to, at)) {
            ND_TRY(cover_row(source, to, at));
        } else {
            ND_TRY(cover(source, nd_columns(to, 0, cols), at));
            to = nd_columns(to, cols, to.cols);
            at.first += cols * at.across;
            continue;
        }
        to = nd_subtile(to, rows, 0, to.rows, to.cols);
        at.first += rows * at.down;
    }
    return ND_OK;
}

static nd_tile upside_down(nd_tile t) {
    t.data = nd_element(t, t.rows - 1, 0);
    t.row_stride = -t.row_stride;
    return t;
}

/* Turns both tiles so that `from` runs forwards, and its rows along the source's lines. */
static void orient(nd_tile *to, nd_tile *from) {
    for (int turn = 0; turn < 2; turn++) {
        if (from->row_stride < 0) *to = upside_down(*to), *from = upside_down(*from);
        *to = nd_transposed(*to), *from = nd_transposed(*from);
    }
    if (from->cols == 1 || nd_is_column_major(*from)) *to = nd_transposed(*to), *from = nd_transposed(*from);
}

/* `from` may see the elements as another dtype, or see only their real or imaginary parts. */
static nd_status load_any(nd_source *source, nd_tile to, nd_tile from, bool past_cache) {
    orient(&to, &from);
    int size_class = nd_size_class(source->dtype);
    int64_t offset = from.data - source->storage.data;
    places at = {offset >> size_class, from.row_stride >> size_class, from.col_stride >> size_class};
    if (to.dtype == source->dtype && from.dtype == source->dtype && nd_has_plain_rows(to)) {
        at.past_cache = past_cache;
        return cover(source, to, at);
    }

    nd_block scratch;
    ND_TRY(nd_scratch_acquire(&scratch, to.rows * to.cols << size_class));
    nd_tile values = nd_dense_tile(scratch.data, to.rows, to.cols, source->dtype);
    nd_status status = cover(source, values, at);
    values.data += offset - (at.first << size_class);
    values.dtype = from.dtype;
    if (status == ND_OK) nd_tile_convert(to, values);
    nd_block_release(&scratch);
    return status;
}

/* A reduction watches these flags for its own overflows, so making its input must neither set nor clear them. */
static nd_status load(nd_storage *storage, nd_tile to, nd_tile from, bool past_cache) {
    enum { WATCHED = FE_OVERFLOW | FE_UNDERFLOW };
    fexcept_t saved;
    fegetexceptflag(&saved, WATCHED);
    int raised = fetestexcept(WATCHED);
    nd_status status = load_any((nd_source *)storage, to, from, past_cache);
    if (fetestexcept(WATCHED) != raised) fesetexceptflag(&saved, WATCHED);
    return status;
}

static nd_status open_operands(nd_storage *storage) {
    nd_source *source = (nd_source *)storage;
    for (int64_t i = 0; i < source->operand_count; i++)
        ND_TRY(nd_stream_open(&source->streams[i], &source->operands[i], ND_READ));
    return ND_OK;
}

nd_status nd_source_init(nd_source *source, nd_array *whole, nd_fill_fn *fill) {
    static _Atomic uint64_t taken;
    int64_t bytes = nd_size(whole) * nd_itemsize(whole->dtype);
    if (bytes > LARGEST_SOURCE)
        return nd_fail(ND_VALUE_ERROR, "a lazy array of %s is past the %s that can be streamed; take a slice of it",
                       nd_format_size(bytes).text, nd_format_size(LARGEST_SOURCE).text);
    nd_storage *storage = &source->storage;
    storage->kind = ND_COMPUTED;
    storage->data = (char *)(FIRST_ADDRESS + atomic_fetch_add(&taken, (uint64_t)nd_round_up(bytes, 64)) % ADDRESSES);
    storage->size = bytes;
    storage->computation.open = open_operands;
    storage->computation.load = load;

    source->fill = fill;
    source->dtype = whole->dtype;
    source->ndim = whole->ndim;
    for (int axis = 0; axis < whole->ndim; axis++) source->shape[axis] = source->cell[axis] = whole->shape[axis];
    whole->data = storage->data;
    whole->storage = storage;
    nd_set_c_strides(whole);
    return ND_OK;
}

nd_tile nd_patch_tile(const nd_patch *patch, nd_tile to, const nd_array *x, const int64_t *strides) {
    nd_tile tile = {x->data, to.rows, to.cols, 0, 0, x->dtype};
    for (int axis = 0; axis < patch->ndim; axis++) {
        tile.data += patch->corner[axis] * strides[axis];
        tile.row_stride += patch->down[axis] * strides[axis];
        tile.col_stride += patch->across[axis] * strides[axis];
    }
    return tile;
}
