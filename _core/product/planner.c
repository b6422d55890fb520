#include "planner.h"

#include <math.h>

#include "runtime/blas.h"
#include "runtime/pool.h"

/* What the error bound of product.h allows. A complex product rounds more, so it gets fewer additions. */
enum {
    MOST_ROUNDINGS = 248, /* additions within a slice plus slices within a chunk */
    BLAS_SLICE = 208,     /* costs OpenBLAS about 3% against its own choice, which can exceed the bound */
    COMPLEX_BLAS_SLICE = 144,
    COMPLEX_BLAS_SLICES = 28,
    COMPLEX_NARROW_SLICES = 32,
    KERNEL_RUN = 128, /* the terms that one lane of a narrow kernel adds in a row */
    ACROSS_LANES = 8, /* the additions that then join a vector's lanes */
    GRAM_RUNS = 32,   /* the runs that a Gram kernel sets aside and adds */
};

/* Which engine is the fastest, by the benchmarks' "narrow" and "skinny" groups. "Few" and "many" are the shorter
 * and the longer side of the result, and the depth is the summed axis. */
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

/* Tiles for OpenBLAS. */
enum {
    LARGEST_BLAS_SIDE = 2048,
    STAGED_SIDE_OF_FLOAT32 = 1024, /* a tile that needs a buffer, which is then 4 MiB or so */
    STAGED_SIDE_OF_WIDER = 768,
    SMALLEST_BLAS_SIDE = 64,
    BLAS_SIDE_UNIT = 16,         /* of its register blocks */
    SMALLEST_BLAS_TASK = 400000, /* multiplications */
    UNEVEN_TASKS_PER_THREAD = 8, /* with so many, one more hardly shows */
};

/* Tiles for the narrow kernels. */
enum {
    NARROW_TASK_ELEMENTS = 128 * 1024,
    LONG_ROW_BYTES = 8 * 1024,
    LONG_ROW_SLICE = 8, /* rows of b that are read side by side */
    LONG_ROW_COLS = 8192,
    FLAT_SLICE = 32,
    FLAT_COLS = 2048,
    USUAL_COLS = 256,
    DOT_ROWS_UNIT = 4, /* what the kernels take at a time */
    ROW_ROWS_UNIT = 24,
    LARGEST_DOTS_SIDE = 1024,
    ENOUGH_TILES = 64, /* with fewer, the summed axis is cut for the threads' sake */
};

static nd_tile matrix_of(const nd_array *x, nd_dtype working) {
    int row = x->ndim - 2, col = x->ndim - 1;
    bool same_bits = nd_is_signed(x->dtype) && nd_is_unsigned(working) && nd_itemsize(x->dtype) == nd_itemsize(working);
    return (nd_tile){x->data,
                     x->shape[row],
                     x->shape[col],
                     x->shape[row] == 1 ? 0 : x->strides[row],
                     x->shape[col] == 1 ? 0 : x->strides[col],
                     same_bits ? working : x->dtype};
}

/* Integers wrap alike in any wider unsigned type. Bools are counted, which must not wrap. */
static nd_dtype kernel_dtype(nd_dtype dtype) {
    if (nd_is_inexact(dtype)) return nd_working_dtype(dtype);
    return dtype == ND_BOOL || nd_itemsize(dtype) == 8 ? ND_U64 : ND_U32;
}

static void lay_out_batch(nd_product_plan *plan, const nd_product *product) {
    const nd_array *arrays[] = {product->out, product->a, product->b}, *batch_pointers[3];
    nd_array batches[3];
    for (int i = 0; i < 3; i++) {
        plan->matrices[i] = matrix_of(arrays[i], plan->dtype);
        batches[i] = *arrays[i];
        batches[i].ndim -= 2;
        batch_pointers[i] = &batches[i];
    }
    nd_plan *batch = &plan->batch;
    nd_plan_broadcast(batch, batch_pointers, 3);
    nd_plan_merge(batch);
    nd_plan_pad(batch, 1);
    if (batch->shape[0] < 8) nd_plan_move_axis(batch, nd_plan_longest_axis(batch, 0), 0);

    /* A stack of matrices times one matrix is a single taller product. */
    nd_tile *out = &plan->matrices[ND_PRODUCT_OUT], *a = &plan->matrices[ND_PRODUCT_A];
    const int64_t *steps = batch->strides[0];
    if (batch->shape[0] == 1 || steps[ND_PRODUCT_B] != 0) return;
    if (out->rows == 1) {
        out->row_stride = steps[ND_PRODUCT_OUT];
        a->row_stride = steps[ND_PRODUCT_A];
    }
    if (steps[ND_PRODUCT_OUT] == out->rows * out->row_stride && steps[ND_PRODUCT_A] == a->rows * a->row_stride) {
        out->rows = a->rows *= batch->shape[0];
        batch->shape[0] = 1;
    }
}

static bool is_gram(const nd_product_plan *plan) {
    nd_tile a = plan->matrices[ND_PRODUCT_A], b = plan->matrices[ND_PRODUCT_B];
    for (int axis = 0; axis < plan->batch.ndim; axis++)
        if (plan->batch.strides[axis][ND_PRODUCT_A] != plan->batch.strides[axis][ND_PRODUCT_B]) return false;
    return a.data == b.data && a.dtype == b.dtype && a.rows == b.cols && a.row_stride == b.col_stride &&
           a.col_stride == b.row_stride;
}

/* out.T = b.T @ a.T */
static void transpose_product(nd_product_plan *plan) {
    nd_tile a = plan->matrices[ND_PRODUCT_A];
    const nd_stream *a_stream = plan->streams[ND_PRODUCT_A];
    plan->matrices[ND_PRODUCT_OUT] = nd_transposed(plan->matrices[ND_PRODUCT_OUT]);
    plan->matrices[ND_PRODUCT_A] = nd_transposed(plan->matrices[ND_PRODUCT_B]);
    plan->matrices[ND_PRODUCT_B] = nd_transposed(a);
    plan->streams[ND_PRODUCT_A] = plan->streams[ND_PRODUCT_B];
    plan->streams[ND_PRODUCT_B] = a_stream;
    for (int axis = 0; axis < plan->batch.ndim; axis++) {
        int64_t *steps = plan->batch.strides[axis], a_step = steps[ND_PRODUCT_A];
        steps[ND_PRODUCT_A] = steps[ND_PRODUCT_B];
        steps[ND_PRODUCT_B] = a_step;
    }
}

static int64_t lanes(const nd_product_plan *plan) {
    return nd_max(1, nd_kernels->vector_bytes / nd_itemsize(plan->dtype));
}

/* The larger operand is read as it is stored; the smaller one is cheap to rearrange. */
static void choose_engine(nd_product_plan *plan, bool conjugate_a) {
    nd_tile out = plan->matrices[ND_PRODUCT_OUT], a = plan->matrices[ND_PRODUCT_A];
    int64_t m = out.rows, n = out.cols, k = a.cols, few = nd_min(m, n), many = nd_max(m, n);
    nd_tile large = m >= n ? a : nd_transposed(plan->matrices[ND_PRODUCT_B]);
    bool along_k = nd_stride_rank(large.col_stride) <= nd_stride_rank(large.row_stride);
    /* Long rows compete for the same sets of the cache, so without packing they can be passed over only once. */
    int64_t most_few =
        !along_k && many * nd_itemsize(plan->dtype) >= CACHE_WAY_BYTES ? NARROW_SIDE_UNPACKED : NARROW_SIDE;
    bool narrow = many <= SMALL_SIDE || few <= most_few || k <= SHALLOW || !nd_is_inexact(plan->dtype);
    bool transpose = nd_is_column_major(out);

    if (nd_is_complex(plan->dtype)) {
        plan->engine = conjugate_a || (few <= VECTOR_SIDE && k >= TINY_SIDE) || nd_max(many, k) <= TINY_SIDE
                           ? ND_ENGINE_DOTS
                           : ND_ENGINE_BLAS;
        transpose &= !conjugate_a;
    } else if (!narrow) {
        plan->engine = ND_ENGINE_BLAS;
    } else if ((m == 1 || !along_k) && m <= lanes(plan) && k >= VERY_DEEP && nd_is_inexact(plan->dtype) &&
               is_gram(plan)) {
        plan->engine = ND_ENGINE_GRAM;
    } else if (k >= 2 * lanes(plan) && (along_k ? few < lanes(plan) || (k >= DEEP && few <= DEEP_DOTS_SIDE) ||
                                                      (k >= VERY_DEEP && many <= SMALL_SIDE)
                                                : many <= TINY_SIDE)) {
        plan->engine = ND_ENGINE_DOTS;
    } else {
        plan->engine = ND_ENGINE_ROWS;
        if (many > SMALL_SIDE && few <= NARROW_SIDE) transpose = (m > n) == (!along_k || 4 * few <= lanes(plan));
    }
    if (transpose) transpose_product(plan);
    switch (plan->engine) {
    case ND_ENGINE_BLAS: plan->kernel = NULL; break;
    case ND_ENGINE_ROWS: plan->kernel = nd_kernels->row_product[plan->dtype]; break;
    case ND_ENGINE_DOTS: plan->kernel = nd_kernels->dot_product[plan->dtype]; break;
    case ND_ENGINE_GRAM: plan->kernel = nd_kernels->gram_product[plan->dtype]; break;
    }
}

static void set_tiles(nd_product_plan *plan, int64_t rows, int64_t cols) {
    nd_tile out = plan->matrices[ND_PRODUCT_OUT];
    plan->tile_rows = nd_min(rows, out.rows);
    plan->tile_cols = nd_min(cols, out.cols);
    plan->tiles_down = nd_ceil_div(out.rows, plan->tile_rows);
    plan->tiles_across = nd_ceil_div(out.cols, plan->tile_cols);
    plan->tiles =
        plan->symmetric ? plan->tiles_down * (plan->tiles_down + 1) / 2 : plan->tiles_down * plan->tiles_across;
}

static bool balances(int64_t tasks, int64_t threads) {
    return tasks % threads == 0 || tasks >= UNEVEN_TASKS_PER_THREAD * threads;
}

/* Large tiles waste the least on packing, so there are only as many as keep every thread equally busy. */
static void cut_for_blas(nd_product_plan *plan) {
    nd_tile out = plan->matrices[ND_PRODUCT_OUT];
    int64_t m = out.rows, n = out.cols, k = plan->matrices[ND_PRODUCT_A].cols, items = nd_plan_size(&plan->batch);
    plan->slice = nd_is_complex(plan->dtype) ? COMPLEX_BLAS_SLICE : BLAS_SLICE;
    plan->chunk = plan->slice * (nd_is_complex(plan->dtype) ? COMPLEX_BLAS_SLICES : MOST_ROUNDINGS - BLAS_SLICE);

    double work = (double)m * (double)n * (double)k;
    int64_t threads = nd_clamp((int64_t)fmin(work * (double)items / SMALLEST_BLAS_TASK, 1e6), 1, nd_pool_threads());
    int64_t side = plan->in_place && k <= plan->chunk ? LARGEST_BLAS_SIDE
                   : nd_itemsize(plan->dtype) == 4    ? STAGED_SIDE_OF_FLOAT32
                                                      : STAGED_SIDE_OF_WIDER;
    int64_t down = nd_ceil_div(m, side), across = nd_ceil_div(n, side);
    if (down * across == 1 && k >= 8 * nd_max(m, n) && !balances(items, threads)) {
        int64_t chunks = nd_round_up(nd_ceil_div(k, plan->chunk), threads);
        plan->chunk = nd_min(plan->chunk, nd_round_up(nd_ceil_div(k, chunks), BLAS_SIDE_UNIT));
    } else if (plan->symmetric) { /* tiles on the diagonal count half */
        while (threads > 1 && !balances(items, threads) && !balances(down * down * items, 2 * threads) &&
               m / down >= SMALLEST_BLAS_SIDE)
            across = ++down;
    } else {
        while (!balances(down * across * items, threads) && nd_max(m / down, n / across) >= SMALLEST_BLAS_SIDE)
            ++*(m / down >= n / across ? &down : &across);
    }
    set_tiles(plan, nd_round_up(nd_ceil_div(m, down), BLAS_SIDE_UNIT),
              nd_round_up(nd_ceil_div(n, across), BLAS_SIDE_UNIT));
    plan->items_per_task = (int64_t)fmax(1, SMALLEST_BLAS_TASK / work);
    plan->slice =
        nd_min(plan->slice, nd_round_up(nd_ceil_div(k, nd_ceil_div(k, plan->slice)), 8)); /* no stub at the end */
}

/* These are bound by memory: tiles are shaped to read long runs, and tasks are sized by what they read and
 * write. */
static void cut_for_narrow(nd_product_plan *plan) {
    nd_tile out = plan->matrices[ND_PRODUCT_OUT];
    int64_t m = out.rows, n = out.cols, k = plan->matrices[ND_PRODUCT_A].cols, additions;
    if (plan->engine == ND_ENGINE_GRAM) {
        additions = ND_GRAM_RUN + GRAM_RUNS + ACROSS_LANES;
        plan->slice = ND_GRAM_RUN * GRAM_RUNS * (lanes(plan) / n);
        set_tiles(plan, m, n);
    } else if (plan->engine == ND_ENGINE_DOTS) {
        additions = KERNEL_RUN + ACROSS_LANES;
        plan->slice = KERNEL_RUN * lanes(plan);
        /* Against a vector there is nothing to reuse, and fewer rows at a time are read in longer runs. */
        int64_t side =
            nd_min(m, n) <= VECTOR_SIDE
                ? nd_clamp(NARROW_TASK_ELEMENTS / k / DOT_ROWS_UNIT * DOT_ROWS_UNIT, DOT_ROWS_UNIT, LARGEST_DOTS_SIDE)
                : nd_clamp(NARROW_TASK_ELEMENTS / nd_min(k, plan->slice) / DOT_ROWS_UNIT * DOT_ROWS_UNIT, USUAL_COLS,
                           LARGEST_DOTS_SIDE);
        set_tiles(plan, side, side);
    } else {
        bool flat = m <= NARROW_SIDE && n > USUAL_COLS; /* the rows of b are long, so take few at a time */
        bool long_rows = m <= NARROW_SIDE_UNPACKED && n * nd_itemsize(plan->dtype) >= LONG_ROW_BYTES;
        plan->slice = additions = long_rows ? LONG_ROW_SLICE : flat ? FLAT_SLICE : KERNEL_RUN;
        int64_t cols = nd_min(n, long_rows ? LONG_ROW_COLS : flat || k <= SHALLOW ? FLAT_COLS : USUAL_COLS);
        set_tiles(
            plan,
            nd_max(SMALL_SIDE, NARROW_TASK_ELEMENTS / (cols + nd_min(k, VERY_DEEP)) / ROW_ROWS_UNIT * ROW_ROWS_UNIT),
            cols);
    }
    int64_t edge = plan->tile_rows + plan->tile_cols, area = plan->tile_rows * plan->tile_cols;
    int64_t slices = nd_is_complex(plan->dtype) ? COMPLEX_NARROW_SLICES : MOST_ROUNDINGS - additions;
    if (plan->tiles * nd_plan_size(&plan->batch) < ENOUGH_TILES)
        slices = nd_clamp(nd_ceil_div(nd_max(2 * NARROW_TASK_ELEMENTS / edge, DEEP), plan->slice), 1, slices);
    plan->chunk = slices * plan->slice;
    plan->items_per_task = nd_max(1, NARROW_TASK_ELEMENTS / (area + (edge + area / 32) * nd_min(k, plan->chunk)));
}

void nd_plan_product(nd_product_plan *plan, const nd_product *product) {
    plan->dtype = kernel_dtype(product->dtype);
    lay_out_batch(plan, product);
    choose_engine(plan, product->conjugate_a);
    nd_tile out = plan->matrices[ND_PRODUCT_OUT];
    /* Our own kernels give a symmetric result anyway, so they skip a triangle only where that pays. */
    bool pays = plan->engine == ND_ENGINE_BLAS || (plan->engine != ND_ENGINE_GRAM && out.rows > TINY_SIDE &&
                                                   out.rows <= SMALL_SIDE && plan->matrices[ND_PRODUCT_A].cols >= DEEP);
    plan->symmetric = pays && out.rows > 1 && !product->accumulate && !product->conjugate_a && is_gram(plan);
    plan->in_place = out.dtype == plan->dtype && nd_has_plain_rows(out) && !nd_on_disk(product->out->storage) &&
                     nd_batch_is_aligned(plan, ND_PRODUCT_OUT) &&
                     (plan->engine != ND_ENGINE_BLAS ||
                      nd_blas_accepts(nd_subtile(out, 0, 0, LARGEST_BLAS_SIDE, LARGEST_BLAS_SIDE)));
    if (plan->engine == ND_ENGINE_BLAS)
        cut_for_blas(plan);
    else
        cut_for_narrow(plan);
    plan->items_per_task = nd_min(plan->items_per_task, plan->batch.shape[0]);
}

bool nd_batch_is_aligned(const nd_product_plan *plan, int operand) {
    for (int axis = 0; axis < plan->batch.ndim; axis++)
        if (plan->batch.strides[axis][operand] % nd_component_size(plan->dtype) != 0) return false;
    return true;
}

/* Row by row. In a symmetric product the half-price tiles on the diagonal come last, to even out the threads. */
nd_corner nd_tile_corner(const nd_product_plan *plan, int64_t tile) {
    int64_t row = tile / plan->tiles_across, col = tile % plan->tiles_across, below = plan->tiles - plan->tiles_down;
    if (plan->symmetric && tile >= below) {
        row = col = tile - below;
    } else if (plan->symmetric) {
        for (row = (int64_t)sqrt(2.0 * (double)tile); row * (row + 1) / 2 <= tile;) row++;
        col = tile - row * (row - 1) / 2;
    }
    return (nd_corner){row * plan->tile_rows, col * plan->tile_cols};
}
