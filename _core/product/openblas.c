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

static void cut(nd_product_plan *plan) {
    if (nd_is_column_major(plan->out)) nd_transpose_product(plan);
    nd_use_symmetry(plan);
    plan->in_place = nd_result_is_plain(plan) &&
                     nd_blas_accepts(nd_subtile(plan->out, 0, 0, ND_LARGEST_TILE_SIDE, ND_LARGEST_TILE_SIDE));
    if (nd_is_complex(plan->dtype))
        nd_cut_depth(plan, COMPLEX_SLICE, ND_MOST_COMPLEX_ROUNDINGS - COMPLEX_SLICE);
    else
        nd_cut_depth(plan, SLICE, ND_MOST_ROUNDINGS - SLICE);
    bool few_others = nd_plan_size(&plan->batch) * plan->slots < ASSUMED_THREADS / 8;
    int64_t half = nd_max(plan->out.rows, plan->out.cols) / 2;
    nd_cut_result(plan, plan->alone ? 1 : ASSUMED_THREADS,
                  few_others ? nd_clamp(half, SMALL_SIDE, SMALLEST_SIDE) : SMALLEST_SIDE);
}

static nd_tile read_for_blas(nd_reader *reader, nd_tile tile) {
    bool flipped = nd_is_column_major(tile);
    nd_tile read = nd_read(reader, flipped ? nd_transposed(tile) : tile, !nd_blas_accepts(tile));
    return flipped ? nd_transposed(read) : read;
}

static nd_status multiply(nd_block_product *slice, nd_workspace *space) {
    nd_read_slice(slice, space, read_for_blas, read_for_blas);
    return nd_blas_product(slice);
}

const nd_engine nd_blas_engine = {"openblas", takes, cut, multiply};
