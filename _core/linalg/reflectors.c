#include "reflectors.h"

#include "storage/memory.h"
#include "runtime/lapack.h"
#include "triangular.h"
#include "unblocked.h"
#include "update.h"

#define WIDEST_STRIP 512

typedef struct {
    nd_reflectors h;
    nd_tile c;
    int64_t blocks, strip;
} application;

static nd_tile block_at(nd_reflectors h, int64_t first) {
    return nd_subtile(h.vectors, first, first, h.vectors.rows, ND_REFLECTOR_BLOCK);
}

/* A block of reflectors is I - v @ factor @ v.T, once the ones and zeros that v implies are written out. */
static nd_status form_factor(void *context, int64_t block) {
    nd_reflectors h = ((const application *)context)->h;
    int64_t first = block * ND_REFLECTOR_BLOCK;
    nd_tile v = block_at(h, first);
    nd_clear_above_diagonal(v);
    for (int64_t i = 0; i < v.cols; i++) nd_set_real(v, i, i, 1);
    return ND_LAPACK(ND_LARFT, ND_BLOCKS(v), 1, "F", "C", &v.rows, &v.cols, v.data, ND_LEADING(v),
                     nd_element(h.tau, first, 0), nd_element(h.factors, 0, first), ND_LEADING(h.factors));
}

static nd_status apply_block(nd_reflectors h, int64_t first, nd_tile c, void *scratch) {
    nd_tile v = block_at(h, first), overlaps = nd_transposed(nd_dense_matrix(scratch, c.cols, v.cols, c.dtype));
    c = nd_row_range(c, first, c.rows);
    ND_TRY(nd_set_product(overlaps, nd_transposed(v), c, ND_ALONE));
    ND_TRY(nd_multiply_triangular(nd_subtile(h.factors, 0, first, v.cols, v.cols), ND_UPPER, overlaps, ND_ALONE));
    return nd_add_product(c, -1, v, overlaps, ND_ALONE);
}

static nd_status apply_to_strip(void *context, int64_t index) {
    const application *a = context;
    nd_tile c = nd_column_range(a->c, index * a->strip, (index + 1) * a->strip);
    nd_block work;
    ND_TRY(nd_scratch_acquire(&work, c.cols * ND_REFLECTOR_BLOCK * nd_itemsize(c.dtype)));
    nd_status status = ND_OK;
    for (int64_t block = a->blocks - 1; block >= 0 && status == ND_OK; block--)
        status = apply_block(a->h, block * ND_REFLECTOR_BLOCK, c, work.data);
    nd_block_release(&work);
    return status;
}

nd_status nd_apply_reflectors(nd_reflectors h, nd_tile c, int threads) {
    application a = {h, c, nd_ceil_div(h.vectors.cols, ND_REFLECTOR_BLOCK),
                     nd_strip_width(c.cols, WIDEST_STRIP, threads)};
    ND_TRY(nd_run_tasks(a.blocks, threads, form_factor, &a));
    return nd_run_tasks(nd_ceil_div(c.cols, a.strip), threads, apply_to_strip, &a);
}
