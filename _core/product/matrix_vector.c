/* The engine for a matrix and a vector, either way round. It restates the product as a matrix times a column. */
#include "engine.h"

enum {
    SHORTEST_LINE = 256, /* bytes of a row or column as stored. Shorter ones are better taken in blocks */
    FEWEST_LINES = 8,
    TASK_BYTES = 1 << 20, /* 50 microseconds of reading */
    LONGEST_PIECE = 8192, /* of a column, so that the result stays in the L1 cache */
    SHORTEST_PIECE = 512,
    TASKS_PER_THREAD = 8, /* with so many, one more hardly shows */
    COLUMN_SLICE = 64,
    SHORTEST_CHUNK = 384, /* adding one to its total costs as much as reading 8 columns */
    /* The additions that a term meets in a slice. Along rows that is a run, the runs, and the joining of lanes. */
    RUNS = 32,
    ROW_ADDITIONS = ND_KERNEL_RUN + RUNS + 16,
    COLUMN_ADDITIONS = 8 + COLUMN_SLICE / 8 + 8,
    ENOUGH_TASKS = 128,
};

static const nd_matrix_vector_kernels *kernels_for(nd_dtype dtype, nd_tile matrix) {
    return nd_kernels->matrix_vector[dtype][matrix.dtype];
}

static bool takes(const nd_product_plan *plan) {
    if (plan->out.cols > 1 && plan->out.rows > 1) return false;
    nd_tile matrix = plan->out.cols == 1 ? plan->a : plan->b;
    if (nd_is_column_major(matrix)) matrix = nd_transposed(matrix);
    return kernels_for(plan->dtype, matrix) && matrix.rows >= FEWEST_LINES &&
           matrix.cols * nd_itemsize(matrix.dtype) >= SHORTEST_LINE;
}

static void cut_columns(nd_product_plan *plan, int64_t pieces) {
    nd_set_tiles(plan, nd_round_up(nd_ceil_div(plan->a.rows, pieces), 64), 1);
}

static void cut(nd_product_plan *plan) {
    if (plan->out.cols > 1) nd_transpose_product(plan);
    plan->a_dtype = plan->a.dtype;
    plan->in_place = nd_result_is_plain(plan) && nd_is_dense(plan->out);
    int64_t m = plan->a.rows, k = plan->a.cols, task = TASK_BYTES / nd_itemsize(plan->a.dtype), slices;
    if (nd_is_column_major(plan->a)) {
        plan->slice = COLUMN_SLICE;
        slices = (ND_MOST_ROUNDINGS - COLUMN_ADDITIONS) / (COLUMN_SLICE / 8);
        cut_columns(plan, nd_ceil_div(m, LONGEST_PIECE));
    } else {
        plan->slice = ND_KERNEL_RUN * RUNS * nd_lanes(plan);
        slices = ND_MOST_ROUNDINGS - ROW_ADDITIONS;
        nd_set_tiles(plan, nd_round_up(nd_ceil_div(task, nd_min(k, plan->slice)), 4), 1);
    }
    int64_t tiles = plan->tiles * nd_plan_size(&plan->batch),
            worthwhile = nd_ceil_div(nd_max(task / plan->tile_rows, nd_min(SHORTEST_CHUNK, k / 4)), plan->slice);
    int64_t shared = nd_ceil_div(k, plan->slice * nd_ceil_div(ENOUGH_TASKS, tiles));
    if (!plan->alone) slices = nd_min(slices, nd_max(worthwhile, shared));
    nd_set_chunk(plan, slices * plan->slice);
    /* Where columns are cut does not change the bits, so that may depend on the threads. */
    int64_t pieces = nd_min(nd_ceil_div(TASKS_PER_THREAD * plan->threads, plan->slots * nd_plan_size(&plan->batch)),
                            m / SHORTEST_PIECE);
    if (nd_is_column_major(plan->a) && !plan->alone && m * k >= 2 * task && pieces > plan->tiles)
        cut_columns(plan, pieces);
    plan->items_per_task = task / (plan->tile_rows * k);
}

static nd_status multiply(nd_block_product *slice, nd_workspace *space) {
    const nd_matrix_vector_kernels *kernels = kernels_for(slice->c.dtype, slice->a);
    bool by_columns = nd_is_column_major(slice->a);
    slice->a = nd_read_as_stored(&space->a, slice->a);
    slice->b = nd_read(&space->b, slice->b, true);
    (by_columns ? kernels->by_columns : kernels->by_rows)(slice);
    return ND_OK;
}

const nd_engine nd_matrix_vector_engine = {"matrix-vector", takes, cut, multiply};
