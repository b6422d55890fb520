/* Gu and Eisenstat's divide and conquer for a bidiagonal matrix. Without its middle row, a part falls into two halves.
 * In the bases of their singular vectors it is a diagonal of poles with one dense row, the weights, and its singular
 * values are the roots of a secular equation. Values are in double precision, whatever the vectors are.
 *
 * Every part but the last has one more column than rows, and so a null vector, which is the last of its v. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "storage/memory.h"
#include "driver.h"
#include "passes.h"
#include "singular.h"
#include "update.h"

#define ROOTS_PER_TASK 64
#define WIDEST_STRIP 512

typedef struct {
    nd_bidiagonal b;
    nd_tile u, v, spare;
    int64_t parts; /* at the current level */
    int threads;   /* for each part */
} tree;

/* The rows in which a vector is not zero. */
typedef enum { UPPER, BOTH, LOWER, DEFLATED } extent;

typedef struct {
    nd_tile u, v;
    int64_t middle;
    double *values, *row; /* by column */
    extent *extents;
    nd_ranked *ranked;

    /* What deflation leaves, in ascending order. A root is its nearest pole plus an offset, which keeps its distances
     * from the poles accurate. */
    int64_t roots, *columns;
    double *poles, *weights, *origins, *offsets, squared_length;

    /* One side's vectors while they are combined. */
    nd_tile vectors, upper, lower; /* the last two are the old ones, without their zeros */
    int64_t *places;               /* of each pole's, in the order of the extents */
    int64_t strip;
} join;

static int compare(const void *first, const void *second) {
    const nd_ranked *a = first, *b = second;
    return a->value != b->value ? (a->value > b->value) - (a->value < b->value) : a->index < b->index ? 1 : -1;
}

void nd_rank(nd_ranked *ranked, const double *values, int64_t count) {
    for (int64_t i = 0; i < count; i++) ranked[i] = (nd_ranked){values[i], i};
    qsort(ranked, (size_t)count, sizeof *ranked, compare);
}

static void carve_arrays(nd_arena *arena, join *j) {
    double **reals[] = {&j->row, &j->poles, &j->weights, &j->origins, &j->offsets};
    for (size_t i = 0; i < sizeof reals / sizeof *reals; i++) *reals[i] = nd_carve(arena, j->v.cols, sizeof(double));
    j->extents = nd_carve(arena, j->v.cols, sizeof(extent));
    j->ranked = nd_carve(arena, j->v.cols, sizeof(nd_ranked));
    j->columns = nd_carve(arena, j->v.cols, sizeof(int64_t));
    j->places = nd_carve(arena, j->v.cols, sizeof(int64_t));
}

/* Rotates two columns so that the weight of `from` passes into that of `to`. */
static nd_status merge_weights(join *j, int64_t to, int64_t from) {
    double length = hypot(j->row[to], j->row[from]);
    if (length == 0) return ND_OK;
    nd_scalar cosine = nd_scalar_of(j->u.dtype, j->row[to] / length);
    nd_scalar sine = nd_scalar_of(j->u.dtype, j->row[from] / length);
    j->row[to] = length;
    for (int side = from == j->u.cols; side < 2; side++) {
        nd_tile q = side ? j->v : j->u, one = nd_columns(q, to, 1), other = nd_columns(q, from, 1);
        ND_TRY(ND_LAPACK(ND_ROT, ND_BLOCKS(one, other), 1, &q.rows, one.data, ND_INTEGER(1), other.data, ND_INTEGER(1),
                         &cosine, &sine));
    }
    return ND_OK;
}

/* Sets aside the values that have no weight, or can be left with none because a neighbour is as good as equal. */
static nd_status deflate(join *j) {
    int64_t n = j->u.cols;
    double tolerance = 2 * (j->u.dtype == ND_F32 ? FLT_EPSILON : DBL_EPSILON);
    if (j->v.cols > n) ND_TRY(merge_weights(j, j->middle, n));
    if (fabs(j->row[j->middle]) < tolerance) j->row[j->middle] = tolerance;
    j->extents[j->columns[0] = j->middle] = BOTH;
    j->roots = 1;
    nd_rank(j->ranked, j->values, n);
    for (int64_t i = 0; i < n; i++) {
        int64_t column = j->ranked[i].index, previous = j->columns[j->roots - 1];
        if (column == j->middle) continue;
        j->extents[column] = fabs(j->row[column]) <= tolerance ? DEFLATED : column < j->middle ? UPPER : LOWER;
        if (j->extents[column] == DEFLATED) continue;
        if (j->roots > 1 && j->values[column] - j->values[previous] <= tolerance) {
            ND_TRY(merge_weights(j, column, previous));
            if (j->extents[previous] != j->extents[column]) j->extents[column] = BOTH;
            j->extents[previous] = DEFLATED;
            j->roots--;
        }
        j->columns[j->roots++] = column;
    }
    for (int64_t i = 0; i < j->roots; i++) j->squared_length += j->row[j->columns[i]] * j->row[j->columns[i]];
    for (int64_t i = 0; i < j->roots; i++) {
        j->poles[i] = i == 0 ? 0 : fmax(j->values[j->columns[i]], tolerance / 2);
        j->weights[i] = j->row[j->columns[i]] / sqrt(j->squared_length);
    }
    return ND_OK;
}

static nd_status find_root(const join *j, int64_t root, double *distances) {
    double value;
    int64_t info;
    ND_TRY(ND_LAPACK(ND_LASD4, ND_BLOCKS(nd_dense_matrix(distances, j->roots, 1, ND_F64)), 1, &j->roots,
                     ND_INTEGER(root + 1), j->poles, j->weights, distances, &j->squared_length, &value,
                     distances + j->roots, &info));
    int64_t nearest = root + (root + 1 < j->roots && distances[root + 1] < -distances[root]);
    j->origins[root] = j->poles[nearest];
    j->offsets[root] = j->roots == 1 ? value : -distances[nearest];
    return nd_require_convergence(info);
}

static nd_status find_roots(void *context, int64_t task) {
    const join *j = context;
    nd_block scratch;
    ND_TRY(nd_scratch_acquire(&scratch, 2 * j->roots * (int64_t)sizeof(double)));
    nd_status status = ND_OK;
    int64_t end = nd_min((task + 1) * ROOTS_PER_TASK, j->roots);
    for (int64_t root = task * ROOTS_PER_TASK; root < end && status == ND_OK; root++)
        status = find_root(j, root, (double *)scratch.data);
    nd_block_release(&scratch);
    return status;
}

/* The square of a pole, less that of a root. */
static double gap(double pole, double origin, double offset) {
    return (pole - origin - offset) * (pole + origin + offset);
}

/* The weights for which the computed roots are exact. Only those give orthogonal vectors. */
static nd_status refit_weights(void *context, int64_t task) {
    const join *j = context;
    int64_t begin = task * ROOTS_PER_TASK, count = nd_min(ROOTS_PER_TASK, j->roots - begin);
    const double *poles = j->poles + begin;
    double products[ROOTS_PER_TASK], divisors[ROOTS_PER_TASK];
    for (int64_t i = 0; i < count; i++) products[i] = 1;
    for (int64_t root = 0; root < j->roots; root++) {
        for (int64_t i = 0; i < count; i++) divisors[i] = gap(poles[i], j->poles[root], 0);
        if (root >= begin && root < begin + count) divisors[root - begin] = 1;
        for (int64_t i = 0; i < count; i++)
            products[i] *= gap(poles[i], j->origins[root], j->offsets[root]) / divisors[i];
    }
    for (int64_t i = 0; i < count; i++)
        j->weights[begin + i] = copysign(sqrt(fabs(products[i])), j->weights[begin + i]);
    return ND_OK;
}

static void secular_vector(const join *j, int64_t root, double *restrict entries, nd_tile mix) {
    double origin = j->origins[root], offset = j->offsets[root], squares = 0;
    for (int64_t i = 0; i < j->roots; i++) entries[i] = j->weights[i] / gap(j->poles[i], origin, offset);
    if (j->vectors.data == j->u.data) {
        for (int64_t i = 0; i < j->roots; i++) entries[i] *= j->poles[i];
        entries[0] = -1;
    }
    for (int64_t i = 0; i < j->roots; i++) squares += entries[i] * entries[i];
    double scale = 1 / sqrt(squares);
    for (int64_t i = 0; i < j->roots; i++) nd_set_real(mix, j->places[i], 0, entries[i] * scale);
}

static nd_status combine_strip(void *context, int64_t task) {
    const join *j = context;
    nd_tile q = nd_column_range(j->vectors, task * j->strip, nd_min((task + 1) * j->strip, j->roots));
    nd_block scratch;
    int64_t entry_bytes = j->roots * (int64_t)sizeof(double);
    ND_TRY(nd_scratch_acquire(&scratch, entry_bytes + j->roots * q.cols * nd_itemsize(q.dtype)));
    nd_tile mix = nd_dense_matrix(scratch.data + entry_bytes, j->roots, q.cols, q.dtype);
    for (int64_t col = 0; col < q.cols; col++)
        secular_vector(j, task * j->strip + col, (double *)scratch.data, nd_columns(mix, col, 1));
    nd_status status = nd_set_staggered_product(q, j->upper, j->lower, mix);
    nd_block_release(&scratch);
    return status;
}

/* The roots' vectors will take the first columns, so deflated ones move from there to the later ones that fall free. */
static void make_way(const join *j, nd_tile columns) {
    for (int64_t from = 0, to = j->roots; from < j->roots; from++) {
        if (j->extents[from] != DEFLATED) continue;
        while (j->extents[to] == DEFLATED) to++;
        nd_tile_convert(nd_columns(columns, to++, 1), nd_columns(columns, from, 1));
    }
}

static nd_status combine(join *j, nd_tile q, char *spare, int threads) {
    int64_t counts[DEFLATED] = {0};
    for (int64_t i = 0; i < j->roots; i++) counts[j->extents[j->columns[i]]]++;
    int64_t next[] = {0, counts[UPPER], counts[UPPER] + counts[BOTH]}, top = j->middle + 1;
    j->upper = nd_dense_matrix(spare, top, next[LOWER], q.dtype);
    j->lower = nd_dense_matrix(nd_element(j->upper, 0, j->upper.cols), q.rows - top, j->roots - next[BOTH], q.dtype);
    for (int64_t i = 0; i < j->roots; i++) {
        extent own = j->extents[j->columns[i]];
        int64_t place = j->places[i] = next[own]++;
        nd_tile old = nd_columns(q, j->columns[i], 1);
        if (own != LOWER) nd_tile_convert(nd_columns(j->upper, place, 1), nd_row_range(old, 0, top));
        if (own != UPPER && top < q.rows)
            nd_tile_convert(nd_columns(j->lower, place - counts[UPPER], 1), nd_row_range(old, top, q.rows));
    }
    make_way(j, q);
    j->vectors = q;
    j->strip = nd_strip_width(j->roots, WIDEST_STRIP, threads);
    return nd_run_tasks(nd_ceil_div(j->roots, j->strip), threads, combine_strip, j);
}

/* The middle row has `on` the diagonal and `above` it. */
static nd_status solve(join *j, double on, double above, char *spare, int threads) {
    int64_t n = j->u.cols, middle = j->middle;
    double unit = fmax(fabs(on), fabs(above));
    for (int64_t i = 0; i < n; i++) unit = fmax(unit, j->values[i]);
    if (unit == 0) return ND_OK;
    for (int64_t i = 0; i < n; i++) j->values[i] /= unit;
    for (int64_t i = 0; i < j->v.cols; i++)
        j->row[i] = (i <= middle ? on : above) / unit * nd_real_at(j->v, middle + (i > middle), i);
    ND_TRY(deflate(j));
    ND_TRY(nd_run_tasks(nd_ceil_div(j->roots, ROOTS_PER_TASK), threads, find_roots, j));
    ND_TRY(nd_run_tasks(nd_ceil_div(j->roots, ROOTS_PER_TASK), threads, refit_weights, j));
    ND_TRY(combine(j, j->u, spare, threads));
    ND_TRY(combine(j, j->v, spare, threads));
    make_way(j, nd_dense_matrix(j->values, 1, n, ND_F64));
    for (int64_t i = 0; i < n; i++) j->values[i] = unit * (i < j->roots ? j->origins[i] + j->offsets[i] : j->values[i]);
    return ND_OK;
}

/* `parts` is a power of two. The last level may have empty ones. */
static nd_range rows_of(const tree *tree, int64_t part) {
    nd_range rows = {0, tree->u.rows};
    for (int64_t bit = tree->parts / 2; bit > 0; bit /= 2) {
        int64_t middle = (rows.begin + rows.end) / 2;
        rows = part & bit ? (nd_range){middle + 1, rows.end} : (nd_range){rows.begin, middle};
    }
    return rows;
}

static nd_status join_halves(void *context, int64_t part) {
    const tree *tree = context;
    nd_range rows = rows_of(tree, part);
    int64_t first = rows.begin, n = rows.end - first, middle = (first + rows.end) / 2;
    if (n <= 0) return ND_OK;
    join j = {nd_subtile(tree->u, first, first, n, n), nd_subtile(tree->v, first, first, n + 1, n + 1), middle - first,
              tree->b.diagonal + first};
    double on = j.values[j.middle], above = middle + 1 < tree->u.rows ? tree->b.above[middle] : 0;
    j.values[j.middle] = 0;

    nd_arena sizes = {0};
    carve_arrays(&sizes, &j);
    nd_block scratch;
    ND_TRY(nd_scratch_acquire(&scratch, sizes.used));
    carve_arrays(&(nd_arena){scratch.data}, &j);
    nd_status status = solve(&j, on, above, nd_element(tree->spare, 0, first), tree->threads);
    nd_block_release(&scratch);
    return status;
}

nd_status nd_split_and_join(nd_bidiagonal b, nd_tile u, nd_tile v, nd_tile spare, int threads) {
    tree tree = {b, u, v, spare, .parts = 1};
    while (2 * tree.parts <= u.rows) tree.parts *= 2;
    ND_TRY(nd_set_identity(u, threads));
    ND_TRY(nd_set_identity(v, threads));
    for (; tree.parts > 0; tree.parts /= 2) {
        bool few = tree.parts < 2 * threads;
        tree.threads = few ? threads : 1;
        ND_TRY(nd_run_tasks(tree.parts, few ? 1 : threads, join_halves, &tree));
    }
    return ND_OK;
}
