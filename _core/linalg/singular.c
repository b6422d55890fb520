#include "singular.h"

#include <math.h>

#include "driver.h"
#include "passes.h"
#include "update.h"

#define COLUMNS_PER_TASK 64

typedef struct {
    nd_reflectors left, right;
    nd_bidiagonal b;
    nd_tile u, v, spare; /* of the bidiagonal matrix */
    nd_ranked *ranked;
    double *work;
} state;

static state lay_out(nd_arena *arena, const nd_problem *p) {
    nd_tile a = p->operands[0];
    int64_t n = a.cols, vectors = p->operands[3].rows;
    nd_dtype real = nd_component_dtype(a.dtype);
    state s = {.left.vectors = a};
    s.left.tau = nd_carve_matrix(arena, n, 1, a.dtype);
    s.right.tau = nd_carve_matrix(arena, n, 1, a.dtype);
    s.left.factors = s.right.factors = nd_carve_matrix(arena, ND_REFLECTOR_BLOCK, vectors, a.dtype);
    s.right.vectors = nd_carve_matrix(arena, n - 1, nd_max(vectors - 1, 0), a.dtype);
    s.b.diagonal = nd_carve(arena, n, sizeof(double));
    s.b.above = nd_carve(arena, n, sizeof(double));
    s.u = nd_carve_matrix(arena, n, vectors, real);
    s.v = nd_carve_matrix(arena, n, vectors, real);
    s.ranked = nd_carve(arena, n, sizeof(nd_ranked));
    s.work = nd_carve(arena, 4 * n, sizeof(double));
    s.spare = nd_dense_matrix(p->operands[3].data, n, vectors, real); /* vh is written only at the end */
    return s;
}

int64_t nd_singular_triplets_bytes(const nd_problem *p) {
    nd_arena arena = {0};
    lay_out(&arena, p);
    return arena.used;
}

typedef struct {
    nd_tile to, from;
    const nd_ranked *ranked;
} delivery;

/* The columns in descending order of their values. A few at a time fill whole cache lines of a row-major target. */
static nd_status deliver_columns(void *context, int64_t task) {
    const delivery *d = context;
    int64_t n = d->from.cols, begin = task * COLUMNS_PER_TASK, end = nd_min(begin + COLUMNS_PER_TASK, n);
    nd_block scratch;
    ND_TRY(nd_scratch_acquire(&scratch, COLUMNS_PER_TASK * d->from.col_stride));
    nd_tile gathered = nd_dense_matrix(scratch.data, n, end - begin, d->from.dtype);
    for (int64_t col = begin; col < end; col++)
        nd_tile_convert(nd_columns(gathered, col - begin, 1), nd_columns(d->from, d->ranked[n - 1 - col].index, 1));
    nd_tile_convert(nd_subtile(d->to, 0, begin, n, end - begin), gathered);
    nd_block_release(&scratch);
    return ND_OK;
}

static nd_status find_vectors(state *s, nd_tile u, nd_tile vh, int threads) {
    int64_t n = vh.rows, tasks = nd_ceil_div(n, COLUMNS_PER_TASK);
    ND_TRY(nd_split_and_join(s->b, s->u, s->v, s->spare, threads));
    nd_rank(s->ranked, s->b.diagonal, n);
    if (u.rows > n) ND_TRY(nd_set_identity(u, threads));
    ND_TRY(nd_run_tasks(tasks, threads, deliver_columns, &(delivery){u, s->u, s->ranked}));
    ND_TRY(nd_apply_reflectors(s->left, u, threads));
    /* The transpose of vh is the conjugate of v. */
    ND_TRY(nd_run_tasks(tasks, threads, deliver_columns, &(delivery){nd_transposed(vh), s->v, s->ranked}));
    s->right.vectors = nd_conjugate(s->right.vectors);
    s->right.factors = nd_conjugate(s->right.factors);
    return nd_apply_reflectors(s->right, nd_row_range(nd_transposed(vh), 1, n), threads);
}

static nd_status find_values_alone(state *s, int64_t n) {
    int64_t info, none = 0, one = 1;
    ND_TRY(ND_LAPACK(ND_BDSQR, ND_BLOCKS(nd_dense_matrix(s->b.diagonal, n, 1, ND_F64)), 1, "U", &n, &none, &none, &none,
                     s->b.diagonal, s->b.above, NULL, &one, NULL, &one, NULL, &one, s->work, &info));
    nd_rank(s->ranked, s->b.diagonal, n);
    return nd_require_convergence(info);
}

nd_status nd_singular_triplets(const nd_problem *p, double largest) {
    state s = lay_out(&(nd_arena){p->workspace}, p);
    nd_tile a = p->operands[0], u = p->operands[2], vh = p->operands[3];
    double unit;
    ND_TRY(nd_normalize(a, ND_WHOLE, largest, &unit, p->means.threads));
    ND_TRY(nd_bidiagonalize(s.left, s.right, s.b, p->means.threads));
    ND_TRY(vh.rows > 0 ? find_vectors(&s, u, vh, p->means.threads) : find_values_alone(&s, a.cols));
    for (int64_t i = 0; i < a.cols; i++) nd_set_real(p->operands[1], i, 0, unit * s.ranked[a.cols - 1 - i].value);
    return ND_OK;
}
