/* The general engine: OpenBLAS, on one thread a tile. Its own threads crash on large inputs. */
#include "runtime/blas.h"
#include "broad.h"
#include "engine.h"

enum {
    SLICE = 208, /* costs OpenBLAS about 3% against its own choice, which can exceed the error bound */
    COMPLEX_SLICE = 144,
    /* Its bits depend on where a tile ends, so tiles are cut for a fixed number of threads. */
    ASSUMED_THREADS = 64,
    SMALLEST_SIDE = 384, /* at which packing each tile's operands anew costs about 5% */
    SMALL_SIDE = 64,     /* a result under twice that is cut in four, but not below this */
};

static bool takes(const nd_product_plan *plan) { return nd_is_inexact(plan->dtype); }

static int64_t smallest_side(const nd_product_plan *plan) {
    nd_outline x = nd_outline_of(plan);
    if (x.few == 1) return SMALL_SIDE; /* nothing is packed */
    bool has_other_tasks = nd_plan_size(&plan->batch) * plan->slots >= ASSUMED_THREADS / 8;
    return has_other_tasks ? SMALLEST_SIDE : nd_clamp(x.many / 2, SMALL_SIDE, SMALLEST_SIDE);
}

static void cut(nd_product_plan *plan) {
    if (nd_is_column_major(plan->out)) nd_transpose_product(plan);
    nd_use_symmetry(plan);
    plan->in_place = nd_result_is_plain(plan) &&
                     nd_blas_accepts(nd_subtile(plan->out, 0, 0, ND_LARGEST_TILE_SIDE, ND_LARGEST_TILE_SIDE));
    if (nd_is_complex(plan->dtype))
        nd_cut_depth(plan, COMPLEX_SLICE, ND_MOST_COMPLEX_ROUNDINGS - COMPLEX_SLICE);
    else
        nd_cut_depth(plan, SLICE, ND_MOST_ROUNDINGS - SLICE);
    nd_cut_result(plan, plan->alone ? 1 : ASSUMED_THREADS, smallest_side(plan));
    plan->engine_bytes = 2 * nd_round_up(nd_max(plan->tile_rows, plan->tile_cols) * nd_itemsize(plan->dtype), 64);
}

static nd_tile read_for_blas(nd_reader *reader, nd_tile tile) {
    bool flipped = nd_is_column_major(tile);
    nd_tile read = nd_read(reader, flipped ? nd_transposed(tile) : tile, !nd_blas_accepts(tile));
    return flipped ? nd_transposed(read) : read;
}

/* gemv may add each term to c itself, which would make one chain of all the slices. */
static nd_status add_to_vector(nd_block_product slice, char *scratch) {
    nd_tile c = slice.c, held = nd_dense_tile(scratch, c.rows, c.cols, c.dtype);
    int64_t n = c.rows * c.cols;
    slice.c = nd_dense_tile(scratch + nd_round_up(n * nd_itemsize(c.dtype), 64), c.rows, c.cols, c.dtype);
    slice.accumulate = false;
    ND_TRY(nd_blas_product(&slice));
    nd_tile_convert(held, c);
    nd_kernels->map[ND_OP_add][c.dtype](held.data, (const void *[]){held.data, slice.c.data}, n, NULL);
    nd_tile_convert(c, held);
    return ND_OK;
}

static nd_status multiply(nd_block_product *slice, nd_workspace *space) {
    nd_read_slice(slice, space, read_for_blas, read_for_blas);
    bool is_vector = slice->c.rows == 1 || slice->c.cols == 1;
    return is_vector && slice->accumulate ? add_to_vector(*slice, space->scratch) : nd_blas_product(slice);
}

const nd_engine nd_blas_engine = {"openblas", takes, cut, multiply};
