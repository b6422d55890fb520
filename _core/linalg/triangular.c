/* The triangle is halved until it is small, which leaves nearly all the work to gemm. Columns of b are
 * independent, so threads take strips of them; if there are too few, they share each gemm. */
#include "triangular.h"

#include "fortran.h"
#include "kernels/kernels.h"
#include "methods.h"
#include "staging.h"
#include "unblocked.h"
#include "update.h"

#define FEWEST_VECTORIZED_SIDES 12
#define SMALLEST_STRIP_WORK 1000000
#define NARROWEST_STRIP 48
#define WIDEST_STRIP 1024

typedef struct {
    nd_matrix a, b;
    nd_triangle triangle;
    bool solve;
    int threads; /* for each gemm */
    int64_t strip;
} task;

static nd_status apply_leaf(const task *t, nd_matrix a, nd_matrix b) {
    if (t->solve && a.rows * a.rows * b.cols <= ND_LARGEST_UNBLOCKED_SOLVE) {
        nd_unblocked[b.dtype]->substitute(a, t->triangle, b);
        return ND_OK;
    }
    if (t->solve && !nd_is_complex(b.dtype) && b.cols >= FEWEST_VECTORIZED_SIDES) {
        nd_kernels->linalg[b.dtype]->substitute(nd_matrix_tile(a), t->triangle == ND_UPPER,
                                                t->triangle == ND_UNIT_LOWER, nd_matrix_tile(b));
        return ND_OK;
    }
    bool stored_lower = (t->triangle != ND_UPPER) != a.row_major, from_right = b.row_major;
    if (from_right) a = nd_transpose(a), b = nd_transpose(b);
    nd_scalar one = nd_real_scalar(b.dtype, 1);
    return ND_FORTRAN(t->solve ? ND_TRSM : ND_TRMM, ND_BLOCKS(a, b), 1, from_right ? "R" : "L",
                      stored_lower ? "L" : "U", nd_form_of(a), t->triangle == ND_UNIT_LOWER ? "U" : "N", &b.rows,
                      &b.cols, &one, a.data, &a.leading, b.data, &b.leading);
}

static nd_status apply_block(const task *t, nd_matrix a, nd_matrix b);

static nd_status apply_part(const task *t, nd_matrix a, nd_matrix b, nd_range rows) {
    int64_t n = rows.end - rows.begin;
    return apply_block(t, nd_submatrix(a, rows.begin, rows.begin, n, n), nd_row_range(b, rows.begin, rows.end));
}

/* The rows of one half, the source, feed into those of the other. */
static nd_status apply_halves(const task *t, nd_matrix a, nd_matrix b) {
    int64_t middle = nd_round_up(a.rows / 2, ND_LEAF_ORDER);
    nd_range halves[] = {{0, middle}, {middle, a.rows}};
    nd_range source = halves[t->triangle == ND_UPPER], target = halves[t->triangle != ND_UPPER];
    nd_matrix coupling = nd_column_range(nd_row_range(a, target.begin, target.end), source.begin, source.end);
    ND_TRY(apply_part(t, a, b, t->solve ? source : target));
    ND_TRY(nd_gemm(t->solve ? -1 : 1, coupling, nd_row_range(b, source.begin, source.end), 1,
                   nd_row_range(b, target.begin, target.end), t->threads));
    return apply_part(t, a, b, t->solve ? target : source);
}

static nd_status apply_block(const task *t, nd_matrix a, nd_matrix b) {
    if (nd_is_at_hand(a) && nd_is_at_hand(b))
        return a.rows > ND_LEAF_ORDER ? apply_halves(t, a, b) : apply_leaf(t, a, b);
    if (a.rows > ND_STAGED_ORDER) return apply_halves(t, a, b);
    nd_stage stages[] = {ND_STAGED(b), ND_STAGED(a)};
    ND_TRY(nd_stage_blocks(stages, 2));
    nd_status status = apply_block(t, a, b);
    nd_unstage_blocks(stages, 2, 1);
    return status;
}

static nd_status apply_to_strip(void *context, int64_t index) {
    const task *t = context;
    return apply_block(t, t->a, nd_submatrix(t->b, 0, index * t->strip, t->b.rows, t->strip));
}

static nd_status apply(nd_matrix a, nd_triangle triangle, nd_matrix b, bool solve, int threads) {
    task t = {a, b, triangle, solve, threads, .strip = b.cols};
    if (b.rows == 0 || b.cols == 0) return ND_OK;
    int64_t worthwhile = SMALLEST_STRIP_WORK / (a.rows * a.rows);
    if (b.cols < nd_max(NARROWEST_STRIP, worthwhile) * threads && b.cols <= WIDEST_STRIP) return apply_to_strip(&t, 0);
    t.strip = nd_strip_width(b.cols, nd_max(WIDEST_STRIP, worthwhile), threads);
    t.threads = 1;
    return nd_run_tasks(nd_ceil_div(b.cols, t.strip), threads, apply_to_strip, &t);
}

nd_status nd_solve_triangular(nd_matrix a, nd_triangle triangle, nd_matrix b, int threads) {
    return apply(a, triangle, b, true, threads);
}

nd_status nd_multiply_triangular(nd_matrix a, nd_triangle triangle, nd_matrix b, int threads) {
    return apply(a, triangle, b, false, threads);
}

nd_status nd_require_regular(nd_matrix a) {
    nd_matrix diagonal = {a.data, 1, a.rows, a.leading + 1, a.dtype, .stream = a.stream};
    nd_stage stage = ND_STAGED(diagonal);
    ND_TRY(nd_stage_blocks(&stage, 1));
    int64_t zero = nd_unblocked[a.dtype]->find_zero(diagonal);
    nd_unstage_blocks(&stage, 1, 0);
    return zero < 0 ? ND_OK : nd_fail(ND_VALUE_ERROR, "is singular: pivot %" PRId64 " is zero", zero);
}

static nd_status run_trsm(const nd_problem *p) {
    ND_TRY(nd_require_regular(p->operands[1]));
    return nd_solve_triangular(p->operands[1], p->lower ? ND_LOWER : ND_UPPER, p->operands[0], p->threads);
}

static nd_status run_trmm(const nd_problem *p) {
    return nd_multiply_triangular(p->operands[1], p->lower ? ND_LOWER : ND_UPPER, p->operands[0], p->threads);
}

const nd_method nd_trsm_method = {run_trsm, .stages_blocks = true, .writes_only_first = true},
                nd_trmm_method = {run_trmm, .stages_blocks = true, .writes_only_first = true};
