/* Eigenvalues and eigenvectors. */
#include "driver.h"
#include "symmetric.h"
#include "unblocked.h"

#define SMALLEST_ON_POOL 128 /* a smaller matrix is left to LAPACK, on one thread */

static bool wants_vectors(const nd_problem *p) { return p->operands[2].rows > 0; }

static nd_workspace_sizes heevd_minimum(const nd_problem *p) {
    int64_t n = p->operands[0].rows;
    bool is_complex = nd_is_complex(p->operands[0].dtype);
    if (!wants_vectors(p)) return (nd_workspace_sizes){.reals = n, .integers = 1, .work = 2 * n + 1};
    return (nd_workspace_sizes){.reals = is_complex ? 1 + 5 * n + 2 * n * n : 0,
                                .integers = 3 + 5 * n,
                                .work = is_complex ? 2 * n + n * n : 1 + 6 * n + 2 * n * n};
}

static nd_status call_heevd(const nd_problem *p, const nd_workspace *w, int threads, int64_t *info) {
    nd_tile a = p->operands[0];
    const char *job = wants_vectors(p) ? "V" : "N";
    if (nd_is_complex(a.dtype))
        return ND_LAPACK(ND_HEEVD, ND_BLOCKS(a), threads, job, "L", &a.rows, a.data, ND_LEADING(a), p->operands[1].data,
                         w->work, &w->work_count, w->reals, &w->real_count, w->integers, &w->integer_count, info);
    return ND_LAPACK(ND_HEEVD, ND_BLOCKS(a), threads, job, "L", &a.rows, a.data, ND_LEADING(a), p->operands[1].data,
                     w->work, &w->work_count, w->integers, &w->integer_count, info);
}

static const nd_driver heevd = {heevd_minimum, call_heevd, .largest_threaded_side = 2048};

static bool runs_on_pool(const nd_problem *p) {
    return !nd_is_complex(p->operands[0].dtype) && p->operands[0].rows >= SMALLEST_ON_POOL;
}

static int64_t eigh_bytes(const nd_problem *p) {
    return runs_on_pool(p) ? nd_symmetric_eigen_bytes(p) : nd_driver_bytes(&heevd, p);
}

static nd_status run_eigh(const nd_problem *p) {
    double largest = nd_unblocked[p->operands[0].dtype]->largest(p->operands[0], true);
    ND_TRY(nd_require_finite(largest));
    return runs_on_pool(p) ? nd_symmetric_eigen(p, largest) : nd_run_driver(&heevd, p);
}

static nd_workspace_sizes geev_minimum(const nd_problem *p) {
    int64_t n = p->operands[0].rows;
    bool packs_vectors = wants_vectors(p) && !nd_is_complex(p->operands[0].dtype);
    return (nd_workspace_sizes){.own = packs_vectors ? n * n : 0, .reals = 2 * n, .work = 4 * n};
}

static nd_status call_geev(const nd_problem *p, const nd_workspace *w, int threads, int64_t *info) {
    nd_tile a = p->operands[0];
    char *values = p->operands[1].data, *vectors = p->operands[2].data, *parts = w->reals;
    const char *job = wants_vectors(p) ? "V" : "N";
    int64_t n = a.rows;
    if (nd_is_complex(a.dtype))
        return ND_LAPACK(ND_GEEV, ND_BLOCKS(a), threads, "N", job, &n, a.data, ND_LEADING(a), values, NULL, &n, vectors,
                         &n, w->work, &w->work_count, w->reals, info);
    bool query = w->work_count < 0;
    ND_TRY(ND_LAPACK(ND_GEEV, ND_BLOCKS(a), threads, "N", job, &n, a.data, ND_LEADING(a), parts,
                     query ? parts : parts + n * nd_itemsize(a.dtype), NULL, &n, w->own, &n, w->work, &w->work_count,
                     info));
    if (*info == 0 && !query) nd_unblocked[a.dtype]->unpack_eigenpairs(n, parts, w->own, values, vectors);
    return ND_OK;
}

static const nd_driver geev = {geev_minimum, call_geev, .largest_threaded_side = 2048};

static int64_t eig_bytes(const nd_problem *p) { return nd_driver_bytes(&geev, p); }

static nd_status run_eig(const nd_problem *p) {
    ND_TRY(nd_require_finite(nd_largest(p->operands[0])));
    return nd_run_driver(&geev, p);
}

const nd_method nd_eigh_method = {run_eigh, eigh_bytes}, nd_eig_method = {run_eig, eig_bytes};
