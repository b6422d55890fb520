/* QR, the singular value decomposition and least squares. */
#include <math.h>

#include "driver.h"
#include "unblocked.h"

#define QR_BLOCK 32   /* the columns that geqrf takes at once, if it has the workspace */
#define GELSD_LEAF 25 /* the order at which LAPACK stops dividing, which its size formulas call SMLSIZ */

static nd_workspace_sizes qr_minimum(const nd_problem *p) {
    nd_tile a = p->operands[0];
    return (nd_workspace_sizes){.own = nd_min(a.rows, a.cols), .work = a.cols};
}

/* The query goes to geqrf alone, but for all of a, which also covers what ungqr would like. */
static nd_status call_qr(const nd_problem *p, const nd_workspace *w, int threads, int64_t *info) {
    nd_tile a = p->operands[0], r = p->operands[1];
    bool query = w->work_count < 0;
    int64_t reflectors = nd_min(a.rows, r.cols);
    ND_TRY(ND_LAPACK(ND_GEQRF, ND_BLOCKS(a), threads, &a.rows, query ? &a.cols : &r.cols, a.data, ND_LEADING(a), w->own,
                     w->work, &w->work_count, info));
    if (query) return ND_OK;
    nd_tile_convert(r, nd_subtile(a, 0, 0, r.rows, r.cols));
    nd_clear_above_diagonal(nd_transposed(r));
    return ND_LAPACK(ND_UNGQR, ND_BLOCKS(a), threads, &a.rows, &r.rows, &reflectors, a.data, ND_LEADING(a), w->own,
                     w->work, &w->work_count, info);
}

static const nd_driver qr = {qr_minimum, call_qr, .largest_threaded_side = 4096};

static int64_t qr_bytes(const nd_problem *p) { return nd_driver_bytes(&qr, p); }
static nd_status run_qr(const nd_problem *p) { return nd_run_driver(&qr, p); }

/* With right-hand sides it is unmqr that answers the query, so geqrf's wish is made part of the minimum. */
static nd_workspace_sizes triangularize_minimum(const nd_problem *p) {
    nd_tile a = p->operands[0];
    return (nd_workspace_sizes){.own = a.cols, .work = QR_BLOCK * nd_max(a.cols, p->operands[1].cols)};
}

static nd_status call_triangularize(const nd_problem *p, const nd_workspace *w, int threads, int64_t *info) {
    nd_tile a = p->operands[0], b = p->operands[1];
    ND_TRY(ND_LAPACK(ND_GEQRF, ND_BLOCKS(a), threads, &a.rows, &a.cols, a.data, ND_LEADING(a), w->own, w->work,
                     &w->work_count, info));
    if (b.cols > 0)
        ND_TRY(ND_LAPACK(ND_UNMQR, ND_BLOCKS(a, b), threads, "L", nd_is_complex(a.dtype) ? "C" : "T", &b.rows, &b.cols,
                         &a.cols, a.data, ND_LEADING(a), w->own, b.data, ND_LEADING(b), w->work, &w->work_count, info));
    if (w->work_count >= 0) nd_clear_above_diagonal(nd_transposed(nd_row_range(a, 0, a.cols)));
    return ND_OK;
}

static const nd_driver triangularize = {triangularize_minimum, call_triangularize, .largest_threaded_side = 4096};

static int64_t triangularize_bytes(const nd_problem *p) { return nd_driver_bytes(&triangularize, p); }
static nd_status run_triangularize(const nd_problem *p) { return nd_run_driver(&triangularize, p); }

static char gesdd_job(const nd_problem *p) {
    nd_tile u = p->operands[2], vh = p->operands[3];
    return u.rows == 0 ? 'N' : u.rows == u.cols && vh.rows == vh.cols ? 'A' : 'S';
}

static nd_workspace_sizes gesdd_minimum(const nd_problem *p) {
    nd_tile a = p->operands[0];
    int64_t few = nd_min(a.rows, a.cols), many = nd_max(a.rows, a.cols);
    bool vectors = gesdd_job(p) != 'N';
    /* A matrix twice as long as it is wide is first reduced to a square, after which its length is
     * immaterial. */
    int64_t length = gesdd_job(p) == 'A' ? many : nd_min(many, 2 * few);
    nd_workspace_sizes sizes = {.integers = 8 * few};
    if (nd_is_complex(a.dtype)) {
        sizes.reals = vectors ? few * nd_max(5 * few + 7, 2 * nd_min(many, 2 * few) + 2 * few + 1) : 7 * few;
        sizes.work = (vectors ? few * few : 0) + 3 * few + length;
    } else {
        sizes.work = vectors ? 4 * few * few + 7 * few + length : 10 * few + length;
    }
    return sizes;
}

static nd_status call_gesdd(const nd_problem *p, const nd_workspace *w, int threads, int64_t *info) {
    nd_tile a = p->operands[0], u = p->operands[2], vh = p->operands[3];
    char job = gesdd_job(p), *values = p->operands[1].data;
    if (nd_is_complex(a.dtype))
        return ND_LAPACK(ND_GESDD, ND_BLOCKS(a, u, vh), threads, &job, &a.rows, &a.cols, a.data, ND_LEADING(a), values,
                         u.data, ND_LEADING(u), vh.data, ND_LEADING(vh), w->work, &w->work_count, w->reals, w->integers,
                         info);
    return ND_LAPACK(ND_GESDD, ND_BLOCKS(a, u, vh), threads, &job, &a.rows, &a.cols, a.data, ND_LEADING(a), values,
                     u.data, ND_LEADING(u), vh.data, ND_LEADING(vh), w->work, &w->work_count, w->integers, info);
}

static const nd_driver gesdd = {gesdd_minimum, call_gesdd, .largest_threaded_side = 4096};

static int64_t svd_bytes(const nd_problem *p) { return nd_driver_bytes(&gesdd, p); }

static nd_status run_svd(const nd_problem *p) {
    ND_TRY(nd_require_finite(nd_largest(p->operands[0])));
    return nd_run_driver(&gesdd, p);
}

static nd_workspace_sizes gelsd_minimum(const nd_problem *p) {
    nd_tile a = p->operands[0];
    int64_t few = nd_min(a.rows, a.cols), sides = p->operands[1].cols;
    int64_t levels = nd_max(0, (int64_t)log2((double)few / (GELSD_LEAF + 1))) + 2;
    int64_t tree = few * (12 + 2 * GELSD_LEAF + 8 * levels + sides) + (GELSD_LEAF + 1) * (GELSD_LEAF + 1);
    nd_workspace_sizes sizes = {.integers = few * (3 * levels + 11), .work = tree + a.cols};
    if (nd_is_complex(a.dtype)) {
        sizes.reals = tree + a.cols + (3 * GELSD_LEAF + 2 + a.cols) * sides;
        sizes.work = few * (2 + sides) + a.cols;
    }
    return sizes;
}

static nd_status call_gelsd(const nd_problem *p, const nd_workspace *w, int threads, int64_t *info) {
    nd_tile a = p->operands[0], b = p->operands[1];
    char *values = p->operands[2].data, *rank = p->operands[3].data;
    nd_scalar cutoff = nd_real_scalar(a.dtype, p->cutoff);
    if (nd_is_complex(a.dtype))
        return ND_LAPACK(ND_GELSD, ND_BLOCKS(a, b), threads, &a.rows, &a.cols, &b.cols, a.data, ND_LEADING(a), b.data,
                         ND_LEADING(b), values, &cutoff, rank, w->work, &w->work_count, w->reals, w->integers, info);
    return ND_LAPACK(ND_GELSD, ND_BLOCKS(a, b), threads, &a.rows, &a.cols, &b.cols, a.data, ND_LEADING(a), b.data,
                     ND_LEADING(b), values, &cutoff, rank, w->work, &w->work_count, w->integers, info);
}

static const nd_driver gelsd = {gelsd_minimum, call_gelsd, .largest_threaded_side = 4096};

static int64_t lstsq_bytes(const nd_problem *p) { return nd_driver_bytes(&gelsd, p); }

static nd_status run_lstsq(const nd_problem *p) { return nd_run_driver(&gelsd, p); }

const nd_method nd_qr_method = {run_qr, qr_bytes}, nd_svd_method = {run_svd, svd_bytes},
                nd_lstsq_method = {run_lstsq, lstsq_bytes},
                nd_triangularize_method = {run_triangularize, triangularize_bytes};
