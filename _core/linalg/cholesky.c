#include <math.h>

#include "kernels/linalg/loops.h"
#include "held.h"
#include "methods.h"
#include "panels.h"
#include "staging.h"
#include "triangular.h"
#include "unblocked.h"
#include "update.h"

/* A strip of a factor on disk that one thread reads. */
enum { STAGED_BLOCKS = 2, FEWEST_ROWS = 96, MOST_ROWS = 1024 };

static nd_status apply_panel(nd_tile a, nd_range panel, nd_range columns, void *unused) {
    nd_tile below = nd_row_range(a, columns.begin, a.rows);
    return nd_subtract_gram(nd_column_range(below, columns.begin, columns.end),
                            nd_column_range(below, panel.begin, panel.end), ND_ALONE);
}

static nd_status solve_below(nd_tile a, nd_range panel) {
    nd_tile columns = nd_column_range(a, panel.begin, panel.end);
    return nd_solve_triangular(nd_conjugate(nd_row_range(columns, panel.begin, panel.end)), ND_LOWER,
                               nd_transposed(nd_row_range(columns, panel.end, a.rows)), ND_ALONE);
}

/* Factors by halves a block that lies on the diagonal from row `first`. */
static nd_status factor_square(nd_tile a, int64_t first) {
    int64_t n = a.rows, half = nd_round_up(n / 2, ND_LEAF_ORDER);
    if (n <= ND_LEAF_ORDER) {
        int64_t minor = nd_unblocked[a.dtype]->cholesky(a);
        if (minor == 0) return ND_OK;
        return nd_fail(ND_VALUE_ERROR, "is not positive definite: its leading minor of order %" PRId64 " is %s",
                       first + minor, isnan(__real__ nd_value_at(a, minor - 1, minor - 1)) ? "NaN" : "not positive");
    }
    nd_range left = {0, half}, right = {half, n};
    ND_TRY(factor_square(nd_subtile(a, 0, 0, half, half), first));
    ND_TRY(solve_below(a, left));
    ND_TRY(apply_panel(a, left, right, NULL));
    return factor_square(nd_subtile(a, half, half, n, n), first + half);
}

/* `first` points to the row of the whole matrix at which `a` begins. */
static nd_status factor_panel(nd_tile a, nd_range panel, void *first) {
    int64_t n = panel.end - panel.begin;
    nd_tile diagonal = nd_subtile(a, panel.begin, panel.begin, n, n);
    nd_stage stage;
    ND_TRY(nd_stage_block(&stage, &ND_ALONE, &diagonal));
    nd_status status = factor_square(diagonal, *(const int64_t *)first + panel.begin);
    nd_clear_above_diagonal(diagonal);
    nd_unstage_block(&stage, true);
    if (status != ND_OK || panel.end == a.rows) return status;
    nd_clear_matrix(&ND_ALONE, nd_subtile(a, panel.begin, panel.end, n, a.cols));
    return solve_below(a, panel);
}

static nd_status factor_in_memory(nd_tile a, int64_t first, int threads) {
    if (a.cols <= ND_LEAF_ORDER) return factor_panel(a, (nd_range){0, a.cols}, &first);
    return nd_factor_panels(&(nd_panel_method){a, nd_panel_width(a.cols), threads, &first, factor_panel, apply_panel});
}

typedef struct {
    nd_tile below, factor, beside; /* below -= factor @ beside.H */
    const nd_means *means;
    int64_t strip;
} update;

/* A product would take slices across plain rows, and so map each of their pages many times. */
static nd_status update_strip(void *context, int64_t index) {
    const update *u = context;
    int64_t begin = index * u->strip, end = begin + u->strip;
    nd_tile rows = nd_row_range(u->factor, begin, end);
    nd_stage stage;
    ND_TRY(nd_stage_block(&stage, u->means, &rows));
    nd_status status = nd_add_product(nd_row_range(u->below, begin, end), -1, rows, nd_adjoint(u->beside), ND_ALONE);
    nd_unstage_block(&stage, false);
    return status;
}

static nd_status catch_up(nd_tile held, nd_tile factor, const nd_means *means) {
    update u = {nd_row_range(held, held.cols, held.rows), nd_row_range(factor, held.cols, held.rows),
                nd_row_range(factor, 0, held.cols), means};
    int64_t fitting = nd_clamp(STAGED_BLOCKS * nd_staged_size(held.dtype) / factor.cols, FEWEST_ROWS, MOST_ROWS);
    u.strip = nd_strip_width(nd_max(u.below.rows, 1), fitting, means->threads);
    nd_stage stage;
    ND_TRY(nd_stage_block(&stage, means, &u.beside));
    nd_status status = nd_subtract_gram(nd_row_range(held, 0, held.cols), u.beside, *means);
    if (status == ND_OK) status = nd_run_tasks(nd_ceil_div(u.below.rows, u.strip), means->threads, update_strip, &u);
    nd_unstage_block(&stage, false);
    return status;
}

static nd_status factor_held_panel(const nd_held_method *m, nd_range panel, nd_tile held) {
    if (panel.begin > 0) ND_TRY(catch_up(held, nd_subtile(m->a, panel.begin, 0, held.rows, panel.begin), &m->means));
    if (m->source.data == m->a.data)
        nd_clear_matrix(&m->means, nd_subtile(m->a, 0, panel.begin, panel.begin, held.cols));
    return factor_in_memory(held, panel.begin, m->means.threads);
}

static nd_status run_cholesky(const nd_problem *p) {
    nd_tile a = p->operands[0], source = p->operands[1].data ? p->operands[1] : a;
    if (source.data == a.data && !nd_stream_of(&p->means, a)->storage) return factor_in_memory(a, 0, p->means.threads);
    return nd_factor_held_panels(
        &(nd_held_method){a, source, nd_held_width(a), ND_LOWER_PART, p->means, NULL, factor_held_panel});
}

static nd_status run_cholesky_solve(const nd_problem *p) {
    nd_tile b = p->operands[0], factor = p->operands[1];
    ND_TRY(nd_require_regular(factor, &p->means));
    ND_TRY(nd_solve_triangular(factor, ND_LOWER, b, p->means));
    return nd_solve_triangular(nd_adjoint(factor), ND_UPPER, b, p->means);
}

const nd_method nd_cholesky_method = {run_cholesky, .stages_blocks = true, .writes_only_first = true},
                nd_cholesky_solve_method = {run_cholesky_solve, .stages_blocks = true, .writes_only_first = true};
