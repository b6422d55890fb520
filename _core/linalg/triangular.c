/* The triangle is halved until it is small, which leaves nearly all the work to gemm. Columns of b are
 * independent, so threads take strips of them; if there are too few, they share each gemm. */
#include "triangular.h"

#include "runtime/lapack.h"
#include "kernels/linalg/loops.h"
#include "methods.h"
#include "staging.h"
#include "unblocked.h"
#include "update.h"

#define FEWEST_VECTORIZED_SIDES 12  /* with fewer, the kernel's vectors are mostly empty */
#define SMALLEST_STRIP_WORK 1000000 /* multiplications that repay a task */
#define NARROWEST_STRIP 48          /* each strip reads the whole triangle, so a narrower one is bound by that */
#define WIDEST_STRIP 1024           /* a staged block of it is then 4 MiB at most */

typedef struct {
    nd_tile a, b;
    nd_triangle triangle;
    bool solve;
    nd_means means; /* for each product */
    int64_t strip;
} task;

/* BLAS's letter for how a stored matrix is to be read. 'R', conjugation alone, is OpenBLAS's extension. */
static const char *form_of(nd_tile a) { return &"NTRC"[nd_is_row_major(a) + 2 * a.conjugated]; }

static nd_status apply_leaf(const task *t, nd_tile a, nd_tile b) {
    if (t->solve && a.rows * a.rows * b.cols <= ND_LARGEST_UNBLOCKED_SOLVE) {
        nd_unblocked[b.dtype]->substitute(a, t->triangle, b);
        return ND_OK;
    }
    if (t->solve && !nd_is_complex(b.dtype) && b.cols >= FEWEST_VECTORIZED_SIDES) {
        nd_kernels->linalg[b.dtype]->substitute(a, t->triangle == ND_UPPER, t->triangle == ND_UNIT_LOWER, b);
        return ND_OK;
    }
    bool stored_lower = (t->triangle != ND_UPPER) != nd_is_row_major(a), from_right = nd_is_row_major(b);
    if (from_right) a = nd_transposed(a), b = nd_transposed(b);
    nd_scalar one = nd_scalar_of(b.dtype, 1);
    return ND_LAPACK(t->solve ? ND_TRSM : ND_TRMM, ND_BLOCKS(a, b), 1, from_right ? "R" : "L", stored_lower ? "L" : "U",
                     form_of(a), t->triangle == ND_UNIT_LOWER ? "U" : "N", &b.rows, &b.cols, &one, a.data,
                     ND_LEADING(a), b.data, ND_LEADING(b));
}

static nd_status apply_block(const task *t, nd_tile a, nd_tile b);

static nd_status apply_part(const task *t, nd_tile a, nd_tile b, nd_range rows) {
    int64_t n = rows.end - rows.begin;
    return apply_block(t, nd_subtile(a, rows.begin, rows.begin, n, n), nd_row_range(b, rows.begin, rows.end));
}

/* The rows of one half, the source, feed into those of the other. */
static nd_status apply_halves(const task *t, nd_tile a, nd_tile b) {
    int64_t middle = nd_round_up(a.rows / 2, ND_LEAF_ORDER);
    nd_range halves[] = {{0, middle}, {middle, a.rows}};
    nd_range source = halves[t->triangle == ND_UPPER], target = halves[t->triangle != ND_UPPER];
    nd_tile coupling = nd_column_range(nd_row_range(a, target.begin, target.end), source.begin, source.end);
    ND_TRY(apply_part(t, a, b, t->solve ? source : target));
    ND_TRY(nd_add_product(nd_row_range(b, target.begin, target.end), t->solve ? -1 : 1, coupling,
                          nd_row_range(b, source.begin, source.end), t->means));
    return apply_part(t, a, b, t->solve ? target : source);
}

static nd_status apply_block(const task *t, nd_tile a, nd_tile b) {
    bool at_hand = nd_is_at_hand(&t->means, a) && nd_is_at_hand(&t->means, b);
    if (a.rows > (at_hand ? ND_LEAF_ORDER : ND_STAGED_ORDER)) return apply_halves(t, a, b);
    if (at_hand) return apply_leaf(t, a, b);
    bool is_b = nd_is_at_hand(&t->means, a);
    nd_stage stage;
    ND_TRY(nd_stage_block(&stage, &t->means, is_b ? &b : &a));
    nd_status status = apply_block(t, a, b);
    nd_unstage_block(&stage, is_b);
    return status;
}

static nd_status apply_to_strip(void *context, int64_t index) {
    const task *t = context;
    return apply_block(t, t->a, nd_subtile(t->b, 0, index * t->strip, t->b.rows, t->strip));
}

static nd_status apply(nd_tile a, nd_triangle triangle, nd_tile b, bool solve, nd_means means) {
    task t = {a, b, triangle, solve, means, .strip = b.cols};
    int threads = means.threads;
    if (b.rows == 0 || b.cols == 0) return ND_OK;
    int64_t worthwhile = SMALLEST_STRIP_WORK / (a.rows * a.rows);
    if (b.cols < nd_max(NARROWEST_STRIP, worthwhile) * threads && b.cols <= WIDEST_STRIP) return apply_to_strip(&t, 0);
    t.strip = nd_strip_width(b.cols, nd_max(WIDEST_STRIP, worthwhile), threads);
    t.means.threads = 1;
    return nd_run_tasks(nd_ceil_div(b.cols, t.strip), threads, apply_to_strip, &t);
}

nd_status nd_solve_triangular(nd_tile a, nd_triangle triangle, nd_tile b, nd_means means) {
    return apply(a, triangle, b, true, means);
}

nd_status nd_multiply_triangular(nd_tile a, nd_triangle triangle, nd_tile b, nd_means means) {
    return apply(a, triangle, b, false, means);
}

nd_status nd_require_regular(nd_tile a, const nd_means *means) {
    nd_tile diagonal = nd_diagonal(a);
    nd_stage stage;
    ND_TRY(nd_stage_block(&stage, means, &diagonal));
    int64_t zero = nd_unblocked[a.dtype]->find_zero(diagonal);
    nd_unstage_block(&stage, false);
    return zero < 0 ? ND_OK : nd_fail(ND_VALUE_ERROR, "is singular: pivot %" PRId64 " is zero", zero);
}

static nd_status run_trsm(const nd_problem *p) {
    ND_TRY(nd_require_regular(p->operands[1], &p->means));
    return nd_solve_triangular(p->operands[1], p->lower ? ND_LOWER : ND_UPPER, p->operands[0], p->means);
}

static nd_status run_trmm(const nd_problem *p) {
    return nd_multiply_triangular(p->operands[1], p->lower ? ND_LOWER : ND_UPPER, p->operands[0], p->means);
}

const nd_method nd_trsm_method = {run_trsm, .stages_blocks = true, .writes_only_first = true},
                nd_trmm_method = {run_trmm, .stages_blocks = true, .writes_only_first = true};
