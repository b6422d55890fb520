/* Cuppen's divide and conquer. The tridiagonal matrix is torn into small ones, which are solved directly and
 * then joined in pairs, each join being a rank-one update. LAPACK deflates and finds single roots; the loops
 * over roots and vectors are here, so that they can be shared. */
#include <math.h>
#include <string.h>

#include "kernels/linalg/loops.h"
#include "storage/memory.h"
#include "driver.h"
#include "symmetric.h"
#include "update.h"

#define LARGEST_LEAF 32
#define ROOTS_PER_TASK 64
#define WIDEST_STRIP 512

typedef struct {
    nd_tridiagonal t;
    nd_tile vectors, spare;
    int64_t *order;
    nd_tile reals;     /* three columns of scratch */
    int64_t *integers; /* four for each row */
    int64_t parts;     /* at the current level */
    int threads;       /* for each part */
} tree;

typedef struct {
    nd_tile vectors;
    nd_tile upper, lower; /* the two halves' undeflated vectors, without their zeros */
    char *values, *poles, *weights;
    int64_t *grouping; /* the order of the poles in which `upper` takes the first and `lower` the last */
    nd_scalar rho;
    int64_t roots, strip;
} join;

/* `parts` is a power of two. Each cut gives the smaller half to the first part, as laed2 demands. */
static nd_range rows_of(const tree *tree, int64_t part, int64_t parts) {
    nd_range rows = {0, tree->vectors.rows};
    for (int64_t bit = parts / 2; bit > 0; bit /= 2)
        *(part & bit ? &rows.begin : &rows.end) = (rows.begin + rows.end) / 2;
    return rows;
}

static nd_status solve_leaf(void *context, int64_t part) {
    const tree *tree = context;
    nd_range rows = rows_of(tree, part, tree->parts);
    nd_tile q = nd_column_range(tree->vectors, rows.begin, rows.end);
    memset(q.data, 0, (size_t)(q.cols * q.col_stride));
    for (int64_t i = 0; i < q.cols; i++) tree->order[rows.begin + i] = i + 1;
    double work[2 * LARGEST_LEAF];
    int64_t info;
    ND_TRY(ND_LAPACK(ND_STEQR, ND_BLOCKS(nd_row_range(q, rows.begin, rows.end)), 1, "I", &q.cols,
                     nd_element(tree->t.diagonal, rows.begin, 0), nd_element(tree->t.subdiagonal, rows.begin, 0),
                     nd_element(q, rows.begin, 0), ND_LEADING(q), work, &info));
    return nd_require_convergence(info);
}

/* Each root leaves its distances from the poles in its column of `vectors`. */
static nd_status find_roots(void *context, int64_t task) {
    const join *j = context;
    nd_dtype dtype = j->vectors.dtype;
    int64_t info = 0, end = nd_min((task + 1) * ROOTS_PER_TASK, j->roots);
    for (int64_t root = task * ROOTS_PER_TASK; root < end && info == 0; root++)
        ND_TRY(ND_LAPACK(ND_LAED4, ND_BLOCKS(nd_column_range(j->vectors, root, root + 1)), 1, &j->roots,
                         ND_INTEGER(root + 1), j->poles, j->weights, nd_element(j->vectors, 0, root), &j->rho,
                         j->values + root * nd_itemsize(dtype), &info));
    return nd_require_convergence(info);
}

static nd_status refit_weights(void *context, int64_t task) {
    const join *j = context;
    int64_t begin = task * ND_REFITTED_ROWS, end = nd_min(begin + ND_REFITTED_ROWS, j->roots);
    nd_tile gaps = nd_column_range(j->vectors, 0, j->roots);
    nd_kernels->linalg[gaps.dtype]->refit_weights(gaps, j->poles, j->weights, begin, end);
    return ND_OK;
}

static nd_status combine_vectors(void *context, int64_t task) {
    const join *j = context;
    nd_tile q = nd_column_range(j->vectors, task * j->strip, nd_min((task + 1) * j->strip, j->roots));
    nd_block scratch;
    ND_TRY(nd_scratch_acquire(&scratch, j->roots * q.cols * nd_itemsize(q.dtype)));
    nd_tile mix = nd_dense_matrix(scratch.data, j->roots, q.cols, q.dtype);
    for (int64_t col = 0; col < q.cols; col++) {
        if (j->roots > 2)
            nd_kernels->linalg[q.dtype]->secular_vector(j->roots, nd_element(q, 0, col), j->weights, j->grouping,
                                                        nd_element(mix, 0, col));
        else /* laed4 has given the vector itself */
            for (int64_t i = 0; i < j->roots; i++) nd_set_real(mix, i, col, nd_real_at(q, j->grouping[i] - 1, col));
    }
    nd_status status = nd_set_staggered_product(q, j->upper, j->lower, mix);
    nd_block_release(&scratch);
    return status;
}

/* Sets aside the eigenpairs that the update leaves as they are, and describes the problem that remains. */
static nd_status deflate(const tree *tree, nd_range rows, int64_t middle, join *remaining) {
    int64_t n = rows.end - rows.begin, half = middle - rows.begin, info;
    nd_tile q = nd_subtile(tree->vectors, rows.begin, rows.begin, n, n),
            reals = nd_row_range(tree->reals, rows.begin, rows.end);
    int64_t *integers = tree->integers + 4 * rows.begin, *kinds = integers + 3 * n;
    char *packed = nd_element(tree->spare, 0, rows.begin);
    join j = {q,
              .values = nd_element(tree->t.diagonal, rows.begin, 0),
              .poles = nd_element(reals, 0, 1),
              .weights = nd_element(reals, 0, 2),
              .grouping = integers + n,
              .rho = nd_scalar_of(q.dtype, nd_real_at(tree->t.subdiagonal, middle - 1, 0))};
    for (int64_t col = 0; col < n; col++) nd_set_real(reals, col, 0, nd_real_at(q, col < half ? half - 1 : half, col));
    ND_TRY(ND_LAPACK(ND_LAED2, ND_BLOCKS(q), 1, &j.roots, &n, &half, j.values, q.data, ND_LEADING(q),
                     tree->order + rows.begin, &j.rho, reals.data, j.poles, j.weights, packed, integers, j.grouping,
                     integers + 2 * n, kinds, &info));
    /* `kinds` now counts the vectors that lie in the upper half, in both, and in the lower half. */
    if (j.roots > 0) {
        j.upper = nd_dense_matrix(packed, half, kinds[0] + kinds[1], q.dtype);
        j.lower = nd_dense_matrix(nd_element(j.upper, 0, j.upper.cols), n - half, kinds[1] + kinds[2], q.dtype);
    }
    *remaining = j;
    return ND_OK;
}

static nd_status join_halves(void *context, int64_t part) {
    const tree *tree = context;
    nd_range rows = rows_of(tree, part, tree->parts);
    join j;
    ND_TRY(deflate(tree, rows, (rows.begin + rows.end) / 2, &j));
    int64_t n = j.vectors.rows, *order = tree->order + rows.begin;
    if (j.roots == 0) {
        for (int64_t i = 0; i < n; i++) order[i] = i + 1;
        return ND_OK;
    }
    ND_TRY(nd_run_tasks(nd_ceil_div(j.roots, ROOTS_PER_TASK), tree->threads, find_roots, &j));
    if (j.roots > 2) ND_TRY(nd_run_tasks(nd_ceil_div(j.roots, ND_REFITTED_ROWS), tree->threads, refit_weights, &j));
    j.strip = nd_strip_width(j.roots, WIDEST_STRIP, tree->threads);
    ND_TRY(nd_run_tasks(nd_ceil_div(j.roots, j.strip), tree->threads, combine_vectors, &j));
    /* The roots ascend, and the deflated values after them descend. */
    return ND_LAPACK(ND_LAMRG, ND_BLOCKS(tree->t.diagonal), 1, &j.roots, ND_INTEGER(n - j.roots), j.values,
                     ND_INTEGER(1), ND_INTEGER(-1), order);
}

static void tear(const tree *tree) {
    nd_tile diagonal = tree->t.diagonal;
    for (int64_t part = 1; part < tree->parts; part++) {
        int64_t cut = rows_of(tree, part, tree->parts).begin;
        double link = fabs(nd_real_at(tree->t.subdiagonal, cut - 1, 0));
        for (int64_t i = cut - 1; i <= cut; i++) nd_set_real(diagonal, i, 0, nd_real_at(diagonal, i, 0) - link);
    }
}

/* Deflation's rotations can leave values that differ only by rounding out of order. */
static void finish_sorting(nd_tile values, int64_t *order) {
    for (int64_t i = 1; i < values.rows; i++) {
        int64_t moved = order[i], at = i;
        for (; at > 0 && nd_real_at(values, order[at - 1] - 1, 0) > nd_real_at(values, moved - 1, 0); at--)
            order[at] = order[at - 1];
        order[at] = moved;
    }
}

nd_status nd_divide_and_conquer(nd_tridiagonal t, nd_tile vectors, int64_t *order, nd_tile spare, int threads) {
    int64_t n = vectors.rows, integer_bytes = 4 * n * (int64_t)sizeof(int64_t);
    nd_block scratch;
    ND_TRY(nd_scratch_acquire(&scratch, integer_bytes + 3 * n * nd_itemsize(vectors.dtype)));
    tree tree = {t,
                 vectors,
                 spare,
                 order,
                 nd_dense_matrix(scratch.data + integer_bytes, n, 3, vectors.dtype),
                 (int64_t *)scratch.data,
                 .parts = 1};
    while (nd_ceil_div(n, tree.parts) > LARGEST_LEAF) tree.parts *= 2;
    tear(&tree);
    nd_status status = nd_run_tasks(tree.parts, threads, solve_leaf, &tree);
    while (status == ND_OK && (tree.parts /= 2) > 0) {
        bool few = tree.parts < 2 * threads;
        tree.threads = few ? threads : 1;
        status = nd_run_tasks(tree.parts, few ? 1 : threads, join_halves, &tree);
    }
    if (status == ND_OK) finish_sorting(t.diagonal, order);
    nd_block_release(&scratch);
    return status;
}
