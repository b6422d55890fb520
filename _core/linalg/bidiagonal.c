/* Householder reduction to bidiagonal form. As in tridiagonal.c, the reflectors of a panel are gathered into a pending
 * update, left @ right.H, whose columns are (u, x) and (y, v) for a reflector u from the left and v from the right.
 *
 * A step needs a.H @ u and then a @ v, and is bound by memory. But v is a multiple of the row that the first product
 * completes, apart from its first element, so one pass does both (Howell and others, 2008). */
#include <math.h>
#include <string.h>

#include "kernels/linalg/column_pass.h"
#include "runtime/lapack.h"
#include "storage/memory.h"
#include "singular.h"
#include "update.h"

#define PANEL 24            /* steps that are gathered into one update */
#define UPDATED_COLUMNS 128 /* for one task */

typedef struct {
    nd_tile a, left, right; /* of the trailing matrix; the last two have room for more columns */
    nd_tile partial_products, overlaps;
    const void *tau;
    int64_t tasks;
} trailing;

static nd_tile column_of(nd_tile a, int64_t index) {
    return (nd_tile){nd_element(a, 0, index), a.rows, 1, a.row_stride, a.col_stride, a.dtype};
}

static nd_tile cleared(nd_tile column) {
    memset(column.data, 0, (size_t)(column.rows * column.row_stride));
    return column;
}

static nd_status add_multiple(nd_tile y, double _Complex alpha, nd_tile x) {
    nd_scalar scalar = nd_scalar_of(y.dtype, alpha);
    return ND_LAPACK(ND_AXPY, ND_BLOCKS(y, x), 1, &y.rows, &scalar, x.data, ND_INTEGER(1), y.data, ND_INTEGER(1));
}

/* Turns a column into a reflector, and sets the one element that the reflector leaves of it. */
static nd_status find_reflector(nd_tile column, void *tau, double *left_over) {
    ND_TRY(ND_LAPACK(ND_LARFG, ND_BLOCKS(column), 1, &column.rows, column.data, nd_element(column, 1, 0), ND_INTEGER(1),
                     tau));
    *left_over = __real__ nd_value_at(column, 0, 0);
    nd_set_diagonal_to_one(column);
    return ND_OK;
}

static nd_status pass_over_share(void *context, int64_t task) {
    const trailing *t = context;
    int64_t count = t->a.cols - 1, begin = 1 + count * task / t->tasks, end = 1 + count * (task + 1) / t->tasks;
    nd_tile right = nd_row_range(t->right, begin, end);
    nd_tile y = cleared(column_of(right, right.cols)), row = cleared(column_of(right, right.cols + 1));
    ND_TRY(nd_add_product(y, -1, right, nd_row_range(t->overlaps, 0, right.cols), ND_ALONE));
    ND_TRY(nd_add_product(row, -1, right, nd_adjoint(nd_row_range(t->left, 0, 1)), ND_ALONE));
    /* Going to and fro starts each pass on what the last one left in the cache. */
    nd_kernels->pass_over_columns[t->a.dtype](
        &(nd_column_pass){nd_column_range(t->a, begin, end), t->a.data, t->tau, y.data, row.data,
                          cleared(column_of(t->partial_products, task)).data, count % 2});
    return ND_OK;
}

/* Makes u of the first column, and appends u and y to the pending update. The row that is then left goes beside y. */
static nd_status reflect_from_left(trailing *t, void *tau, double *diagonal, int threads) {
    nd_tile u = column_of(t->a, 0);
    ND_TRY(nd_add_product(u, -1, t->left, nd_adjoint(nd_row_range(t->right, 0, 1)), ND_ALONE));
    ND_TRY(find_reflector(u, tau, diagonal));
    if (t->a.cols == 1) return ND_OK;
    ND_TRY(nd_set_product(nd_row_range(t->overlaps, 0, t->left.cols), nd_adjoint(t->left), u, ND_ALONE));
    t->tau = tau;
    t->tasks = nd_share_count(t->a.rows * t->a.cols, threads);
    ND_TRY(nd_run_tasks(t->tasks, threads, pass_over_share, t));
    nd_tile_convert(column_of(t->left, t->left.cols), u);
    t->right.cols = ++t->left.cols;

    t->a = nd_subtile(t->a, 1, 1, t->a.rows, t->a.cols);
    t->left = nd_row_range(t->left, 1, t->left.rows);
    t->right = nd_row_range(t->right, 1, t->right.rows);
    t->partial_products = nd_row_range(t->partial_products, 1, t->partial_products.rows);
    return ND_OK;
}

/* Makes v of that row, and appends x and v. */
static nd_status reflect_from_right(trailing *t, nd_tile tau, double *above) {
    nd_tile left = t->left, right = t->right, overlaps = nd_row_range(t->overlaps, 0, left.cols);
    nd_tile x = cleared(column_of(left, left.cols)), v = column_of(right, right.cols);
    t->right.cols = ++t->left.cols;
    double _Complex first = nd_value_at(v, 0, 0);
    ND_TRY(find_reflector(v, tau.data, above));
    /* The products with so small a row may have underflowed, and it is far below the rounding errors anyway. */
    if (fabs(*above) < (nd_component_size(x.dtype) == 4 ? 0x1p-60 : 0x1p-500)) cleared(tau);
    double _Complex scale = nd_value_at(tau, 0, 0);
    if (scale == 0) return ND_OK;
    for (int64_t task = 0; task < t->tasks; task++)
        ND_TRY(add_multiple(x, scale / (first - *above), column_of(t->partial_products, task)));
    ND_TRY(add_multiple(x, -*above * scale / (first - *above), column_of(t->a, 0)));
    ND_TRY(nd_set_product(overlaps, nd_adjoint(right), v, ND_ALONE));
    return nd_add_product(x, -scale, left, overlaps, ND_ALONE);
}

static nd_status update_strip(void *context, int64_t strip) {
    const trailing *t = context;
    int64_t begin = strip * UPDATED_COLUMNS, end = begin + UPDATED_COLUMNS;
    return nd_add_product(nd_column_range(t->a, begin, end), -1, t->left,
                          nd_adjoint(nd_row_range(t->right, begin, end)), ND_ALONE);
}

static nd_status reduce(trailing t, nd_reflectors left, nd_reflectors right, nd_bidiagonal b, int threads) {
    for (int64_t j = 0, last = t.a.cols - 1;; j++) {
        ND_TRY(reflect_from_left(&t, nd_element(left.tau, j, 0), b.diagonal + j, threads));
        if (j == last) return ND_OK;
        ND_TRY(reflect_from_right(&t, nd_row_range(right.tau, j, j + 1), b.above + j));
        if (right.vectors.cols > 0)
            nd_tile_convert(nd_subtile(right.vectors, j, j, last, 1), column_of(t.right, t.right.cols - 1));
        if (t.left.cols == 2 * PANEL) {
            ND_TRY(nd_run_tasks(nd_ceil_div(t.a.cols, UPDATED_COLUMNS), threads, update_strip, &t));
            t.left.cols = t.right.cols = 0;
        }
    }
}

nd_status nd_bidiagonalize(nd_reflectors left, nd_reflectors right, nd_bidiagonal b, int threads) {
    nd_tile a = left.vectors;
    int64_t leading = nd_round_up(a.rows, 32) + 16; /* columns neither share cache lines nor collide in the cache */
    int64_t cols = 4 * PANEL + 1 + nd_max(threads, ND_FEW_SHARES);
    nd_block scratch;
    ND_TRY(nd_scratch_acquire(&scratch, cols * leading * nd_itemsize(a.dtype)));
    nd_tile all = nd_row_range(nd_dense_matrix(scratch.data, leading, cols, a.dtype), 0, a.rows);
    trailing t = {a, .left = nd_column_range(all, 0, 0), .right = nd_subtile(all, 0, 2 * PANEL, a.cols, 0),
                  .overlaps = column_of(all, 4 * PANEL), .partial_products = nd_column_range(all, 4 * PANEL + 1, cols)};
    nd_status status = reduce(t, left, right, b, threads);
    nd_block_release(&scratch);
    return status;
}
