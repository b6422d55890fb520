#include "householder.h"

#include "runtime/lapack.h"
#include "arena.h"
#include "panels.h"
#include "passes.h"
#include "reflectors.h"
#include "unblocked.h"
#include "update.h"

#define WIDEST_STRIP 512

typedef struct {
    nd_tile r;
    nd_tile factors; /* the triangular one of each panel, side by side */
    nd_tile spare;   /* as large as a panel */
} state;

static state lay_out(nd_arena *arena, const nd_problem *p) {
    nd_tile a = p->operands[0], r = p->operands[1];
    int64_t width = nd_min(nd_min(nd_panel_width(r.cols), ND_REFLECTOR_BLOCK), r.cols);
    nd_tile factors = nd_carve_matrix(arena, width, r.cols, a.dtype);
    return (state){r, factors, nd_carve_matrix(arena, a.rows, width, a.dtype)};
}

int64_t nd_blocked_qr_bytes(const nd_problem *p) {
    nd_arena arena = {0};
    lay_out(&arena, p);
    return arena.used;
}

static nd_tile vectors_of(nd_tile a, nd_range panel) {
    return nd_subtile(a, panel.begin, panel.begin, a.rows, panel.end - panel.begin);
}

static nd_tile factor_of(const state *s, nd_range panel) {
    return nd_subtile(s->factors, 0, panel.begin, panel.end - panel.begin, panel.end - panel.begin);
}

/* Its columns of R are then final, and leave, so that the reflectors' ones and zeros can be written out. */
static nd_status factor_panel(nd_tile a, nd_range panel, void *context) {
    const state *s = context;
    nd_tile v = vectors_of(a, panel), factor = factor_of(s, panel), r = nd_column_range(s->r, panel.begin, panel.end);
    int64_t info;
    ND_TRY(ND_LAPACK(ND_GEQRT3, ND_BLOCKS(v, factor), 1, &v.rows, &v.cols, v.data, ND_LEADING(v), factor.data,
                     ND_LEADING(factor), &info));
    nd_tile_convert(nd_row_range(r, 0, panel.end), nd_subtile(a, 0, panel.begin, panel.end, v.cols));
    nd_clear_above_diagonal(nd_transposed(nd_row_range(r, panel.begin, r.rows)));
    nd_complete_block(v, factor);
    return ND_OK;
}

static nd_status apply_panel(nd_tile a, nd_range panel, nd_range columns, void *s) {
    return nd_apply_block(vectors_of(a, panel), nd_adjoint(factor_of(s, panel)),
                          nd_subtile(a, panel.begin, columns.begin, a.rows, columns.end - columns.begin));
}

typedef struct {
    nd_tile v, factor, q;
    int64_t strip;
} application;

static nd_status apply_to_strip(void *context, int64_t index) {
    const application *a = context;
    return nd_apply_block(a->v, a->factor, nd_columns(a->q, index * a->strip, a->strip));
}

/* From the last panel to the first, each makes way for its own columns of the identity. */
static nd_status form_q(nd_tile q, const state *s, int threads) {
    int64_t n = s->r.cols, width = s->factors.rows;
    ND_TRY(nd_set_identity(nd_subtile(q, n, n, q.rows, q.cols), threads));
    nd_clear_matrix(&ND_ALONE, nd_subtile(q, 0, n, n, q.cols));
    for (int64_t first = (n - 1) / width * width; first >= 0; first -= width) {
        nd_range panel = {first, nd_min(first + width, n)};
        nd_tile own = vectors_of(q, panel), rest = nd_subtile(q, first, first, q.rows, q.cols);
        application a = {nd_subtile(s->spare, 0, 0, own.rows, own.cols), factor_of(s, panel), rest,
                         nd_strip_width(rest.cols, WIDEST_STRIP, threads)};
        nd_tile_convert(a.v, own);
        nd_clear_matrix(&ND_ALONE, nd_columns(q, first, own.cols));
        nd_set_diagonal_to_one(own);
        ND_TRY(nd_run_tasks(nd_ceil_div(rest.cols, a.strip), threads, apply_to_strip, &a));
    }
    return ND_OK;
}

nd_status nd_blocked_qr(const nd_problem *p) {
    state s = lay_out(&(nd_arena){p->workspace}, p);
    nd_tile q = p->operands[0];
    ND_TRY(nd_factor_panels(&(nd_panel_method){nd_column_range(q, 0, s.r.cols), s.factors.rows, p->means.threads, &s,
                                               factor_panel, apply_panel}));
    return p->triangle_only ? ND_OK : form_q(q, &s, p->means.threads);
}
