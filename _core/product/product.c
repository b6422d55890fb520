#include "product.h"

#include "elementwise/map.h"
#include "runtime/split.h"
#include "engine.h"
#include "mirror.h"
#include "planner.h"

#define CELL_BYTES (64 * ND_MIB) /* for the running totals that exist at once, */
#define CELLS_SHARE_OF_LIMIT 8   /* or this share of the memory limit */
#define MOST_CELLS 256
#define SMALLEST_POLLED_TILE 4096 /* elements; a chunk of a smaller one is over in a millisecond */

/* One tile of the result, with the rows of a and the columns of b that make it. */
typedef struct {
    nd_tile out, a, b;
    nd_tile opposite; /* where its mirror image goes */
    bool on_diagonal;
} piece;

static piece piece_of(const nd_product_plan *plan, int64_t item, int64_t tile) {
    int64_t offsets[ND_MAX_OPERANDS];
    nd_plan_offsets(&plan->batch, item, offsets);
    nd_corner at = nd_tile_corner(plan, tile);
    piece piece = {nd_subtile(plan->out, at.row, at.col, plan->tile_rows, plan->tile_cols),
                   nd_subtile(plan->a, at.row, 0, plan->tile_rows, INT64_MAX),
                   nd_columns(plan->b, at.col, plan->tile_cols),
                   .on_diagonal = plan->part != ND_WHOLE && at.row == at.col};
    piece.out.data += offsets[ND_PRODUCT_OUT];
    piece.a.data += offsets[ND_PRODUCT_A];
    piece.b.data += offsets[ND_PRODUCT_B];
    if (plan->mirrored) {
        piece.opposite = nd_subtile(plan->out, at.col, at.row, plan->tile_cols, plan->tile_rows);
        piece.opposite.data += offsets[ND_PRODUCT_OUT];
    }
    return piece;
}

/* Writes a finished tile, and its mirror image, while it is still in the cache. */
static void deliver(const nd_product_plan *plan, const piece *piece, nd_tile values) {
    nd_stream stream = *plan->streams[ND_PRODUCT_OUT];
    if (plan->mirrored && piece->on_diagonal) nd_mirror_lower(values);
    if (values.data != piece->out.data) nd_store(&stream, piece->out, values);
    if (plan->mirrored && !piece->on_diagonal) nd_store_transposed(&stream, piece->opposite, values);
}

typedef struct {
    nd_block block;
    nd_workspace workspace;
    char *partial; /* a tile of the result */
} task_memory;

static nd_status acquire_memory(task_memory *memory, const nd_product_plan *plan, bool needs_partial) {
    int64_t depth = nd_min(plan->slice, plan->a.cols + 1); /* an engine may pad it to be even */
    int64_t a_bytes = nd_round_up(plan->tile_rows * depth * nd_itemsize(plan->a_dtype), 64);
    int64_t b_bytes = nd_round_up(plan->tile_cols * depth * nd_itemsize(plan->b_dtype), 64);
    int64_t partial_bytes = needs_partial * plan->tile_rows * plan->tile_cols * nd_itemsize(plan->dtype);
    ND_TRY(nd_scratch_acquire(&memory->block, plan->engine_bytes + a_bytes + b_bytes + partial_bytes));
    char *buffers = memory->block.data + plan->engine_bytes;
    memory->workspace.a = nd_reader_open(plan->streams[ND_PRODUCT_A], plan->a_dtype, buffers);
    memory->workspace.b = nd_reader_open(plan->streams[ND_PRODUCT_B], plan->b_dtype, buffers + a_bytes);
    memory->workspace.scratch = memory->block.data;
    memory->partial = buffers + a_bytes + b_bytes;
    return ND_OK;
}

static nd_tile partial_tile(const nd_product_plan *plan, const task_memory *memory, const piece *piece) {
    return nd_dense_tile(memory->partial, piece->out.rows, piece->out.cols, plan->dtype);
}

static nd_block_product block_for(const nd_product_plan *plan, const piece *piece, nd_tile c, bool accumulate) {
    return (nd_block_product){
        .a = piece->a,
        .b = piece->b,
        .c = c,
        .alpha = {plan->alpha[0], plan->alpha[1]},
        .accumulate = accumulate,
        .part = piece->on_diagonal ? plan->part : ND_WHOLE,
        .count = 1,
        .prefetch_to_l2 = plan->prefetch_to_l2,
    };
}

static nd_status multiply_chunk(const nd_product_plan *plan, nd_workspace *space, nd_block_product whole,
                                int64_t chunk) {
    nd_tile a = nd_columns(whole.a, chunk * plan->chunk, plan->chunk);
    nd_tile b = nd_subtile(whole.b, chunk * plan->chunk, 0, plan->chunk, whole.b.cols);
    for (int64_t k = 0; k < a.cols; k += plan->slice) {
        int64_t next = nd_min(k + plan->slice, a.cols);
        whole.a = nd_columns(a, k, plan->slice);
        whole.b = nd_subtile(b, k, 0, plan->slice, b.cols);
        space->next_b = nd_subtile(b, next, 0, plan->slice, b.cols);
        ND_TRY(plan->engine->multiply(&whole, space));
        whole.accumulate = true;
        if (a.rows * b.cols >= SMALLEST_POLLED_TILE) ND_TRY(nd_poll());
    }
    return ND_OK;
}

static void load_result(const nd_product_plan *plan, nd_tile to, const piece *piece) {
    nd_stream stream = *plan->streams[ND_PRODUCT_OUT];
    nd_load(&stream, to, piece->out);
}

static nd_status multiply_piece(const nd_product_plan *plan, task_memory *memory, piece piece) {
    nd_tile c = plan->in_place ? piece.out : partial_tile(plan, memory, &piece);
    if (plan->accumulate && !plan->in_place) load_result(plan, c, &piece);
    ND_TRY(multiply_chunk(plan, &memory->workspace, block_for(plan, &piece, c, plan->accumulate), 0));
    deliver(plan, &piece, c);
    return ND_OK;
}

static nd_status multiply_in_one_call(const nd_product_plan *plan, piece first, int64_t count) {
    nd_block_product block = block_for(plan, &first, first.out, plan->accumulate);
    const int64_t *steps = plan->batch.strides[0];
    block.count = count;
    block.a_step = steps[ND_PRODUCT_A];
    block.b_step = steps[ND_PRODUCT_B];
    block.c_step = steps[ND_PRODUCT_OUT];
    plan->batch_kernel(&block);
    return ND_OK;
}

static int64_t runs_per_line(const nd_product_plan *plan) {
    return nd_ceil_div(plan->batch.shape[0], plan->items_per_task);
}

/* A task of a product whose summed axis is a single chunk: one tile of a run of matrices. */
static nd_status multiply_run(void *context, int64_t index) {
    const nd_product_plan *plan = context;
    int64_t tile = index % plan->tiles, run = index / plan->tiles, line = plan->batch.shape[0];
    int64_t along = run % runs_per_line(plan) * plan->items_per_task, first = run / runs_per_line(plan) * line + along;
    int64_t count = nd_min(plan->items_per_task, line - along);
    if (plan->batch_kernel) return multiply_in_one_call(plan, piece_of(plan, first, tile), count);

    task_memory memory;
    ND_TRY(acquire_memory(&memory, plan, !plan->in_place));
    nd_status status = ND_OK;
    for (int64_t item = first; item < first + count && status == ND_OK; item++)
        status = multiply_piece(plan, &memory, piece_of(plan, item, tile));
    nd_block_release(&memory.block);
    return status;
}

/* The running totals of a product that has several chunks. A cell is one slot of one tile. */
typedef struct {
    const nd_product_plan *plan;
    const nd_reducer *sum; /* adds in higher precision */
    int64_t pitch;
    char *cells;
} totals;

static nd_accumulators cell_at(const totals *t, int64_t cell) {
    return (nd_accumulators){t->cells + cell * t->sum->fields * t->pitch, t->pitch};
}

static void add_to_cell(const totals *t, int64_t cell, nd_tile partial) {
    nd_tile flat = nd_dense_tile(partial.data, 1, partial.rows * partial.cols, partial.dtype);
    t->sum->fold(cell_at(t, cell), &flat, 0, 0);
}

static nd_status accumulate_chunk(void *context, int64_t group, int64_t chunk, int64_t cell) {
    const totals *t = context;
    const nd_product_plan *plan = t->plan;
    piece piece = piece_of(plan, group / plan->tiles, group % plan->tiles);
    task_memory memory;
    ND_TRY(acquire_memory(&memory, plan, true));
    nd_tile partial = partial_tile(plan, &memory, &piece);
    if (chunk < plan->slots) t->sum->start(cell_at(t, cell), partial.rows * partial.cols);
    if (chunk == 0 && plan->accumulate) {
        load_result(plan, partial, &piece);
        add_to_cell(t, cell, partial);
    }
    nd_status status = multiply_chunk(plan, &memory.workspace, block_for(plan, &piece, partial, false), chunk);
    if (status == ND_OK) add_to_cell(t, cell, partial);
    nd_block_release(&memory.block);
    return status;
}

static nd_status finish_tile(void *context, int64_t group, int64_t first_cell) {
    const totals *t = context;
    const nd_product_plan *plan = t->plan;
    piece piece = piece_of(plan, group / plan->tiles, group % plan->tiles);
    int64_t size = piece.out.rows * piece.out.cols;
    for (int64_t slot = 1; slot < plan->slots; slot++)
        t->sum->merge(cell_at(t, first_cell), cell_at(t, first_cell + slot), size, 0);
    nd_block results;
    ND_TRY(nd_scratch_acquire(&results, size * nd_itemsize(t->sum->result)));
    t->sum->finish(results.data, cell_at(t, first_cell), size, &(nd_finish){0});
    deliver(plan, &piece, nd_dense_tile(results.data, piece.out.rows, piece.out.cols, t->sum->result));
    nd_block_release(&results);
    return ND_OK;
}

static nd_status multiply_in_chunks(const nd_product_plan *plan) {
    totals t = {plan, nd_kernels->reduce[ND_SUM][plan->dtype]};
    t.pitch = nd_round_up(plan->tile_rows * plan->tile_cols * t.sum->field_size, 64);
    int64_t cell_bytes = t.sum->fields * t.pitch, threads = plan->threads;
    int64_t room = nd_min(nd_min(CELL_BYTES, nd_memory_limit() / CELLS_SHARE_OF_LIMIT) / cell_bytes, MOST_CELLS);
    nd_split split = {nd_plan_size(&plan->batch) * plan->tiles,
                      nd_ceil_div(plan->a.cols, plan->chunk),
                      .slots = plan->slots,
                      .context = &t,
                      .accumulate = accumulate_chunk,
                      .finish = finish_tile};
    split.band = nd_min(split.groups, nd_ceil_div(nd_max(room / threads, 1) * threads, plan->slots));

    nd_block block;
    ND_TRY(nd_scratch_acquire(&block, split.band * split.slots * cell_bytes));
    t.cells = block.data;
    nd_status status = nd_split_run(&split);
    nd_block_release(&block);
    return status;
}

static nd_status plan_and_run(nd_product_plan *plan) {
    nd_plan_product(plan);
    if (plan->a.cols > plan->chunk) return multiply_in_chunks(plan);
    int64_t tasks = nd_plan_size(&plan->batch) / plan->batch.shape[0] * runs_per_line(plan) * plan->tiles;
    return nd_parallel_waves(tasks, plan->alone ? 1 : tasks, multiply_run, plan);
}

nd_status nd_multiply(const nd_product *product) {
    int64_t depth = product->a->shape[product->a->ndim - 1];
    if (nd_size(product->out) == 0 || (depth == 0 && product->accumulate)) return ND_OK;
    if (depth == 0) return nd_copy(product->out, &(nd_array){.data = &(char){0}, .dtype = ND_U8});
    ND_OPEN(a, product->a, ND_READ);
    ND_OPEN(b, product->b, ND_READ);
    ND_OPEN(out, product->out, ND_WRITE);
    nd_product_plan plan;
    nd_state_product(&plan, product, (const nd_stream *[]){&out, &a, &b});
    return plan_and_run(&plan);
}

nd_status nd_multiply_alone(const nd_product *product, const nd_stream *const streams[3]) {
    nd_product_plan plan;
    nd_state_product(&plan, product, streams);
    plan.threads = 1;
    plan.alone = true;
    return plan_and_run(&plan);
}

nd_status nd_multiply_tiles(const nd_block_product *product, const nd_stream *const streams[3], int threads) {
    if (product->c.rows == 0 || product->c.cols == 0 || product->a.cols == 0) return ND_OK;
    nd_product_plan plan;
    nd_state_tiles(&plan, product, streams, threads);
    return plan_and_run(&plan);
}
