/* LU with partial pivoting, and what follows from it. Pivots count from 1, as in LAPACK. */
#include <string.h>

#include "runtime/lapack.h"
#include "held.h"
#include "methods.h"
#include "panels.h"
#include "passes.h"
#include "staging.h"
#include "triangular.h"
#include "unblocked.h"
#include "update.h"

#define LARGEST_UNBLOCKED 16 /* up to this order, plain loops finish before getrf has started */
#define SMALLEST_INVERTED_BY_STRIPS 128

typedef struct {
    const int64_t *pivots;
    nd_range rows;
} permutation;

static void exchange_rows(nd_tile a, void *context) {
    const permutation *p = context;
    nd_unblocked[a.dtype]->exchange_rows(a, p->pivots, p->rows);
}

static nd_status permute(nd_tile b, const int64_t *pivots, nd_range rows, const nd_means *means) {
    return nd_visit_strips(b, ND_WRITE, exchange_rows, &(permutation){pivots, rows}, means);
}

/* A zero pivot is no failure here: it stays on the diagonal, where it makes the determinant zero. */
static nd_status factor_panel(nd_tile a, nd_range panel, void *context) {
    int64_t *pivots = (int64_t *)context + panel.begin, info;
    a = nd_subtile(a, panel.begin, panel.begin, a.rows, panel.end - panel.begin);
    ND_TRY(ND_LAPACK(ND_GETRF, ND_BLOCKS(a), 1, &a.rows, &a.cols, a.data, ND_LEADING(a), pivots, &info));
    for (int64_t i = 0; i < a.cols; i++) pivots[i] += panel.begin;
    return ND_OK;
}

/* Brings columns up to date with a panel, whose own are `factor`. */
static nd_status eliminate(nd_tile factor, nd_range panel, const int64_t *pivots, nd_tile target, nd_means means) {
    nd_tile top = nd_row_range(target, panel.begin, panel.end);
    ND_TRY(permute(target, pivots, panel, &means));
    ND_TRY(nd_solve_triangular(nd_row_range(factor, panel.begin, panel.end), ND_UNIT_LOWER, top, means));
    return nd_add_product(nd_row_range(target, panel.end, target.rows), -1,
                          nd_row_range(factor, panel.end, factor.rows), top, means);
}

static nd_status apply_panel(nd_tile a, nd_range panel, nd_range columns, void *pivots) {
    return eliminate(nd_column_range(a, panel.begin, panel.end), panel, pivots,
                     nd_column_range(a, columns.begin, columns.end), ND_ALONE);
}

/* A panel is read until the end, so only then can it take the exchanges of the panels after it. */
static nd_status catch_up_panel(void *context, int64_t index) {
    const nd_panel_method *m = context;
    int64_t end = (index + 1) * m->width;
    exchange_rows(nd_column_range(m->a, end - m->width, end), &(permutation){m->context, {end, m->a.cols}});
    return ND_OK;
}

static nd_status factor_in_memory(nd_tile a, int64_t *pivots, int threads) {
    if (a.rows <= LARGEST_UNBLOCKED) {
        nd_unblocked[a.dtype]->lu(a, pivots);
        return ND_OK;
    }
    nd_panel_method method = {a, nd_panel_width(a.cols), threads, pivots, factor_panel, apply_panel};
    ND_TRY(nd_factor_panels(&method));
    return nd_run_tasks(nd_ceil_div(a.cols, method.width) - 1, threads, catch_up_panel, &method);
}

/* Earlier panels are still in the order of their own time, so each is applied after its own exchanges. */
static nd_status factor_held_panel(const nd_held_method *m, nd_range panel, nd_tile held) {
    int64_t *pivots = m->context;
    for (int64_t first = 0; first < panel.begin; first += m->width)
        ND_TRY(
            eliminate(nd_columns(m->a, first, m->width), (nd_range){first, first + m->width}, pivots, held, m->means));
    ND_TRY(factor_in_memory(nd_row_range(held, panel.begin, held.rows), pivots + panel.begin, m->means.threads));
    for (int64_t i = panel.begin; i < panel.end; i++) pivots[i] += panel.begin;
    return ND_OK;
}

static nd_status factor(nd_tile a, int64_t *pivots, nd_means means) {
    if (!nd_stream_of(&means, a)->storage) return factor_in_memory(a, pivots, means.threads);
    int64_t width = nd_held_width(a);
    ND_TRY(nd_factor_held_panels(&(nd_held_method){a, a, width, ND_WHOLE, means, pivots, factor_held_panel}));
    for (int64_t end = width; end < a.cols; end += width)
        ND_TRY(permute(nd_column_range(a, end - width, end), pivots, (nd_range){end, a.rows}, &means));
    return ND_OK;
}

static nd_status run_lu(const nd_problem *p) {
    return factor(p->operands[0], (int64_t *)p->operands[1].data, p->means);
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
    ND_TRY(permute(b, pivots, (nd_range){0, b.rows}, &p->means));
    ND_TRY(nd_solve_triangular(lu, ND_UNIT_LOWER, b, p->means));
    return nd_solve_triangular(lu, ND_UPPER, b, p->means);
}

static nd_status invert_lower_strip(void *context, int64_t index) {
    const nd_problem *p = context;
    int64_t n = p->operands[0].rows, width = nd_panel_width(n), first = index * width;
    return nd_solve_triangular(nd_subtile(p->operands[1], first, first, n, n), ND_UNIT_LOWER,
                               nd_subtile(p->operands[0], first, first, n, width), nd_on_one_thread(p->means));
}

/* With the exchanges left to the end, the first solution is triangular, and takes a third of the work. */
static nd_status run_lu_invert(const nd_problem *p) {
    nd_tile b = p->operands[0], lu = p->operands[1];
    if (b.rows < SMALLEST_INVERTED_BY_STRIPS) return run_lu_solve(p);
    ND_TRY(nd_require_regular(lu, &p->means));
    ND_TRY(nd_run_tasks(nd_ceil_div(b.cols, nd_panel_width(b.rows)), p->means.threads, invert_lower_strip, (void *)p));
    ND_TRY(nd_solve_triangular(lu, ND_UPPER, b, p->means));
    return permute(nd_transposed(b), (const int64_t *)p->operands[2].data, (nd_range){b.rows - 1, -1}, &p->means);
}

typedef struct {
    void *sizes;
    int64_t exponent;
} balance;

static void measure_rows(nd_tile strip, void *b) {
    nd_unblocked[strip.dtype]->measure_rows(strip, ((balance *)b)->sizes);
}

static void balance_rows(nd_tile strip, void *context) {
    balance *b = context;
    b->exponent = nd_unblocked[strip.dtype]->balance_rows(strip, b->sizes);
}

static nd_status run_determinant(const nd_problem *p) {
    nd_tile a = p->operands[1], diagonal = nd_diagonal(a);
    const nd_unblocked_loops *loops = nd_unblocked[a.dtype];
    int64_t *pivots = (int64_t *)p->operands[2].data;
    nd_means alone = nd_on_one_thread(p->means);
    balance b = {memset(pivots, 0, (size_t)a.rows * sizeof *pivots)};
    ND_TRY(nd_visit_strips(a, ND_READ, measure_rows, &b, &alone));
    if (loops->are_unbalanced(b.sizes, a.rows)) ND_TRY(nd_visit_strips(a, ND_WRITE, balance_rows, &b, &alone));
    ND_TRY(factor(a, pivots, p->means));
    nd_stage stage;
    ND_TRY(nd_stage_block(&stage, &p->means, &diagonal));
    loops->determinant(diagonal, pivots, b.exponent, p->operands[0].data, p->operands[3].data);
    nd_unstage_block(&stage, false);
    return ND_OK;
}

const nd_method nd_lu_method = {run_lu, .stages_blocks = true},
                nd_lu_solve_method = {run_lu_solve, .stages_blocks = true, .writes_only_first = true},
                nd_lu_invert_method = {run_lu_invert, .stages_blocks = true, .writes_only_first = true},
                nd_determinant_method = {run_determinant, .stages_blocks = true};
