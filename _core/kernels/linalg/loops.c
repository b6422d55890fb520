/* The loops of nd_linalg_kernels. */
#include "loops.h"

#include "kernels/element.h"

#define LANES (VECTOR_BYTES / (int64_t)sizeof(T))
#define WIDTH (VECTOR_BYTES == 64 ? 8 : 4) /* the columns of a symmetric product that the registers hold */

typedef T V __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(T)), may_alias));

INLINE const T *column_of(nd_tile a, int64_t j) { return (const T *)(a.data + j * a.col_stride); }

INLINE T sum_lanes(V v) {
    UNROLLED
    for (int half = LANES / 2; half > 0; half /= 2) {
        UNROLLED
        for (int lane = 0; lane < half; lane++) v[lane] += v[lane + half];
    }
    return v[0];
}

/* A few vectors' worth of right-hand sides at a time are laid side by side, whichever way b lies. */
static void substitute(nd_tile a, bool upper, bool unit, nd_tile b) {
    enum { ACROSS = VECTOR_BYTES == 64 ? 4 : 8 }; /* chains enough to hide the latency of a subtraction */
    _Alignas(64) V x[ND_LEAF_ORDER][ACROSS];
    int64_t n = a.rows, across = a.col_stride / (int64_t)sizeof(T);
    void (*copy)(const nd_tile *, const nd_tile *) = nd_kernels->copy[nd_size_class(DTYPE)];
    for (int64_t col = 0; col < b.cols; col += ACROSS * LANES) {
        nd_tile part = nd_subtile(b, 0, col, n, ACROSS * LANES);
        nd_tile staged = {(char *)x, n, part.cols, sizeof *x, sizeof(T), DTYPE};
        if (part.cols < ACROSS * LANES) memset(x, 0, sizeof x);
        copy(&staged, &part);
        for (int64_t step = 0; step < n; step++) {
            int64_t i = upper ? n - 1 - step : step, first = upper ? i + 1 : 0;
            const T *row = (const T *)(a.data + i * a.row_stride);
            V rest[ACROSS];
            UNROLLED
            for (int v = 0; v < ACROSS; v++) rest[v] = x[i][v];
            for (int64_t k = first; k < first + step; k++) {
                UNROLLED
                for (int v = 0; v < ACROSS; v++) rest[v] -= row[k * across] * x[k][v];
            }
            T pivot = unit ? 1 : row[i * across];
            UNROLLED
            for (int v = 0; v < ACROSS; v++) x[i][v] = rest[v] / pivot;
        }
        copy(&part, &staged);
    }
}

static void add_multiple(int64_t n, double alpha, const void *x, void *y) {
    for (int64_t i = 0; i < n; i++) ((T *)y)[i] += (T)alpha * ((const T *)x)[i];
}

static double dot(int64_t n, const void *left, const void *right) {
    const T *x = left, *y = right;
    V sums = {0};
    int64_t i = 0;
    for (; i + LANES <= n; i += LANES) sums += *(const V *)(x + i) * *(const V *)(y + i);
    double sum = sum_lanes(sums);
    for (; i < n; i++) sum += x[i] * y[i];
    return sum;
}

/* Each element is loaded once and serves both its own place and its mirror image. Vectors are counted from
 * the foot of the columns, and the rows left over beside the diagonal are masked. */
static void add_columns(nd_tile a, int64_t first, const T *restrict x, T *restrict y) {
    int64_t whole = first + WIDTH + (a.rows - first - WIDTH) % LANES;
    V mirrored[WIDTH] = {0}, lanes;
    for (int lane = 0; lane < LANES; lane++) lanes[lane] = (T)lane;
    for (int64_t i = first; i < whole; i += LANES) {
        UNROLLED
        for (int c = 0; c < WIDTH; c++) {
            __auto_type below = (lanes > (T)(first + c - i)) & (lanes < (T)(whole - i));
            V elements = (V)(below & (__typeof__(below))*(const V *)(column_of(a, first + c) + i));
            *(V *)(y + i) += elements * x[first + c];
            mirrored[c] += elements * *(const V *)(x + i);
        }
    }
    for (int64_t i = whole; i < a.rows; i += LANES) {
        V direct = *(V *)(y + i), factor = *(const V *)(x + i);
        UNROLLED
        for (int c = 0; c < WIDTH; c++) {
            V elements = *(const V *)(column_of(a, first + c) + i);
            direct += elements * x[first + c];
            mirrored[c] += elements * factor;
        }
        *(V *)(y + i) = direct;
    }
    UNROLLED
    for (int c = 0; c < WIDTH; c++)
        y[first + c] += sum_lanes(mirrored[c]) + column_of(a, first + c)[first + c] * x[first + c];
}

static void add_column(nd_tile a, int64_t j, const T *restrict x, T *restrict y) {
    const T *column = column_of(a, j);
    y[j] += (T)dot(a.rows - j, column + j, x + j);
    add_multiple(a.rows - j - 1, x[j], column + j + 1, y + j + 1);
}

static void add_symmetric_product(nd_tile a, const void *x, void *y, bool backwards) {
    int64_t groups = nd_clamp(a.rows - LANES, 0, a.cols) / WIDTH; /* a masked vector must still lie inside */
    for (int64_t group = 0; group < groups; group++)
        add_columns(a, (backwards ? groups - 1 - group : group) * WIDTH, x, y);
    for (int64_t col = groups * WIDTH; col < a.cols; col++) add_column(a, col, x, y);
}

/* Loewner's formula, as Gu and Eisenstat use it to keep the eigenvectors orthogonal. */
static void refit_weights(nd_tile gaps, const void *all_poles, void *all_weights, int64_t begin, int64_t end) {
    const T *poles = all_poles;
    T *weights = all_weights, products[ND_REFITTED_ROWS];
    for (int64_t i = begin; i < end; i++) products[i - begin] = -1;
    for (int64_t j = 0; j < gaps.cols; j++) {
        const T *gap = column_of(gaps, j);
        for (int64_t i = begin; i < end; i++) products[i - begin] *= gap[i] / (i == j ? 1 : poles[i] - poles[j]);
    }
    for (int64_t i = begin; i < end; i++) weights[i] = M(copysign)(M(sqrt)(products[i - begin]), weights[i]);
}

static void secular_vector(int64_t n, void *gaps, const void *weights, const int64_t *order, void *vector) {
    T *entries = gaps;
    enum { WAYS = 8 };                      /* the doubles in the widest vector */
    double squares[WAYS] = {0}, length = 0; /* the entries can be too large to square in float32 */
    for (int64_t i = 0; i < n; i++) entries[i] = ((const T *)weights)[i] / entries[i];
    for (int64_t i = 0; i < n; i += WAYS)
        for (int64_t way = 0; way < nd_min(WAYS, n - i); way++)
            squares[way] += (double)entries[i + way] * entries[i + way];
    for (int way = 0; way < WAYS; way++) length += squares[way];
    T scale = (T)(1 / sqrt(length));
    for (int64_t i = 0; i < n; i++) ((T *)vector)[i] = entries[order[i] - 1] * scale;
}

static const nd_linalg_kernels loops = {
    .substitute = substitute,
    .add_symmetric_product = add_symmetric_product,
    .add_multiple = add_multiple,
    .dot = dot,
    .refit_weights = refit_weights,
    .secular_vector = secular_vector,
};

void install(nd_kernel_table *table) { table->linalg[DTYPE] = &loops; }
