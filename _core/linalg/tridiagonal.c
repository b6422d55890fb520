/* Householder reduction to tridiagonal form. The reflectors of a panel are not applied one by one but
 * gathered into a pending update, left @ right.T, whose columns are (v, w) and (w, v) for each reflector v.
 * What remains is one product of the whole trailing matrix with each v, which is bound by memory and is
 * shared among the threads. */
#include <math.h>
#include <string.h>

#include "kernels/linalg/loops.h"
#include "storage/memory.h"
#include "runtime/pool.h"
#include "runtime/lapack.h"
#include "symmetric.h"
#include "update.h"

#define PANEL 32            /* reflectors that are gathered into one update, as in LAPACK */
#define UPDATED_COLUMNS 128 /* for one task */

/* All but `overlaps` have the rows of the trailing matrix. */
typedef struct {
    nd_tile a, left, right;
    nd_tile v, partial_products, overlaps;
    int64_t tasks;
} trailing;

static trailing skip(trailing t, int64_t count) {
    int64_t n = t.a.rows;
    t.a = nd_subtile(t.a, count, count, n, n);
    t.left = nd_row_range(t.left, count, n);
    t.right = nd_row_range(t.right, count, n);
    t.partial_products = nd_row_range(t.partial_products, count, n);
    return t;
}

/* Shares are of equal area, counting the pending update towards the first. */
static int64_t first_column_of(const trailing *t, int64_t task) {
    double n = (double)t->a.rows, area = n * (n + 2 * (double)t->left.cols);
    if (task == 0) return 0;
    return nd_max(0, (int64_t)(n - sqrt(area * (double)(t->tasks - task) / (double)t->tasks)));
}

static nd_status multiply_share(void *context, int64_t task) {
    const trailing *t = context;
    nd_tile y = nd_column_range(t->partial_products, task, task + 1);
    int64_t n = t->a.rows, begin = first_column_of(t, task), end = first_column_of(t, task + 1);
    memset(y.data, 0, (size_t)(n * nd_itemsize(y.dtype)));
    if (task == 0 && t->left.cols > 0) {
        nd_tile overlaps = nd_row_range(t->overlaps, 0, t->left.cols);
        ND_TRY(nd_set_product(overlaps, nd_transposed(t->right), t->v, ND_ALONE));
        ND_TRY(nd_add_product(y, -1, t->left, overlaps, ND_ALONE));
    }
    /* Going to and fro starts each pass on what the last one left in the cache. */
    nd_tile columns = nd_subtile(t->a, begin, begin, n, end - begin);
    nd_kernels->linalg[y.dtype]->add_symmetric_product(columns, nd_element(t->v, begin, 0), nd_element(y, begin, 0),
                                                       n % 2);
    return ND_OK;
}

/* Appends the two columns that make the pending update include the reflector I - tau v v.T. */
static nd_status defer_reflector(trailing *t, double tau, int threads) {
    const nd_linalg_kernels *kernels = nd_kernels->linalg[t->a.dtype];
    int64_t n = t->a.rows, at = t->left.cols;
    t->tasks = nd_share_count(n * n / 2, threads);
    ND_TRY(nd_run_tasks(t->tasks, threads, multiply_share, t));

    size_t bytes = (size_t)(n * nd_itemsize(t->a.dtype));
    char *v = t->v.data, *w = memset(nd_element(t->right, 0, at), 0, bytes);
    for (int64_t task = 0; task < t->tasks; task++)
        kernels->add_multiple(n, tau, nd_element(t->partial_products, 0, task), w);
    kernels->add_multiple(n, -tau / 2 * kernels->dot(n, v, w), v, w);
    memcpy(nd_element(t->right, 0, at + 1), v, bytes);
    memcpy(nd_element(t->left, 0, at), v, bytes);
    memcpy(nd_element(t->left, 0, at + 1), w, bytes);
    t->left.cols = t->right.cols = at + 2;
    return ND_OK;
}

static nd_status update_columns(const trailing *t, int64_t first, int64_t count) {
    return nd_add_product(nd_subtile(t->a, first, first, t->a.rows, count), -1, nd_row_range(t->left, first, t->a.rows),
                          nd_transposed(nd_row_range(t->right, first, first + count)), ND_ALONE);
}

static nd_status update_strip(void *context, int64_t strip) {
    return update_columns(context, strip * UPDATED_COLUMNS, UPDATED_COLUMNS);
}

static nd_status reduce(trailing t, nd_tridiagonal out, nd_tile tau, int threads) {
    for (int64_t j = 0;; j++) {
        ND_TRY(update_columns(&t, 0, 1));
        nd_set_real(out.diagonal, j, 0, nd_real_at(t.a, 0, 0));
        if (t.a.rows == 1) return ND_OK;
        t.v = nd_subtile(t.a, 1, 0, t.a.rows, 1);
        t = skip(t, 1);
        ND_TRY(ND_LAPACK(ND_LARFG, ND_BLOCKS(t.v), 1, &t.v.rows, t.v.data, nd_element(t.v, 1, 0), ND_INTEGER(1),
                         nd_element(tau, j, 0)));
        nd_set_real(out.subdiagonal, j, 0, nd_real_at(t.v, 0, 0));
        nd_set_real(t.v, 0, 0, 1);
        ND_TRY(defer_reflector(&t, nd_real_at(tau, j, 0), threads));
        if (t.left.cols == 2 * PANEL) {
            ND_TRY(nd_run_tasks(nd_ceil_div(t.a.cols, UPDATED_COLUMNS), threads, update_strip, &t));
            t.left.cols = t.right.cols = 0;
        }
    }
}

nd_status nd_tridiagonalize(nd_tile a, nd_tridiagonal out, nd_tile tau, int threads) {
    int64_t leading = nd_round_up(a.rows, 32) + 16; /* columns neither share cache lines nor collide in the cache */
    int64_t cols = 4 * PANEL + 1 + nd_max(threads, ND_FEW_SHARES);
    nd_block scratch;
    ND_TRY(nd_scratch_acquire(&scratch, cols * leading * nd_itemsize(a.dtype)));
    nd_tile all = nd_row_range(nd_dense_matrix(scratch.data, leading, cols, a.dtype), 0, a.rows);
    trailing t = {a, .left = nd_column_range(all, 0, 0), .right = nd_column_range(all, 2 * PANEL, 2 * PANEL),
                  .overlaps = nd_column_range(all, 4 * PANEL, 4 * PANEL + 1),
                  .partial_products = nd_column_range(all, 4 * PANEL + 1, all.cols)};
    nd_status status = reduce(t, out, tau, threads);
    nd_block_release(&scratch);
    return status;
}
