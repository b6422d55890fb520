#include "planner.h"

#include <stdatomic.h>
#include <string.h>

#include "runtime/pool.h"
#include "engine.h"

#define SHORTEST_RUN 8     /* matrices along the innermost axis of a batch, below which a longer axis takes its place */
#define ASSUMED_THREADS 64 /* where the tiles that are read decide an operand's bits */

static atomic_bool prefers_blas;

void nd_prefer_blas(bool everywhere) { prefers_blas = everywhere; }

/* Integers wrap alike in any wider unsigned type. Bools are counted, which must not wrap. */
static nd_dtype kernel_dtype(nd_dtype dtype) {
    if (nd_is_inexact(dtype)) return nd_working_dtype(dtype);
    return dtype == ND_BOOL || nd_itemsize(dtype) == 8 ? ND_U64 : ND_U32;
}

static void lay_out_batch(nd_product_plan *plan, const nd_product *product) {
    const nd_array *arrays[] = {product->out, product->a, product->b}, *batch_pointers[3];
    nd_array batches[3];
    for (int i = 0; i < 3; i++) {
        batches[i] = *arrays[i];
        batches[i].ndim -= 2;
        batch_pointers[i] = &batches[i];
    }
    nd_plan *batch = &plan->batch;
    nd_plan_broadcast(batch, batch_pointers, 3);
    nd_plan_merge(batch);
    nd_plan_pad(batch, 1);
    if (batch->shape[0] < SHORTEST_RUN) nd_plan_move_axis(batch, nd_plan_longest_axis(batch, 0), 0);

    /* A stack of matrices times one matrix is a single taller product. */
    nd_tile *out = &plan->out, *a = &plan->a;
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

void nd_state_tiles(nd_product_plan *plan, const nd_block_product *product, const nd_stream *const streams[3],
                    int threads) {
    plan->out = product->c;
    plan->a = product->a;
    plan->b = product->b;
    memcpy(plan->streams, streams, sizeof plan->streams);
    nd_plan_start(&plan->batch, 3);
    nd_plan_pad(&plan->batch, 1);
    plan->dtype = product->c.dtype;
    memcpy(plan->alpha, product->alpha, sizeof plan->alpha);
    plan->accumulate = product->accumulate;
    plan->part = product->part;
    plan->threads = threads;
    plan->alone = threads == 1;
}

void nd_state_product(nd_product_plan *plan, const nd_product *product, const nd_stream *const streams[3]) {
    nd_block_product first = {nd_first_matrix(product->a),
                              nd_first_matrix(product->b),
                              nd_first_matrix(product->out),
                              {product->alpha[0], product->alpha[1]},
                              product->accumulate};
    if (product->conjugate_a) first.a = nd_conjugate(first.a);
    nd_state_tiles(plan, &first, streams, nd_pool_threads());
    plan->dtype = kernel_dtype(product->dtype);
    plan->alone = false;
    lay_out_batch(plan, product);
}

static void simplify(nd_tile *matrix, nd_dtype working) {
    if (matrix->rows == 1) matrix->row_stride = 0;
    if (matrix->cols == 1) matrix->col_stride = 0;
    if (nd_is_signed(matrix->dtype) && nd_is_unsigned(working) && nd_itemsize(matrix->dtype) == nd_itemsize(working))
        matrix->dtype = working; /* the same bits, so no cast */
}

static const nd_engine *choose_engine(const nd_product_plan *plan) {
    static const nd_engine *const ours[] = {&nd_gram_engine,   &nd_matrix_vector_engine, &nd_packed_engine,
                                            &nd_paired_engine, &nd_dots_engine,          &nd_rows_engine};
    if (prefers_blas && nd_blas_engine.takes(plan)) return &nd_blas_engine;
    for (size_t i = 0; i < sizeof ours / sizeof *ours; i++)
        if (ours[i]->takes(plan)) return ours[i];
    return &nd_blas_engine;
}

/* The narrow engines read a few long rows at a time, which is the dearest way with a blocky operand. */
static void cut_into_squares(nd_product_plan *plan) {
    bool is_flat = plan->slice > ND_BLOCK_SIDE && plan->a.cols > ND_BLOCK_SIDE;
    if (!is_flat || nd_max(plan->out.rows, plan->out.cols) == 1) return;
    int64_t slices = plan->chunk / plan->slice, side = nd_min(nd_max(plan->out.rows, plan->out.cols), ND_BLOCK_SIDE);
    plan->slice = nd_min(plan->slice, ND_BLOCK_AREA / side);
    nd_set_tiles(plan, nd_even_piece(plan->out.rows, side), nd_even_piece(plan->out.cols, side));
    nd_set_chunk(plan, slices * plan->slice);
}

void nd_plan_product(nd_product_plan *plan) {
    simplify(&plan->out, plan->dtype);
    simplify(&plan->a, plan->dtype);
    simplify(&plan->b, plan->dtype);
    plan->a_dtype = plan->b_dtype = plan->dtype;
    plan->mirrored = plan->prefetch_to_l2 = false;
    plan->batch_kernel = NULL;
    plan->engine_bytes = 0;
    plan->engine = choose_engine(plan);
    bool blocky =
        nd_is_blocky(plan->streams[ND_PRODUCT_A]->storage) || nd_is_blocky(plan->streams[ND_PRODUCT_B]->storage);
    if (blocky && !plan->alone) plan->threads = ASSUMED_THREADS;
    plan->engine->cut(plan);
    if (blocky) cut_into_squares(plan);
    plan->items_per_task = nd_clamp(plan->items_per_task, 1, plan->batch.shape[0]);
}

nd_product_cut nd_describe_cut(const nd_product *product) {
    static const nd_stream plain;
    nd_product_plan plan;
    nd_state_product(&plan, product, (const nd_stream *[]){&plain, &plain, &plain});
    nd_plan_product(&plan);
    return (nd_product_cut){plan.engine->name, plan.out.rows,       plan.out.cols,
                            plan.tile_rows,    plan.tile_cols,      nd_ceil_div(plan.a.cols, plan.chunk),
                            plan.slots,        plan.items_per_task, plan.part != ND_WHOLE};
}
