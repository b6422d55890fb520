#include "tall.h"

#include <string.h>

#include "access/stream.h"
#include "geometry/plan.h"
#include "kernels/linalg/fold.h"
#include "runtime/pool.h"
#include "storage/memory.h"
#include "arena.h"

#define READ_ELEMENTS (32 * 1024) /* enough to hide the cost of a read, and few enough to stay in the L2 cache */
#define SMALL_WORKSPACE (4 * ND_MIB)

enum { TRIANGLES, A, B, Q, OPERANDS };

typedef struct {
    const nd_fold_kernels *kernels;
    nd_dtype dtype;
    nd_tile matrices[OPERANDS]; /* the first of the stack; all zero where left out */
    nd_stream streams[OPERANDS];
    nd_plan stack;
    int64_t chunk_rows, chunks, height; /* of a triangle */
    int64_t width;                      /* of a strip */
    int64_t read_rows, workspace_bytes;
} level;

typedef struct {
    nd_fold fold;
    nd_fold_columns others;
    nd_reader a, b;
    double *row;
} workspace;

static int64_t block_bytes(void) { return ND_FOLD_ROWS * nd_kernels->vector_bytes; }

static int64_t note_bytes(const level *l) {
    return nd_round_up(l->matrices[A].cols, l->width) * l->kernels->note_bytes;
}

static nd_fold_columns carve_columns(nd_arena *arena, const level *l, int64_t count, int64_t blocks) {
    int64_t strips = nd_ceil_div(count, l->width), top_rows = nd_round_up(l->matrices[A].cols, l->width) + 1;
    nd_fold_columns c = {count, .row_stride = nd_staggered(strips * nd_kernels->vector_bytes),
                         .strip_stride = nd_staggered(blocks * block_bytes())};
    c.scales = nd_carve(arena, 1 + top_rows, c.row_stride);
    if (c.scales) c.top = (char *)memset(c.scales, 0, (size_t)((1 + top_rows) * c.row_stride)) + c.row_stride;
    c.block = nd_carve(arena, strips, c.strip_stride);
    return c;
}

/* Q is made from the reflectors of all the blocks. R needs only those of one at a time. */
static workspace lay_out(nd_arena *arena, const level *l) {
    int64_t n = l->matrices[A].cols, k = l->matrices[B].cols, item = nd_itemsize(l->dtype);
    int64_t kept = l->matrices[Q].data ? nd_ceil_div(l->chunk_rows, ND_FOLD_ROWS) : 1;
    workspace w = {{carve_columns(arena, l, n, kept)}};
    w.fold.notes = nd_carve(arena, kept, note_bytes(l));
    w.others = carve_columns(arena, l, k, 1);
    w.a = nd_reader_open(&l->streams[A], l->dtype, nd_carve(arena, l->read_rows * n, item));
    w.b = nd_reader_open(&l->streams[B], l->dtype, nd_carve(arena, l->read_rows * k, item));
    w.row = nd_carve(arena, n + k, 2 * sizeof(double));
    return w;
}

static nd_fold fold_at(const level *l, const workspace *w, int64_t row) {
    nd_fold fold = w->fold;
    int64_t block = l->matrices[Q].data ? row / ND_FOLD_ROWS : 0;
    fold.pivots.block += block * block_bytes();
    fold.notes += block * note_bytes(l);
    fold.earlier_rows = row;
    return fold;
}

/* Has the block that follows by one read asked for, if it lies in one run or in a run for each column. */
static void look_ahead(nd_fold *fold, const level *l, nd_tile a) {
    int64_t row = fold->earlier_rows + l->read_rows, bytes = ND_FOLD_ROWS * nd_itemsize(a.dtype);
    bool by_columns = a.row_stride == nd_itemsize(a.dtype);
    if (row >= a.rows || nd_is_computed(l->streams[A].storage) || !(by_columns || nd_is_dense(a))) return;
    fold->upcoming = nd_element(a, row, 0);
    fold->upcoming_step = by_columns ? a.col_stride : bytes;
    fold->upcoming_bytes = bytes;
}

static nd_status fold_block(const level *l, const nd_fold *fold, const nd_fold_columns *others, nd_tile a, nd_tile b) {
    int64_t step = ND_FOLD_STRIPS * l->width;
    for (int64_t first = 0; first < a.cols; first += step) {
        l->kernels->load(&fold->pivots, first, a, nd_min(first + step, a.cols));
        l->kernels->factor(fold, first);
        ND_TRY(nd_poll());
    }
    for (int64_t first = 0; first < b.cols; first += step) {
        l->kernels->load(others, first, b, l->height);
        l->kernels->carry(fold, others, first);
        ND_TRY(nd_poll());
    }
    return ND_OK;
}

static nd_tile some_rows(nd_tile x, int64_t first, int64_t count) { return nd_subtile(x, first, 0, count, x.cols); }

static nd_status fold_chunk(const level *l, workspace *w, nd_tile a, nd_tile b) {
    for (int64_t start = 0; start < a.rows; start += l->read_rows) {
        nd_tile rows = nd_read(&w->a, some_rows(a, start, l->read_rows), false), sides = {0};
        if (b.data) sides = nd_read(&w->b, some_rows(b, start, l->read_rows), false);
        ND_TRY(nd_poll());
        for (int64_t row = 0; row < rows.rows; row += ND_FOLD_ROWS) {
            nd_fold fold = fold_at(l, w, start + row);
            look_ahead(&fold, l, a);
            ND_TRY(fold_block(l, &fold, &w->others, some_rows(rows, row, ND_FOLD_ROWS),
                              b.data ? some_rows(sides, row, ND_FOLD_ROWS) : sides));
        }
    }
    return ND_OK;
}

static void store_triangle(const level *l, const workspace *w, nd_tile triangle) {
    nd_stream stream = l->streams[TRIANGLES];
    nd_tile row = nd_dense_tile(w->row, 1, triangle.cols, nd_is_complex(l->dtype) ? ND_C128 : ND_F64);
    for (int64_t i = 0; i < triangle.rows; i++) {
        l->kernels->unscale(w->row, &w->fold.pivots, i);
        l->kernels->unscale((double *)nd_element(row, 0, w->fold.pivots.count), &w->others, i);
        nd_store(&stream, some_rows(triangle, i, 1), row);
    }
}

static nd_status store_q(const level *l, const workspace *w, nd_tile q) {
    const nd_fold_columns *c = &w->fold.pivots;
    int64_t item = nd_itemsize(l->dtype), step = ND_FOLD_STRIPS * l->width;
    memset(c->top, 0, (size_t)(q.cols * c->row_stride));
    nd_set_diagonal_to_one((nd_tile){c->top, q.cols, q.cols, c->row_stride, item, l->dtype});
    for (int64_t row = (q.rows - 1) / ND_FOLD_ROWS * ND_FOLD_ROWS; row >= 0; row -= ND_FOLD_ROWS) {
        nd_fold fold = fold_at(l, w, row);
        for (int64_t first = (q.cols - 1) / step * step; first >= 0; first -= step) {
            l->kernels->unfold(&fold, first);
            ND_TRY(nd_poll());
        }
    }
    nd_stream stream = l->streams[Q];
    for (int64_t first = 0; first < q.cols; first += l->width) {
        nd_tile to = nd_columns(q, first, l->width);
        char *strip = c->block + first / l->width * c->strip_stride;
        nd_store(&stream, to, (nd_tile){strip, to.rows, to.cols, nd_kernels->vector_bytes, item, l->dtype});
    }
    return ND_OK;
}

static nd_status run_chunk(void *context, int64_t task) {
    const level *l = context;
    int64_t offsets[ND_MAX_OPERANDS];
    nd_plan_offsets(&l->stack, task / l->chunks, offsets);
    nd_tile parts[OPERANDS] = {0};
    for (int i = 0; i < OPERANDS; i++) {
        int64_t rows = i == TRIANGLES ? l->height : l->chunk_rows;
        if (!l->matrices[i].data) continue;
        parts[i] = some_rows(l->matrices[i], task % l->chunks * rows, rows);
        parts[i].data += offsets[i];
    }
    nd_block memory;
    ND_TRY(nd_scratch_acquire(&memory, l->workspace_bytes));
    workspace w = lay_out(&(nd_arena){memory.data}, l);
    nd_status status = fold_chunk(l, &w, parts[A], parts[B]);
    if (status == ND_OK) store_triangle(l, &w, parts[TRIANGLES]);
    if (status == ND_OK && parts[Q].data) status = store_q(l, &w, parts[Q]);
    nd_block_release(&memory);
    return status;
}

static nd_status run_level(level *l, const nd_array *const arrays[OPERANDS]) {
    nd_array stacks[OPERANDS];
    for (int i = 0; i < OPERANDS; i++) {
        stacks[i] = *arrays[arrays[i] ? i : A];
        stacks[i].ndim -= 2;
        if (!arrays[i]) continue;
        l->matrices[i] = nd_first_matrix(arrays[i]);
        ND_TRY(nd_stream_open(&l->streams[i], arrays[i], i == A || i == B ? ND_READ : ND_WRITE));
    }
    nd_plan_broadcast(&l->stack, (const nd_array *[]){stacks, stacks + 1, stacks + 2, stacks + 3}, OPERANDS);
    nd_tile a = l->matrices[A];
    l->chunk_rows = nd_min(l->chunk_rows, a.rows);
    l->chunks = nd_ceil_div(a.rows, l->chunk_rows);
    l->height = l->matrices[TRIANGLES].rows / l->chunks;
    l->read_rows = nd_max(READ_ELEMENTS / l->matrices[TRIANGLES].cols / ND_FOLD_ROWS, 1) * ND_FOLD_ROWS;
    nd_arena arena = {0};
    lay_out(&arena, l);
    l->workspace_bytes = arena.used;

    int64_t tasks = nd_plan_size(&l->stack) * l->chunks, fitting = nd_memory_room() / l->workspace_bytes;
    bool all_fit = l->workspace_bytes <= SMALL_WORKSPACE || fitting >= nd_pool_threads();
    return nd_parallel_waves(tasks, all_fit ? tasks : nd_max(fitting, 1), run_chunk, l);
}

nd_status nd_triangularize(const nd_tall_request *r) {
    level l = {nd_kernels->fold[r->dtype], r->dtype, .chunk_rows = r->chunk_rows,
               .width = nd_kernels->vector_bytes / nd_itemsize(r->dtype)};
    nd_status status = run_level(&l, (const nd_array *[]){r->triangles, r->a, r->b, r->q});
    for (int i = 0; i < OPERANDS; i++) nd_stream_close(&l.streams[i]);
    return status;
}
