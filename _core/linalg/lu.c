/* LU with partial pivoting, and what follows from it. Pivots count from 1, as in LAPACK. */
#include "runtime/lapack.h"
#include "methods.h"
#include "panels.h"
#include "staging.h"
#include "triangular.h"
#include "unblocked.h"
#include "update.h"

#define LARGEST_UNBLOCKED 16  /* up to this order, plain loops finish before getrf has started */
#define EXCHANGED_COLUMNS 512 /* for one task */

static void exchange_rows(nd_tile a, const int64_t *pivots, nd_range rows) {
    nd_unblocked[a.dtype]->exchange_rows(a, pivots, rows);
}

/* A zero pivot is no failure here: it stays on the diagonal, where it makes the determinant zero. */
static nd_status factor_panel(nd_tile a, nd_range panel, void *context) {
    int64_t *pivots = (int64_t *)context + panel.begin, info;
    a = nd_subtile(a, panel.begin, panel.begin, a.rows, panel.end - panel.begin);
    ND_TRY(ND_LAPACK(ND_GETRF, ND_BLOCKS(a), 1, &a.rows, &a.cols, a.data, ND_LEADING(a), pivots, &info));
    for (int64_t i = 0; i < a.cols; i++) pivots[i] += panel.begin;
    return ND_OK;
}

static nd_status apply_panel(nd_tile a, nd_range panel, nd_range columns, void *pivots) {
    nd_tile factor = nd_column_range(a, panel.begin, panel.end),
            target = nd_column_range(a, columns.begin, columns.end);
    nd_tile top = nd_row_range(target, panel.begin, panel.end);
    exchange_rows(target, pivots, panel);
    ND_TRY(nd_solve_triangular(nd_row_range(factor, panel.begin, panel.end), ND_UNIT_LOWER, top, ND_ALONE));
    return nd_add_product(nd_row_range(target, panel.end, a.rows), -1, nd_row_range(factor, panel.end, a.rows), top,
                          ND_ALONE);
}

/* A panel is read until the end, so only then can it take the exchanges of the panels after it. */
static nd_status catch_up_panel(void *context, int64_t index) {
    const nd_panel_method *m = context;
    int64_t end = (index + 1) * m->width;
    exchange_rows(nd_column_range(m->a, end - m->width, end), m->context, (nd_range){end, m->a.rows});
    return ND_OK;
}

static nd_status factor(nd_tile a, int64_t *pivots, int threads) {
    if (a.rows <= LARGEST_UNBLOCKED) {
        nd_unblocked[a.dtype]->lu(a, pivots);
        return ND_OK;
    }
    nd_panel_method method = {a, nd_panel_width(a.rows), threads, pivots, factor_panel, apply_panel};
    ND_TRY(nd_factor_panels(&method));
    return nd_run_tasks(nd_ceil_div(a.cols, method.width) - 1, threads, catch_up_panel, &method);
}

static nd_status run_lu(const nd_problem *p) {
    return factor(p->operands[0], (int64_t *)p->operands[1].data, p->means.threads);
}

typedef struct {
    nd_tile b;
    const int64_t *pivots;
    const nd_means *means;
    int64_t strip;
} permutation;

static nd_status permute_strip(void *context, int64_t index) {
    const permutation *p = context;
    nd_tile strip = nd_subtile(p->b, 0, index * p->strip, p->b.rows, p->strip);
    nd_stage stage;
    ND_TRY(nd_stage_block(&stage, p->means, &strip));
    exchange_rows(strip, p->pivots, (nd_range){0, strip.rows});
    nd_unstage_block(&stage, true);
    return ND_OK;
}

static nd_status permute(nd_tile b, const int64_t *pivots, const nd_means *means) {
    int64_t strip = nd_is_at_hand(means, b) ? EXCHANGED_COLUMNS : nd_ceil_div(nd_staged_size(b.dtype), b.rows);
    permutation p = {b, pivots, means, strip};
    return nd_run_tasks(nd_ceil_div(b.cols, strip), means->threads, permute_strip, &p);
}

static nd_status run_lu_solve(const nd_problem *p) {
    nd_tile b = p->operands[0], lu = p->operands[1];
    const int64_t *pivots = (const int64_t *)p->operands[2].data;
    ND_TRY(nd_require_regular(lu, &p->means));
    if (b.cols <= ND_LARGEST_UNBLOCKED_SOLVE / (b.rows * b.rows)) { /* planning would take longer than solving */
        const nd_unblocked_loops *loops = nd_unblocked[b.dtype];
        loops->exchange_rows(b, pivots, (nd_range){0, b.rows});
        loops->substitute(lu, ND_UNIT_LOWER, b);
        loops->substitute(lu, ND_UPPER, b);
        return ND_OK;
    }
    ND_TRY(permute(b, pivots, &p->means));
    ND_TRY(nd_solve_triangular(lu, ND_UNIT_LOWER, b, p->means));
    return nd_solve_triangular(lu, ND_UPPER, b, p->means);
}

static nd_status run_determinant(const nd_problem *p) {
    nd_tile a = p->operands[1];
    int64_t *pivots = (int64_t *)p->operands[2].data, exponent = nd_unblocked[a.dtype]->balance_rows(a, pivots);
    ND_TRY(factor(a, pivots, p->means.threads));
    nd_unblocked[a.dtype]->determinant(a, pivots, exponent, p->operands[0].data, p->operands[3].data);
    return ND_OK;
}

const nd_method nd_lu_method = {run_lu},
                nd_lu_solve_method = {run_lu_solve, .stages_blocks = true, .writes_only_first = true},
                nd_determinant_method = {run_determinant};
