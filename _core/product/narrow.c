/* The engines for products in which one side is so short that packing would cost more than the arithmetic. They are
 * bound by memory: tiles are shaped to read long runs, and tasks are sized by what they read and write. */
#include "engine.h"

/* Terms of the error bound. */
enum {
    ACROSS_LANES = 8, /* the additions that then join a vector's lanes */
    RUNS = 64,        /* the runs that a kernel may set aside and add */
};

/* Which engine is the fastest, by the benchmarks' "narrow" and "models" groups. Where there is a packed engine, it
 * has been asked first. */
enum {
    SMALL_SIDE = 64,            /* with so few on both sides, or */
    NARROW_SIDE = 32,           /* on one, or */
    SHALLOW = 16,               /* so small a depth, OpenBLAS's packing is not repaid */
    NARROW_SIDE_UNPACKED = 8,   /* in place of NARROW_SIDE, where rows compete for the same sets of the cache, */
    CACHE_WAY_BYTES = 4 * 1024, /* as they do from this length */
    DEEP = 256,                 /* from here dot products suit up to DEEP_DOTS_SIDE on one side, */
    DEEP_DOTS_SIDE = 16,
    VERY_DEEP = 1024, /* and from here any small result */
    TINY_SIDE = 4,
    VECTOR_SIDE = 2, /* so few rows are no better than a vector at reusing the other operand */
};

/* Tiles and tasks. */
enum {
    NARROW_TASK_ELEMENTS = 128 * 1024,
    PRODUCTS_PER_READ = 32, /* multiplications that take as long as reading one element */
    LONG_ROW_BYTES = 8 * 1024,
    LONG_ROW_SLICE = 8, /* rows of b that are read side by side */
    LONG_ROW_COLS = 4096,
    FLAT_SLICE = 32,
    FLAT_COLS = 2048,
    USUAL_COLS = 256,
    DOT_ROWS_UNIT = 4, /* what the kernels take at a time */
    ROW_ROWS_UNIT = 24,
    LARGEST_DOTS_SIDE = 1024,
    ENOUGH_TILES = 64, /* with fewer, the summed axis is cut for the threads' sake */
};

static bool is_narrow(const nd_product_plan *plan) {
    nd_outline x = nd_outline_of(plan);
    /* Long rows compete for the same sets of the cache, so without packing they can be passed over only once. */
    bool competing = !x.along_depth && x.many * nd_itemsize(plan->dtype) >= CACHE_WAY_BYTES;
    return x.many <= SMALL_SIDE || x.few <= (competing ? NARROW_SIDE_UNPACKED : NARROW_SIDE) || x.depth <= SHALLOW ||
           !nd_is_inexact(plan->dtype);
}

/* These kernels give a symmetric result anyway, so they skip a triangle only where that pays. */
static void consider_symmetry(nd_product_plan *plan) {
    if (plan->out.rows <= TINY_SIDE || plan->out.rows > SMALL_SIDE || plan->a.cols < DEEP)
        plan->part = ND_WHOLE;
    else
        nd_use_symmetry(plan);
}

/* Given the tiles and the slice, in which a term meets so many `additions`. */
static void cut_tasks(nd_product_plan *plan, int64_t additions) {
    int64_t edge = plan->tile_rows + plan->tile_cols, area = plan->tile_rows * plan->tile_cols;
    int64_t slices = (nd_is_complex(plan->dtype) ? ND_MOST_COMPLEX_ROUNDINGS : ND_MOST_ROUNDINGS) - additions;
    if (plan->tiles * nd_plan_size(&plan->batch) < ENOUGH_TILES && !plan->alone)
        slices = nd_clamp(nd_ceil_div(nd_max(2 * NARROW_TASK_ELEMENTS / edge, DEEP), plan->slice), 1, slices);
    nd_set_chunk(plan, slices * plan->slice);
    plan->items_per_task =
        NARROW_TASK_ELEMENTS / (area + (edge + area / PRODUCTS_PER_READ) * nd_min(plan->a.cols, plan->chunk));
    plan->in_place = nd_result_is_plain(plan);
}

/* Whether a kernel can use the rows of this operand where they lie, throughout the batch. */
static bool is_plain(const nd_product_plan *plan, int operand, nd_tile matrix) {
    return matrix.dtype == plan->dtype && nd_has_plain_rows(matrix) && !plan->streams[operand]->storage &&
           nd_batch_is_aligned(plan, operand);
}

static bool fits_one_call(const nd_product_plan *plan, nd_tile a, nd_tile b) {
    return plan->in_place && !plan->mirrored && plan->a.cols <= plan->slice && is_plain(plan, ND_PRODUCT_A, a) &&
           is_plain(plan, ND_PRODUCT_B, b);
}

static bool gram_takes(const nd_product_plan *plan) {
    nd_outline x = nd_outline_of(plan);
    return nd_kernels->gram_product[0][plan->dtype] && (x.many == 1 || !x.along_depth) &&
           x.many <= 2 * nd_lanes(plan) && x.depth >= VERY_DEEP && nd_is_gram(plan);
}

static void gram_cut(nd_product_plan *plan) {
    if (nd_is_column_major(plan->out)) nd_transpose_product(plan);
    plan->part = ND_WHOLE;
    plan->slice = ND_KERNEL_RUN * RUNS * nd_max(nd_lanes(plan) / plan->out.cols, 1);
    nd_set_tiles(plan, plan->out.rows, plan->out.cols);
    cut_tasks(plan, ND_KERNEL_RUN + RUNS + ACROSS_LANES);
}

static nd_status gram_multiply(nd_block_product *slice, nd_workspace *space) {
    slice->b = nd_read(&space->b, slice->b, true);
    bool is_wide = slice->b.cols * nd_itemsize(slice->b.dtype) > nd_kernels->vector_bytes;
    nd_kernels->gram_product[is_wide][slice->c.dtype](slice);
    return ND_OK;
}

const nd_engine nd_gram_engine = {"gram", gram_takes, gram_cut, gram_multiply};

static bool dots_takes(const nd_product_plan *plan) {
    nd_outline x = nd_outline_of(plan);
    int64_t lanes = nd_lanes(plan);
    if (nd_is_complex(plan->dtype)) {
        bool with_vector = x.few <= VECTOR_SIDE && x.depth >= TINY_SIDE && (x.along_depth || x.many <= TINY_SIDE);
        return !plan->b.conjugated && (with_vector || nd_max(x.many, x.depth) <= TINY_SIDE);
    }
    if (!is_narrow(plan) || x.depth < 2 * lanes) return false;
    if (!x.along_depth) return x.many <= TINY_SIDE;
    return x.few < lanes || (x.depth >= DEEP && x.few <= DEEP_DOTS_SIDE) ||
           (x.depth >= VERY_DEEP && x.many <= SMALL_SIDE);
}

static void dots_cut(nd_product_plan *plan) {
    if (nd_is_column_major(plan->out) && !plan->a.conjugated) nd_transpose_product(plan);
    consider_symmetry(plan);
    nd_outline x = nd_outline_of(plan);
    plan->slice = ND_KERNEL_RUN * nd_lanes(plan);
    /* Against a vector there is nothing to reuse, and fewer rows at a time are read in longer runs. */
    bool with_vector = x.few <= VECTOR_SIDE;
    int64_t rows = NARROW_TASK_ELEMENTS / (with_vector ? x.depth : nd_min(x.depth, plan->slice));
    int64_t side =
        nd_clamp(rows / DOT_ROWS_UNIT * DOT_ROWS_UNIT, with_vector ? DOT_ROWS_UNIT : USUAL_COLS, LARGEST_DOTS_SIDE);
    nd_set_tiles(plan, side, side);
    cut_tasks(plan, ND_KERNEL_RUN + ACROSS_LANES);
    if (fits_one_call(plan, plan->a, nd_transposed(plan->b))) plan->batch_kernel = nd_kernels->dot_product[plan->dtype];
}

static nd_status dots_multiply(nd_block_product *slice, nd_workspace *space) {
    nd_read_slice(slice, space, nd_read_rows, nd_read_columns);
    nd_kernels->dot_product[slice->c.dtype](slice);
    return ND_OK;
}

const nd_engine nd_dots_engine = {"dots", dots_takes, dots_cut, dots_multiply};

static bool rows_takes(const nd_product_plan *plan) { return nd_kernels->row_product[plan->dtype] && is_narrow(plan); }

static bool rows_prefers_transpose(const nd_product_plan *plan) {
    nd_outline x = nd_outline_of(plan);
    /* A tiny matrix takes longer to turn than to multiply a lane at a time. */
    if (x.few == 1 && x.many <= SMALL_SIDE && x.along_depth) return plan->out.cols > 1;
    if (x.many <= SMALL_SIDE || x.few > NARROW_SIDE) return nd_is_column_major(plan->out);
    return (plan->out.rows > plan->out.cols) == (!x.along_depth || 4 * x.few <= nd_lanes(plan));
}

static void rows_cut(nd_product_plan *plan) {
    if (rows_prefers_transpose(plan)) nd_transpose_product(plan);
    consider_symmetry(plan);
    int64_t m = plan->out.rows, n = plan->out.cols, k = plan->a.cols;
    bool flat = m <= NARROW_SIDE && n > USUAL_COLS; /* the rows of b are long, so take few at a time */
    bool long_rows = m <= NARROW_SIDE_UNPACKED && n * nd_itemsize(plan->dtype) >= LONG_ROW_BYTES;
    plan->slice = long_rows ? LONG_ROW_SLICE : flat ? FLAT_SLICE : ND_KERNEL_RUN;
    int64_t cols = nd_min(n, long_rows ? LONG_ROW_COLS : flat || k <= SHALLOW ? FLAT_COLS : USUAL_COLS);
    int64_t rows = NARROW_TASK_ELEMENTS / (cols + nd_min(k, VERY_DEEP)) / ROW_ROWS_UNIT * ROW_ROWS_UNIT;
    nd_set_tiles(plan, nd_max(SMALL_SIDE, rows), cols);
    cut_tasks(plan, plan->slice);
    if (fits_one_call(plan, nd_is_column_major(plan->a) ? nd_transposed(plan->a) : plan->a, plan->b))
        plan->batch_kernel = nd_kernels->row_product[plan->dtype];
}

static nd_status rows_multiply(nd_block_product *slice, nd_workspace *space) {
    nd_read_slice(slice, space, nd_read_as_stored, nd_read_rows);
    nd_kernels->row_product[slice->c.dtype](slice);
    return ND_OK;
}

const nd_engine nd_rows_engine = {"rows", rows_takes, rows_cut, rows_multiply};
