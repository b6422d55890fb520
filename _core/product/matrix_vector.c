/* The engine for a matrix and a vector, either way round. It restates the product as a matrix times a column. */
#include "engine.h"
#include "os/cpu.h"

/* Terms of the error bound. */
enum {
    RUNS = 32,                                 /* that the kernel by rows sets aside and adds */
    ROW_ADDITIONS = ND_KERNEL_RUN + RUNS + 16, /* in a slice, with the joining of lanes */
    COLUMN_SLICE = 64,
    COLUMN_ADDITIONS = 24, /* beyond the one for every ND_COLUMNS_TOGETHER: among those, and for a last odd few */
};

/* Tuned on the benchmarks' "models" group. */
enum {
    SHORTEST_LINE = 256, /* bytes of a row or column as stored. Shorter ones are better taken in blocks */
    FEWEST_LINES = 8,
    TASK_BYTES = 1 << 20, /* 50 microseconds of reading */
    ENOUGH_TASKS = 128,   /* with fewer, the summed axis is cut for the threads' sake */
    TASKS_PER_THREAD = 8, /* with so many, one more hardly shows */
    ROWS_UNIT = 4,        /* what the kernel takes at a time */
    LONGEST_PIECE = 8192, /* of a column, so that the result stays in the L1 cache */
    SHORTEST_PIECE = 512,
    PIECE_UNIT = 64,      /* whole cache lines, in any dtype */
    SHORTEST_CHUNK = 384, /* adding one to its total costs as much as reading a dozen columns */
    FEWEST_CHUNKS = 4,    /* which come before that */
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

static int64_t task_elements(const nd_product_plan *plan) { return TASK_BYTES / nd_itemsize(plan->a.dtype); }

/* Given the slice, of which the error bound allows so many, and the tiles that the result can be cut into. */
static void cut_depth(nd_product_plan *plan, int64_t slices, int64_t most_tiles) {
    int64_t k = plan->a.cols, tiles = most_tiles * nd_plan_size(&plan->batch);
    int64_t worthwhile = nd_max(task_elements(plan) / plan->tile_rows, nd_min(SHORTEST_CHUNK, k / FEWEST_CHUNKS));
    int64_t wanted = nd_max(worthwhile, nd_ceil_div(k, nd_ceil_div(ENOUGH_TASKS, tiles)));
    if (!plan->alone) slices = nd_min(slices, nd_ceil_div(wanted, plan->slice));
    nd_set_chunk(plan, slices * plan->slice);
}

static void cut_by_rows(nd_product_plan *plan) {
    plan->slice = ND_KERNEL_RUN * RUNS * nd_lanes(plan);
    nd_set_tiles(plan, nd_round_up(nd_ceil_div(task_elements(plan), nd_min(plan->a.cols, plan->slice)), ROWS_UNIT), 1);
    cut_depth(plan, ND_MOST_ROUNDINGS - ROW_ADDITIONS, plan->tiles);
}

static void set_pieces(nd_product_plan *plan, int64_t pieces) {
    nd_set_tiles(plan, nd_round_up(nd_ceil_div(plan->a.rows, pieces), PIECE_UNIT), 1);
}

static void cut_by_columns(nd_product_plan *plan) {
    plan->slice = COLUMN_SLICE;
    set_pieces(plan, nd_ceil_div(plan->a.rows, LONGEST_PIECE));
    int64_t most_pieces = nd_max(plan->tiles, plan->a.rows / SHORTEST_PIECE);
    cut_depth(plan, (ND_MOST_ROUNDINGS - COLUMN_ADDITIONS) / (COLUMN_SLICE / ND_COLUMNS_TOGETHER), most_pieces);
    if (plan->alone || plan->a.cols < 2 * task_elements(plan) / plan->a.rows) return;
    /* Where columns are cut does not change the bits, so that may depend on the threads. */
    int64_t wanted = nd_ceil_div(TASKS_PER_THREAD * plan->threads, plan->slots * nd_plan_size(&plan->batch));
    set_pieces(plan, nd_clamp(wanted, plan->tiles, most_pieces));
}

/* From memory that gains Zen 4 a sixth. From the caches it loses a tenth, as it does on Zen 5 even from memory. */
static bool is_better_prefetched_to_l2(const nd_product_plan *plan) {
    double elements = (double)nd_plan_size(&plan->batch) * (double)plan->a.rows * (double)plan->a.cols;
    return elements * (double)nd_itemsize(plan->a.dtype) >= ND_QUICK_L3_BYTES && nd_cpu_is_zen4();
}

static void cut(nd_product_plan *plan) {
    if (plan->out.cols > 1) nd_transpose_product(plan);
    plan->a_dtype = plan->a.dtype;
    plan->in_place = nd_result_is_plain(plan) && nd_is_dense(plan->out);
    plan->prefetch_to_l2 = is_better_prefetched_to_l2(plan);
    (nd_is_column_major(plan->a) ? cut_by_columns : cut_by_rows)(plan);
    plan->items_per_task = task_elements(plan) / plan->tile_rows / plan->a.cols;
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
