#include "reflectors.h"

#include "runtime/lapack.h"
#include "storage/memory.h"
#include "unblocked.h"
#include "update.h"

#define WIDEST_STRIP 512

typedef struct {
    nd_reflectors h;
    nd_tile c;
    int64_t blocks, strip;
} application;

void nd_complete_block(nd_tile v, nd_tile factor) {
    nd_clear_above_diagonal(v);
    nd_set_diagonal_to_one(v);
    nd_clear_above_diagonal(nd_transposed(factor));
}

static nd_status apply_block(nd_tile v, nd_tile factor, nd_tile c, char *scratch) {
    nd_tile overlaps = nd_dense_matrix(scratch, v.cols, c.cols, c.dtype), weights = overlaps;
    weights.data = nd_element(overlaps, 0, c.cols);
    ND_TRY(nd_set_product(overlaps, nd_adjoint(v), c, ND_ALONE));
    ND_TRY(nd_set_product(weights, factor, overlaps, ND_ALONE));
    return nd_add_product(c, -1, v, weights, ND_ALONE);
}

nd_status nd_apply_block(nd_tile v, nd_tile factor, nd_tile c) {
    nd_block scratch;
    ND_TRY(nd_scratch_acquire(&scratch, 2 * v.cols * c.cols * nd_itemsize(c.dtype)));
    nd_status status = apply_block(v, factor, c, scratch.data);
    nd_block_release(&scratch);
    return status;
}

static nd_tile vectors_at(nd_reflectors h, int64_t first) {
    return nd_subtile(h.vectors, first, first, h.vectors.rows, ND_REFLECTOR_BLOCK);
}

static nd_tile factor_at(nd_reflectors h, int64_t first) {
    int64_t order = vectors_at(h, first).cols;
    return nd_subtile(h.factors, 0, first, order, order);
}

static nd_status form_factor(void *context, int64_t block) {
    nd_reflectors h = ((const application *)context)->h;
    int64_t first = block * ND_REFLECTOR_BLOCK;
    nd_tile v = vectors_at(h, first), factor = factor_at(h, first);
    ND_TRY(ND_LAPACK(ND_LARFT, ND_BLOCKS(v), 1, "F", "C", &v.rows, &v.cols, v.data, ND_LEADING(v),
                     nd_element(h.tau, first, 0), factor.data, ND_LEADING(factor)));
    nd_complete_block(v, factor);
    return ND_OK;
}

static nd_status apply_to_strip(void *context, int64_t index) {
    const application *a = context;
    for (int64_t first = (a->blocks - 1) * ND_REFLECTOR_BLOCK; first >= 0; first -= ND_REFLECTOR_BLOCK)
        ND_TRY(nd_apply_block(vectors_at(a->h, first), factor_at(a->h, first),
                              nd_subtile(a->c, first, index * a->strip, a->c.rows, a->strip)));
    return ND_OK;
}

nd_status nd_apply_reflectors(nd_reflectors h, nd_tile c, int threads) {
    application a = {h, c, nd_ceil_div(h.vectors.cols, ND_REFLECTOR_BLOCK),
                     nd_strip_width(c.cols, WIDEST_STRIP, threads)};
    ND_TRY(nd_run_tasks(a.blocks, threads, form_factor, &a));
    return nd_run_tasks(nd_ceil_div(c.cols, a.strip), threads, apply_to_strip, &a);
}
