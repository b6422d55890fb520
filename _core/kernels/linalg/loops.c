/* The loops of simd.h for the element type T. */

#define V NAME(vector)
typedef T V __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(T)), may_alias));

INLINE T NAME(sum_lanes)(V v) {
    UNROLLED
    for (int half = LANES / 2; half > 0; half /= 2) {
        UNROLLED
        for (int lane = 0; lane < half; lane++) v[lane] += v[lane + half];
    }
    return v[0];
}

/* A few vectors' worth of right-hand sides at a time are laid side by side, whichever way b lies. */
static void NAME(substitute)(nd_matrix a, nd_triangle triangle, nd_matrix b) {
    enum { ACROSS = VECTOR_BYTES == 64 ? 4 : 8 };
    _Alignas(64) V x[ND_LEAF_ORDER][ACROSS];
    int64_t n = a.rows, across = nd_step_across(a);
    for (int64_t col = 0; col < b.cols; col += ACROSS * LANES) {
        nd_matrix part = nd_submatrix(b, 0, col, n, ACROSS * LANES);
        nd_matrix staged = {(char *)x, n, part.cols, ACROSS * LANES, b.dtype, .row_major = true};
        if (part.cols < ACROSS * LANES) memset(x, 0, sizeof x);
        nd_copy_matrix(staged, part);
        for (int64_t step = 0; step < n; step++) {
            int64_t i = triangle == ND_UPPER ? n - 1 - step : step, first = triangle == ND_UPPER ? i + 1 : 0;
            const T *row = (const T *)a.data + i * nd_step_down(a);
            V rest[ACROSS];
            UNROLLED
            for (int v = 0; v < ACROSS; v++) rest[v] = x[i][v];
            for (int64_t k = first; k < first + step; k++) {
                UNROLLED
                for (int v = 0; v < ACROSS; v++) rest[v] -= row[k * across] * x[k][v];
            }
            T pivot = triangle == ND_UNIT_LOWER ? 1 : row[i * across];
            UNROLLED
            for (int v = 0; v < ACROSS; v++) x[i][v] = rest[v] / pivot;
        }
        nd_copy_matrix(part, staged);
    }
}

static void NAME(add_multiple)(int64_t n, double alpha, const void *x, void *y) {
    for (int64_t i = 0; i < n; i++) ((T *)y)[i] += (T)alpha * ((const T *)x)[i];
}

static double NAME(dot)(int64_t n, const void *left, const void *right) {
    const T *x = left, *y = right;
    V sums = {0};
    int64_t i = 0;
    for (; i + LANES <= n; i += LANES) sums += *(const V *)(x + i) * *(const V *)(y + i);
    double sum = NAME(sum_lanes)(sums);
    for (; i < n; i++) sum += x[i] * y[i];
    return sum;
}

/* Each element is loaded once and serves both its own place and its mirror image. Vectors are counted from
 * the foot of the columns, and the rows left over beside the diagonal are masked. */
static void NAME(add_columns)(nd_matrix a, int64_t first, const T *restrict x, T *restrict y) {
    const T *columns = (const T *)a.data + first * a.leading;
    int64_t whole = first + WIDTH + (a.rows - first - WIDTH) % LANES;
    V mirrored[WIDTH] = {0}, lanes;
    for (int lane = 0; lane < LANES; lane++) lanes[lane] = (T)lane;
    for (int64_t i = first; i < whole; i += LANES) {
        UNROLLED
        for (int c = 0; c < WIDTH; c++) {
            __auto_type below = (lanes > (T)(first + c - i)) & (lanes < (T)(whole - i));
            V elements = (V)(below & (__typeof__(below))*(const V *)(columns + c * a.leading + i));
            *(V *)(y + i) += elements * x[first + c];
            mirrored[c] += elements * *(const V *)(x + i);
        }
    }
    for (int64_t i = whole; i < a.rows; i += LANES) {
        V direct = *(V *)(y + i), factor = *(const V *)(x + i);
        UNROLLED
        for (int c = 0; c < WIDTH; c++) {
            V elements = *(const V *)(columns + c * a.leading + i);
            direct += elements * x[first + c];
            mirrored[c] += elements * factor;
        }
        *(V *)(y + i) = direct;
    }
    UNROLLED
    for (int c = 0; c < WIDTH; c++)
        y[first + c] += NAME(sum_lanes)(mirrored[c]) + columns[c * a.leading + first + c] * x[first + c];
}

static void NAME(add_column)(nd_matrix a, int64_t j, const T *restrict x, T *restrict y) {
    const T *column = (const T *)a.data + j * a.leading;
    y[j] += (T)NAME(dot)(a.rows - j, column + j, x + j);
    NAME(add_multiple)(a.rows - j - 1, x[j], column + j + 1, y + j + 1);
}

static void NAME(add_symmetric_product)(nd_matrix a, const void *x, void *y, bool backwards) {
    int64_t groups = nd_clamp(a.rows - LANES, 0, a.cols) / WIDTH; /* a masked vector must still lie inside */
    for (int64_t group = 0; group < groups; group++)
        NAME(add_columns)(a, (backwards ? groups - 1 - group : group) * WIDTH, x, y);
    for (int64_t col = groups * WIDTH; col < a.cols; col++) NAME(add_column)(a, col, x, y);
}

/* Loewner's formula, as Gu and Eisenstat use it to keep the eigenvectors orthogonal. */
static void NAME(refit_weights)(nd_matrix gaps, const void *all_poles, void *all_weights, nd_range rows) {
    const T *poles = all_poles;
    T *weights = all_weights, products[ND_REFITTED_ROWS];
    for (int64_t i = rows.begin; i < rows.end; i++) products[i - rows.begin] = -1;
    for (int64_t j = 0; j < gaps.cols; j++) {
        const T *gap = (const T *)gaps.data + j * gaps.leading;
        for (int64_t i = rows.begin; i < rows.end; i++)
            products[i - rows.begin] *= gap[i] / (i == j ? 1 : poles[i] - poles[j]);
    }
    for (int64_t i = rows.begin; i < rows.end; i++) weights[i] = copysign(sqrt(products[i - rows.begin]), weights[i]);
}

static void NAME(secular_vector)(int64_t n, void *gaps, const void *weights, const int64_t *order, void *vector) {
    T *entries = gaps;
    double squares[8] = {0}, length = 0; /* the entries can be too large to square in float32 */
    for (int64_t i = 0; i < n; i++) entries[i] = ((const T *)weights)[i] / entries[i];
    for (int64_t i = 0; i < n; i += 8)
        for (int64_t lane = 0; lane < nd_min(8, n - i); lane++)
            squares[lane] += (double)entries[i + lane] * entries[i + lane];
    for (int lane = 0; lane < 8; lane++) length += squares[lane];
    T scale = (T)(1 / sqrt(length));
    for (int64_t i = 0; i < n; i++) ((T *)vector)[i] = entries[order[i] - 1] * scale;
}

#undef T
#undef TAG
#undef V
