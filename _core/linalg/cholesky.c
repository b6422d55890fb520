#include "methods.h"
#include "panels.h"
#include "simd.h"
#include "triangular.h"
#include "unblocked.h"
#include "update.h"

static nd_status apply_panel(nd_matrix a, nd_range panel, nd_range columns, void *unused) {
    nd_matrix below = nd_row_range(a, columns.begin, a.rows);
    return nd_subtract_gram(nd_column_range(below, columns.begin, columns.end),
                            nd_column_range(below, panel.begin, panel.end));
}

/* Factors the diagonal block by halves, and then solves for the rows under it. */
static nd_status factor_columns(nd_matrix a, nd_range panel) {
    int64_t n = panel.end - panel.begin;
    nd_matrix diagonal = nd_submatrix(a, panel.begin, panel.begin, n, n);
    if (n <= ND_LEAF_ORDER) {
        int64_t minor = nd_unblocked[a.dtype]->cholesky(diagonal);
        if (minor)
            return nd_fail(ND_VALUE_ERROR,
                           "is not positive definite: its leading minor of order %" PRId64 " is not positive",
                           panel.begin + minor);
    } else {
        nd_matrix above = nd_row_range(a, 0, panel.end);
        nd_range left = {panel.begin, panel.begin + nd_round_up(n / 2, ND_LEAF_ORDER)}, right = {left.end, panel.end};
        ND_TRY(factor_columns(above, left));
        ND_TRY(apply_panel(above, left, right, NULL));
        ND_TRY(factor_columns(above, right));
    }
    if (panel.end == a.rows) return ND_OK;
    nd_matrix below = nd_submatrix(a, panel.end, panel.begin, a.rows, n);
    return nd_solve_triangular(nd_conjugate(diagonal), ND_LOWER, nd_transpose(below), 1);
}

static nd_status factor_panel(nd_matrix a, nd_range panel, void *unused) {
    nd_clear_above_diagonal(nd_submatrix(a, panel.begin, panel.begin, panel.end - panel.begin, a.cols));
    return factor_columns(a, panel);
}

static nd_status run_cholesky(const nd_problem *p) {
    nd_matrix a = p->operands[0];
    if (a.rows <= ND_LEAF_ORDER) return factor_panel(a, (nd_range){0, a.rows}, NULL);
    return nd_factor_panels(&(nd_panel_method){a, nd_panel_width(a.rows), p->threads, NULL, factor_panel, apply_panel});
}

const nd_method nd_cholesky_method = {run_cholesky};
