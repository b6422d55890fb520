#include "product.h"

#include "runtime/blas.h"
#include "elementwise/map.h"
#include "mirror.h"
#include "planner.h"
#include "runtime/split.h"
#include "access/stream.h"

#define CELL_BUDGET (64 * ND_MIB)
#define FINISH_STEP 1024

typedef struct {
    const nd_product *product;
    nd_product_plan plan;
    const nd_reducer *sum; /* adds chunks in higher precision */
    int64_t slots, cell_pitch;
    char *cells;
} product_job;

typedef struct {
    nd_block scratch;
    nd_reader a, b;
    nd_stream out;
    char *partial; /* a tile of the result */
} workspace;

/* One tile of the result, with the rows of a and the columns of b that make it. */
typedef struct {
    nd_tile out, a, b;
    bool on_diagonal;
} piece;

static nd_status open_workspace(workspace *space, const nd_product_plan *plan, bool needs_partial) {
    int64_t item = nd_itemsize(plan->dtype), slice = nd_min(plan->slice, plan->matrices[ND_PRODUCT_A].cols);
    int64_t a_bytes = nd_round_up(plan->tile_rows * slice * item, 64),
            b_bytes = nd_round_up(plan->tile_cols * slice * item, 64);
    ND_TRY(nd_scratch_acquire(&space->scratch,
                              a_bytes + b_bytes + needs_partial * plan->tile_rows * plan->tile_cols * item));
    space->a = nd_reader_open(plan->streams[ND_PRODUCT_A], plan->dtype, space->scratch.data);
    space->b = nd_reader_open(plan->streams[ND_PRODUCT_B], plan->dtype, space->scratch.data + a_bytes);
    space->out = *plan->streams[ND_PRODUCT_OUT];
    space->partial = space->scratch.data + a_bytes + b_bytes;
    return ND_OK;
}

static piece piece_of(const nd_product_plan *plan, int64_t item, int64_t tile) {
    int64_t offsets[ND_MAX_OPERANDS];
    nd_plan_offsets(&plan->batch, item, offsets);
    nd_corner at = nd_tile_corner(plan, tile);
    const nd_tile *whole = plan->matrices;
    piece piece = {nd_subtile(whole[ND_PRODUCT_OUT], at.row, at.col, plan->tile_rows, plan->tile_cols),
                   nd_subtile(whole[ND_PRODUCT_A], at.row, 0, plan->tile_rows, INT64_MAX),
                   nd_columns(whole[ND_PRODUCT_B], at.col, plan->tile_cols), plan->symmetric && at.row == at.col};
    piece.out.data += offsets[ND_PRODUCT_OUT];
    piece.a.data += offsets[ND_PRODUCT_A];
    piece.b.data += offsets[ND_PRODUCT_B];
    return piece;
}

static nd_tile read_rows(const nd_product_plan *plan, nd_reader *reader, nd_tile tile) {
    return nd_read(reader, tile, plan->engine == ND_ENGINE_BLAS && !nd_blas_accepts(tile));
}

static nd_tile read_columns(const nd_product_plan *plan, nd_reader *reader, nd_tile tile) {
    return nd_transposed(read_rows(plan, reader, nd_transposed(tile)));
}

static nd_tile read_as_stored(const nd_product_plan *plan, nd_reader *reader, nd_tile tile) {
    return nd_is_column_major(tile) ? read_columns(plan, reader, tile) : read_rows(plan, reader, tile);
}

static void read_slice(const nd_product_plan *plan, workspace *space, nd_tile a, nd_tile b, nd_block_product *block) {
    switch (plan->engine) {
    case ND_ENGINE_BLAS: block->b = read_as_stored(plan, &space->b, b); break;
    case ND_ENGINE_ROWS: block->b = read_rows(plan, &space->b, b); break;
    case ND_ENGINE_GRAM: block->b = nd_read(&space->b, b, true); break;
    case ND_ENGINE_DOTS: block->b = read_columns(plan, &space->b, b); break;
    }
    if (nd_same_tile(a, nd_transposed(b)))
        block->a = nd_transposed(block->b);
    else
        block->a = plan->engine == ND_ENGINE_DOTS ? read_rows(plan, &space->a, a) : read_as_stored(plan, &space->a, a);
}

static nd_block_product block_for(const product_job *job, nd_tile c, bool accumulate, bool lower) {
    const nd_product *product = job->product;
    return (nd_block_product){.c = c,
                              .alpha = {product->alpha[0], product->alpha[1]},
                              .accumulate = accumulate,
                              .conjugate_a = product->conjugate_a,
                              .lower = lower,
                              .count = 1};
}

static nd_status multiply_chunk(const product_job *job, workspace *space, const piece *piece, int64_t chunk, nd_tile c,
                                bool accumulate) {
    const nd_product_plan *plan = &job->plan;
    nd_block_product block = block_for(job, c, accumulate, piece->on_diagonal);
    int64_t first = chunk * plan->chunk, end = nd_min(first + plan->chunk, piece->a.cols);
    for (int64_t k = first; k < end; k += plan->slice) {
        int64_t depth = nd_min(plan->slice, end - k);
        read_slice(plan, space, nd_columns(piece->a, k, depth), nd_subtile(piece->b, k, 0, depth, c.cols), &block);
        if (plan->engine == ND_ENGINE_BLAS)
            ND_TRY(nd_blas_product(&block));
        else
            plan->kernel(&block);
        block.accumulate = true;
        if (c.rows * c.cols >= 4096) ND_TRY(nd_poll());
    }
    return ND_OK;
}

static nd_tile partial_tile(const product_job *job, const workspace *space, const piece *piece) {
    return nd_dense_tile(space->partial, piece->out.rows, piece->out.cols, job->plan.dtype);
}

static nd_status multiply_piece(const product_job *job, workspace *space, const piece *piece) {
    bool accumulate = job->product->accumulate;
    if (job->plan.in_place) return multiply_chunk(job, space, piece, 0, piece->out, accumulate);
    nd_tile partial = partial_tile(job, space, piece);
    if (accumulate) nd_load(&space->out, partial, piece->out);
    ND_TRY(multiply_chunk(job, space, piece, 0, partial, accumulate));
    nd_store(&space->out, piece->out, partial);
    return ND_OK;
}

/* Small matrices that need no staging go to the kernel in one call. False if these are not such. */
static bool multiply_in_one_call(const product_job *job, workspace *space, const piece *first, int64_t count) {
    const nd_product_plan *plan = &job->plan;
    bool takes_batches = plan->engine == ND_ENGINE_ROWS || plan->engine == ND_ENGINE_DOTS;
    if (!takes_batches || !plan->in_place || first->a.cols > plan->slice) return false;
    if (space->a.stream.storage || space->b.stream.storage) return false;
    if (!nd_batch_is_aligned(plan, ND_PRODUCT_A) || !nd_batch_is_aligned(plan, ND_PRODUCT_B)) return false;
    nd_block_product block = block_for(job, first->out, job->product->accumulate, first->on_diagonal);
    read_slice(plan, space, first->a, first->b, &block);
    if (block.a.data != first->a.data || block.b.data != first->b.data) return false;
    const int64_t *steps = plan->batch.strides[0];
    block.count = count;
    block.a_step = steps[ND_PRODUCT_A];
    block.b_step = steps[ND_PRODUCT_B];
    block.c_step = steps[ND_PRODUCT_OUT];
    plan->kernel(&block);
    return true;
}

static int64_t runs_per_line(const nd_product_plan *plan) {
    return nd_ceil_div(plan->batch.shape[0], plan->items_per_task);
}

/* A task of a product whose summed axis is a single chunk: one tile of a run of matrices. */
static nd_status multiply_run(void *context, int64_t index) {
    const product_job *job = context;
    const nd_product_plan *plan = &job->plan;
    int64_t tile = index % plan->tiles, run = index / plan->tiles, line = plan->batch.shape[0];
    int64_t along = run % runs_per_line(plan) * plan->items_per_task, first = run / runs_per_line(plan) * line + along;
    int64_t count = nd_min(plan->items_per_task, line - along);

    workspace space;
    ND_TRY(open_workspace(&space, plan, !plan->in_place));
    nd_status status = ND_OK;
    piece piece = piece_of(plan, first, tile);
    if (!multiply_in_one_call(job, &space, &piece, count)) {
        for (int64_t item = first; item < first + count && status == ND_OK; item++) {
            piece = piece_of(plan, item, tile);
            status = multiply_piece(job, &space, &piece);
        }
    }
    nd_block_release(&space.scratch);
    return status;
}

static nd_accumulators cell_accumulators(const product_job *job, int64_t cell, int64_t first_accumulator) {
    return (nd_accumulators){job->cells + cell * job->sum->fields * job->cell_pitch +
                                 first_accumulator * job->sum->field_size,
                             job->cell_pitch};
}

static void add_to_cell(const product_job *job, int64_t cell, nd_tile partial) {
    nd_tile flat = nd_dense_tile(partial.data, 1, partial.rows * partial.cols, partial.dtype);
    job->sum->fold(cell_accumulators(job, cell, 0), &flat, 0, 0);
}

static nd_status accumulate_chunk(void *context, int64_t group, int64_t chunk, int64_t cell) {
    const product_job *job = context;
    piece piece = piece_of(&job->plan, group / job->plan.tiles, group % job->plan.tiles);
    workspace space;
    ND_TRY(open_workspace(&space, &job->plan, true));
    nd_tile partial = partial_tile(job, &space, &piece);
    if (chunk < job->slots) job->sum->start(cell_accumulators(job, cell, 0), partial.rows * partial.cols);
    if (chunk == 0 && job->product->accumulate) {
        nd_load(&space.out, partial, piece.out);
        add_to_cell(job, cell, partial);
    }
    nd_status status = multiply_chunk(job, &space, &piece, chunk, partial, false);
    if (status == ND_OK) add_to_cell(job, cell, partial);
    nd_block_release(&space.scratch);
    return status;
}

static nd_status finish_tile(void *context, int64_t group, int64_t first_cell) {
    const product_job *job = context;
    nd_tile out = piece_of(&job->plan, group / job->plan.tiles, group % job->plan.tiles).out;
    for (int64_t slot = 1; slot < job->slots; slot++)
        job->sum->merge(cell_accumulators(job, first_cell, 0), cell_accumulators(job, first_cell + slot, 0),
                        out.rows * out.cols, 0);
    nd_stream stream = *job->plan.streams[ND_PRODUCT_OUT];
    _Alignas(64) char results[FINISH_STEP * 16];
    for (int64_t row = 0; row < out.rows; row++) {
        for (int64_t col = 0; col < out.cols; col += FINISH_STEP) {
            nd_tile to = nd_subtile(out, row, col, 1, FINISH_STEP);
            job->sum->finish(results, cell_accumulators(job, first_cell, row * out.cols + col), to.cols,
                             &(nd_finish){0});
            nd_store(&stream, to, nd_dense_tile(results, 1, to.cols, job->sum->result));
        }
    }
    return ND_OK;
}

static nd_status multiply_in_chunks(product_job *job, int64_t chunks) {
    const nd_product_plan *plan = &job->plan;
    job->sum = nd_kernels->reduce[ND_SUM][plan->dtype];
    job->cell_pitch = nd_round_up(plan->tile_rows * plan->tile_cols * job->sum->field_size, 64);
    int64_t cell_bytes = job->sum->fields * job->cell_pitch, threads = nd_pool_threads();
    /* Small cells are many whatever the threads, which keeps dot products reproducible. */
    int64_t cells = plan->engine == ND_ENGINE_BLAS
                        ? threads * nd_clamp(nd_min(CELL_BUDGET, nd_memory_limit() / 8) / cell_bytes / threads, 1, 16)
                        : nd_clamp(CELL_BUDGET / 8 / cell_bytes, 16, 256);
    nd_split split = {nd_plan_size(&plan->batch) * plan->tiles, chunks, .context = job, .accumulate = accumulate_chunk,
                      .finish = finish_tile};
    split.band = nd_min(split.groups, cells);
    job->slots = split.slots = nd_min(cells / split.band, chunks);

    nd_block block;
    ND_TRY(nd_scratch_acquire(&block, split.band * split.slots * cell_bytes));
    job->cells = block.data;
    nd_status status = nd_split_run(&split);
    nd_block_release(&block);
    return status;
}

nd_status nd_multiply(const nd_product *product) {
    int64_t depth = product->a->shape[product->a->ndim - 1];
    if (nd_size(product->out) == 0 || (depth == 0 && product->accumulate)) return ND_OK;
    if (depth == 0) return nd_copy(product->out, &(nd_array){.data = &(char){0}, .dtype = ND_U8});
    ND_OPEN(a, product->a, ND_READ);
    ND_OPEN(b, product->b, ND_READ);
    ND_OPEN(out, product->out, ND_WRITE);

    product_job job;
    job.product = product;
    const nd_product_plan *plan = &job.plan;
    job.plan.streams[ND_PRODUCT_OUT] = &out;
    job.plan.streams[ND_PRODUCT_A] = &a;
    job.plan.streams[ND_PRODUCT_B] = &b;
    nd_plan_product(&job.plan, product);
    if (depth > plan->chunk) {
        ND_TRY(multiply_in_chunks(&job, nd_ceil_div(depth, plan->chunk)));
    } else {
        int64_t runs = nd_plan_size(&plan->batch) / plan->batch.shape[0] * runs_per_line(plan);
        ND_TRY(nd_parallel(runs * plan->tiles, multiply_run, &job));
    }
    if (!plan->symmetric) return ND_OK;
    return nd_mirror_lower(plan->matrices[ND_PRODUCT_OUT], plan->streams[ND_PRODUCT_OUT], &plan->batch);
}
