/* QR and the singular value decomposition. LAPACK has the small matrices. */
#include "driver.h"
#include "householder.h"
#include "singular.h"
#include "unblocked.h"

#define SMALLEST_QR_ON_POOL (96 * 96) /* elements */
#define SMALLEST_SVD_ON_POOL 64       /* columns */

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
    if (p->triangle_only) return ND_OK;
    return ND_LAPACK(ND_UNGQR, ND_BLOCKS(a), threads, &a.rows, &r.rows, &reflectors, a.data, ND_LEADING(a), w->own,
                     w->work, &w->work_count, info);
}

static const nd_driver geqrf = {qr_minimum, call_qr};

static bool qr_runs_on_pool(const nd_problem *p) {
    nd_tile a = p->operands[0];
    return a.rows >= a.cols && a.rows * a.cols >= SMALLEST_QR_ON_POOL;
}

static int64_t qr_bytes(const nd_problem *p) {
    return qr_runs_on_pool(p) ? nd_blocked_qr_bytes(p) : nd_driver_bytes(&geqrf, p);
}

static nd_status run_qr(const nd_problem *p) {
    return qr_runs_on_pool(p) ? nd_blocked_qr(p) : nd_run_driver(&geqrf, p);
}

static char svd_job(const nd_problem *p) {
    nd_tile u = p->operands[2], vh = p->operands[3];
    return u.rows == 0 ? 'N' : u.rows == u.cols && vh.rows == vh.cols ? 'A' : 'S';
}

static nd_workspace_sizes gesdd_minimum(const nd_problem *p) {
    nd_tile a = p->operands[0];
    int64_t few = nd_min(a.rows, a.cols), many = nd_max(a.rows, a.cols);
    bool vectors = svd_job(p) != 'N';
    /* A matrix twice as long as it is wide is first reduced to a square, after which its length is
     * immaterial. */
    int64_t length = svd_job(p) == 'A' ? many : nd_min(many, 2 * few);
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
    char job = svd_job(p), *values = p->operands[1].data;
    if (nd_is_complex(a.dtype))
        return ND_LAPACK(ND_GESDD, ND_BLOCKS(a, u, vh), threads, &job, &a.rows, &a.cols, a.data, ND_LEADING(a), values,
                         u.data, ND_LEADING(u), vh.data, ND_LEADING(vh), w->work, &w->work_count, w->reals, w->integers,
                         info);
    return ND_LAPACK(ND_GESDD, ND_BLOCKS(a, u, vh), threads, &job, &a.rows, &a.cols, a.data, ND_LEADING(a), values,
                     u.data, ND_LEADING(u), vh.data, ND_LEADING(vh), w->work, &w->work_count, w->integers, info);
}

static const nd_driver gesdd = {gesdd_minimum, call_gesdd};

static bool svd_runs_on_pool(const nd_problem *p) {
    nd_tile a = p->operands[0];
    return a.rows >= a.cols && a.cols >= SMALLEST_SVD_ON_POOL;
}

static int64_t svd_bytes(const nd_problem *p) {
    return svd_runs_on_pool(p) ? nd_singular_triplets_bytes(p) : nd_driver_bytes(&gesdd, p);
}

static nd_status run_svd(const nd_problem *p) {
    double largest = nd_largest(p->operands[0]);
    ND_TRY(nd_require_finite(largest));
    return svd_runs_on_pool(p) ? nd_singular_triplets(p, largest) : nd_run_driver(&gesdd, p);
}

static nd_workspace_sizes gesvd_minimum(const nd_problem *p) {
    nd_tile a = p->operands[0];
    int64_t few = nd_min(a.rows, a.cols);
    return (nd_workspace_sizes){.reals = 5 * few, .work = 5 * few + nd_max(a.rows, a.cols)};
}

static nd_status call_gesvd(const nd_problem *p, const nd_workspace *w, int threads, int64_t *info) {
    nd_tile a = p->operands[0], u = p->operands[2], vh = p->operands[3];
    char job = svd_job(p), *values = p->operands[1].data;
    if (nd_is_complex(a.dtype))
        return ND_LAPACK(ND_GESVD, ND_BLOCKS(a, u, vh), threads, &job, &job, &a.rows, &a.cols, a.data, ND_LEADING(a),
                         values, u.data, ND_LEADING(u), vh.data, ND_LEADING(vh), w->work, &w->work_count, w->reals,
                         info);
    return ND_LAPACK(ND_GESVD, ND_BLOCKS(a, u, vh), threads, &job, &job, &a.rows, &a.cols, a.data, ND_LEADING(a),
                     values, u.data, ND_LEADING(u), vh.data, ND_LEADING(vh), w->work, &w->work_count, info);
}

static const nd_driver gesvd = {gesvd_minimum, call_gesvd};

static int64_t patient_svd_bytes(const nd_problem *p) { return nd_driver_bytes(&gesvd, p); }

static nd_status run_patient_svd(const nd_problem *p) {
    ND_TRY(nd_require_finite(nd_largest(p->operands[0])));
    return nd_run_driver(&gesvd, p);
}

const nd_method nd_qr_method = {run_qr, qr_bytes}, nd_svd_method = {run_svd, svd_bytes},
                nd_patient_svd_method = {run_patient_svd, patient_svd_bytes};
