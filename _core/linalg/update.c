#include "update.h"

#include <math.h>

#include "fortran.h"
#include "staging.h"

/* A call of this many multiplications takes a third of a second in complex128 on an AVX2 core. */
#define LARGEST_CALL ((int64_t)1 << 31)
#define LARGEST_SIDE 2048
#define LONGEST_VECTOR 32768
#define SMALLEST_TASK 2e6

typedef struct {
    nd_matrix a, b, c;
    double alpha, beta;
    int64_t tile_rows, tile_cols, tiles_down, deepest;
} tiled_product;

static nd_status call_blas(double alpha, nd_matrix a, nd_matrix b, double beta, nd_matrix c) {
    nd_scalar scale = nd_real_scalar(c.dtype, alpha), keep = nd_real_scalar(c.dtype, beta);
    if (c.cols == 1 && !b.conjugated) { /* gemm would pack all of a for a single use */
        nd_matrix stored = a.row_major ? nd_transpose(a) : a;
        return ND_FORTRAN(ND_GEMV, ND_BLOCKS(a, b, c), 1, nd_form_of(a), &stored.rows, &stored.cols, &scale, a.data,
                          &a.leading, b.data, ND_INTEGER(nd_step_down(b)), &keep, c.data, ND_INTEGER(nd_step_down(c)));
    }
    if (c.row_major) return call_blas(alpha, nd_transpose(b), nd_transpose(a), beta, nd_transpose(c));
    return ND_FORTRAN(ND_GEMM, ND_BLOCKS(a, b, c), 1, nd_form_of(a), nd_form_of(b), &c.rows, &c.cols, &a.cols, &scale,
                      a.data, &a.leading, b.data, &b.leading, &keep, c.data, &c.leading);
}

static nd_status multiply_slice(double alpha, nd_matrix a, nd_matrix b, double beta, nd_matrix c) {
    nd_stage stages[] = {ND_STAGED(a), ND_STAGED(b)};
    ND_TRY(nd_poll());
    ND_TRY(nd_stage_blocks(stages, 2));
    nd_status status = call_blas(alpha, a, b, beta, c);
    nd_unstage_blocks(stages, 2, 0);
    return status;
}

static nd_status multiply_tile(void *context, int64_t index) {
    const tiled_product *p = context;
    int64_t row = index % p->tiles_down * p->tile_rows, col = index / p->tiles_down * p->tile_cols;
    nd_matrix c = nd_submatrix(p->c, row, col, p->tile_rows, p->tile_cols);
    int64_t depth = nd_min(p->deepest, LARGEST_CALL / (nd_max(c.rows, 64) * nd_max(c.cols, 64)));
    if (p->a.cols == 0 && p->beta == 0) nd_clear_matrix(c); /* an empty sum, which gemv would skip */
    nd_stage stage = ND_STAGED(c);
    nd_status status = nd_stage_blocks(&stage, 1);
    for (int64_t at = 0; at < p->a.cols && status == ND_OK; at += depth)
        status = multiply_slice(p->alpha, nd_submatrix(p->a, row, at, c.rows, depth),
                                nd_submatrix(p->b, at, col, depth, c.cols), at == 0 ? p->beta : 1, c);
    nd_unstage_blocks(&stage, 1, 1);
    return status;
}

nd_status nd_gemm(double alpha, nd_matrix a, nd_matrix b, double beta, nd_matrix c, int threads) {
    if (c.rows == 0 || c.cols == 0) return ND_OK;
    double work = (double)c.rows * (double)nd_max(c.cols, 8) * (double)a.cols;
    int64_t tasks = (int64_t)fmin(threads, work / SMALLEST_TASK);
    int64_t longest = nd_is_at_hand(a) && nd_is_at_hand(b) && nd_is_at_hand(c) ? INT64_MAX : nd_staged_side(c.dtype);
    int64_t widest = nd_min(longest, LARGEST_SIDE), tallest = c.cols == 1 ? nd_min(longest, LONGEST_VECTOR) : widest;
    int64_t down = nd_ceil_div(c.rows, tallest), across = nd_ceil_div(c.cols, widest);
    while (tasks > 1 && down * across % tasks != 0 && nd_max(c.rows / down, c.cols / across) >= 64)
        ++*(c.rows / down >= c.cols / across ? &down : &across);

    tiled_product p = {a,
                       b,
                       c,
                       alpha,
                       beta,
                       .tile_rows = nd_round_up(nd_ceil_div(c.rows, down), 16),
                       .tile_cols = nd_round_up(nd_ceil_div(c.cols, across), 16),
                       .deepest = longest};
    p.tiles_down = nd_ceil_div(c.rows, p.tile_rows);
    return nd_run_tasks(p.tiles_down * nd_ceil_div(c.cols, p.tile_cols), threads, multiply_tile, &p);
}

static nd_status subtract_from_square(nd_matrix c, nd_matrix a) {
    int64_t n = c.rows, half = nd_round_up(n / 2, 16);
    if (n > ND_STAGED_ORDER && !(nd_is_at_hand(c) && nd_is_at_hand(a))) {
        ND_TRY(nd_subtract_gram(nd_column_range(c, 0, half), a));
        return subtract_from_square(nd_submatrix(c, half, half, n, n), nd_row_range(a, half, n));
    }
    nd_scalar minus_one = nd_real_scalar(c.dtype, -1), one = nd_real_scalar(c.dtype, 1);
    nd_stage stages[] = {ND_STAGED(c), ND_STAGED(a)};
    ND_TRY(nd_stage_blocks(stages, 2));
    nd_status status = ND_FORTRAN(ND_HERK, ND_BLOCKS(a, c), 1, c.row_major ? "U" : "L", c.row_major ? "C" : "N", &n,
                                  &a.cols, &minus_one, a.data, &a.leading, &one, c.data, &c.leading);
    nd_unstage_blocks(stages, 2, 1);
    return status;
}

nd_status nd_subtract_gram(nd_matrix c, nd_matrix a) {
    ND_TRY(subtract_from_square(nd_row_range(c, 0, c.cols), nd_row_range(a, 0, c.cols)));
    return nd_gemm(-1, nd_row_range(a, c.cols, c.rows), nd_adjoint(nd_row_range(a, 0, c.cols)), 1,
                   nd_row_range(c, c.cols, c.rows), 1);
}
