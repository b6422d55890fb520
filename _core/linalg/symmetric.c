#include "symmetric.h"

#include "driver.h"
#include "passes.h"
#include "reflectors.h"
#include "update.h"

#define COLUMNS_PER_TASK 64

typedef struct {
    nd_tile a, tau, factors, vectors, spare;
    nd_tridiagonal t;
    int64_t *order;
} state;

static state lay_out(nd_arena *arena, const nd_problem *p) {
    state s = {p->operands[0]};
    int64_t n = s.a.rows, vectors = p->operands[2].cols;
    s.t.diagonal = nd_carve_matrix(arena, n, 1, s.a.dtype);
    s.t.subdiagonal = nd_carve_matrix(arena, n, 1, s.a.dtype);
    s.tau = nd_carve_matrix(arena, n, 1, s.a.dtype);
    s.factors = nd_carve_matrix(arena, ND_REFLECTOR_BLOCK, vectors, s.a.dtype);
    s.vectors = nd_carve_matrix(arena, n, vectors, s.a.dtype);
    s.spare = nd_carve_matrix(arena, n, vectors, s.a.dtype);
    s.order = nd_carve(arena, n, sizeof(int64_t));
    return s;
}

int64_t nd_symmetric_eigen_bytes(const nd_problem *p) {
    nd_arena arena = {0};
    lay_out(&arena, p);
    return arena.used;
}

static nd_status deliver_vectors(void *context, int64_t task) {
    const state *s = context;
    for (int64_t col = task * COLUMNS_PER_TASK; col < nd_min((task + 1) * COLUMNS_PER_TASK, s->a.cols); col++)
        nd_tile_convert(nd_column_range(s->a, col, col + 1),
                        nd_column_range(s->vectors, s->order[col] - 1, s->order[col]));
    return ND_OK;
}

static nd_status find_vectors(state *s, int threads) {
    int64_t n = s->a.rows;
    ND_TRY(nd_divide_and_conquer(s->t, s->vectors, s->order, s->spare, threads));
    nd_reflectors h = {nd_subtile(s->a, 1, 0, n - 1, n - 1), s->tau, s->factors};
    ND_TRY(nd_apply_reflectors(h, nd_row_range(s->vectors, 1, n), threads));
    return nd_run_tasks(nd_ceil_div(n, COLUMNS_PER_TASK), threads, deliver_vectors, s);
}

static nd_status find_values_alone(state *s) {
    int64_t info;
    ND_TRY(
        ND_LAPACK(ND_STERF, ND_BLOCKS(s->t.diagonal), 1, &s->a.rows, s->t.diagonal.data, s->t.subdiagonal.data, &info));
    for (int64_t i = 0; i < s->a.rows; i++) s->order[i] = i + 1;
    return nd_require_convergence(info);
}

nd_status nd_symmetric_eigen(const nd_problem *p, double largest) {
    state s = lay_out(&(nd_arena){p->workspace}, p);
    double unit;
    ND_TRY(nd_normalize(s.a, ND_LOWER_PART, largest, &unit, p->means.threads));
    ND_TRY(nd_tridiagonalize(s.a, s.t, s.tau, p->means.threads));
    ND_TRY(s.vectors.cols > 0 ? find_vectors(&s, p->means.threads) : find_values_alone(&s));
    for (int64_t i = 0; i < s.a.rows; i++)
        nd_set_real(p->operands[1], i, 0, unit * nd_real_at(s.t.diagonal, s.order[i] - 1, 0));
    return ND_OK;
}
