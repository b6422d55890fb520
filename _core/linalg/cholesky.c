#include "kernels/linalg/loops.h"
#include "methods.h"
#include "panels.h"
#include "staging.h"
#include "triangular.h"
#include "unblocked.h"
#include "update.h"

static nd_status apply_panel(nd_tile a, nd_range panel, nd_range columns, void *means) {
    nd_tile below = nd_row_range(a, columns.begin, a.rows);
    return nd_subtract_gram(nd_column_range(below, columns.begin, columns.end),
                            nd_column_range(below, panel.begin, panel.end), *(nd_means *)means);
}

static nd_status solve_below(nd_tile a, nd_range panel, nd_means means) {
    nd_tile columns = nd_column_range(a, panel.begin, panel.end);
    return nd_solve_triangular(nd_conjugate(nd_row_range(columns, panel.begin, panel.end)), ND_LOWER,
                               nd_transposed(nd_row_range(columns, panel.end, a.rows)), means);
}

/* Factors by halves a block that lies on the diagonal from row `first`. */
static nd_status factor_square(nd_tile a, int64_t first) {
    int64_t n = a.rows, half = nd_round_up(n / 2, ND_LEAF_ORDER);
    if (n <= ND_LEAF_ORDER) {
        int64_t minor = nd_unblocked[a.dtype]->cholesky(a);
        if (minor == 0) return ND_OK;
        return nd_fail(ND_VALUE_ERROR,
                       "is not positive definite: its leading minor of order %" PRId64 " is not positive",
                       first + minor);
    }
    nd_range left = {0, half}, right = {half, n};
    ND_TRY(factor_square(nd_subtile(a, 0, 0, half, half), first));
    ND_TRY(solve_below(a, left, ND_ALONE));
    ND_TRY(apply_panel(a, left, right, &ND_ALONE));
    return factor_square(nd_subtile(a, half, half, n, n), first + half);
}

static nd_status factor_panel(nd_tile a, nd_range panel, void *means) {
    int64_t n = panel.end - panel.begin;
    nd_tile diagonal = nd_subtile(a, panel.begin, panel.begin, n, n);
    nd_stage stage;
    ND_TRY(nd_stage_block(&stage, means, &diagonal));
    nd_status status = factor_square(diagonal, panel.begin);
    nd_clear_above_diagonal(diagonal);
    nd_unstage_block(&stage, true);
    if (status != ND_OK || panel.end == a.rows) return status;
    nd_clear_matrix(means, nd_subtile(a, panel.begin, panel.end, n, a.cols));
    return solve_below(a, panel, *(nd_means *)means);
}

static nd_status run_cholesky(const nd_problem *p) {
    nd_tile a = p->operands[0];
    nd_means each = nd_on_one_thread(p->means);
    if (a.rows <= ND_LEAF_ORDER) return factor_panel(a, (nd_range){0, a.rows}, &each);
    return nd_factor_panels(
        &(nd_panel_method){a, nd_panel_width(a.rows), p->means.threads, &each, factor_panel, apply_panel});
}

const nd_method nd_cholesky_method = {run_cholesky, .stages_blocks = true};
