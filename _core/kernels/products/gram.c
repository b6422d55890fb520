/* b.T @ b for a dense b whose rows fit in a vector, with half the usual arithmetic.
 *
 * A vector holds as many whole rows as fit. Multiplying it by itself with each row rotated by d gives the dth
 * diagonal of the result, wrapped around, and by symmetry the first n / 2 + 1 of those are all there is. */
#include "vector.h"

#define MOST_DIAGONALS (LANES / 2 + 1)
typedef __typeof__((V){0} < (V){0}) Order;

INLINE V permute(V v, Order order) {
#if defined(__clang__)
    V permuted;
    for (int lane = 0; lane < LANES; lane++) permuted[lane] = v[order[lane]];
    return permuted;
#else
    return __builtin_shuffle(v, order);
#endif
}

INLINE void add_diagonals(V *sums, V rows, const Order *rotations, int diagonals) {
    UNROLLED
    for (int d = 0; d < diagonals; d++) sums[d] = vector_mul_add(rows, d ? permute(rows, rotations[d]) : rows, sums[d]);
}

/* Lanes past the last whole row take in the next row's values, and are ignored afterwards. */
INLINE void sum_diagonals(V *totals, nd_tile b, int64_t used, const Order *rotations, int diagonals) {
    const char *x = b.data;
    for (int64_t left = b.rows * b.cols; left > 0;) {
        V sums[MOST_DIAGONALS];
        UNROLLED
        for (int d = 0; d < diagonals; d++) sums[d] = (V){0};
        for (int step = 0; step < ND_GRAM_RUN && left > 0; step++, left -= used, x += used * (int64_t)sizeof(T)) {
            nd_prefetch(x, ND_PREFETCH_DISTANCE, 1);
            add_diagonals(sums, left >= LANES ? load(x) : load_part(x, left), rotations, diagonals);
        }
        UNROLLED
        for (int d = 0; d < diagonals; d++) totals[d] += sums[d];
    }
}

static void gram_product(const nd_block_product *p) {
    int n = (int)p->b.cols, used = (int)LANES / n * n, diagonals = n / 2 + 1;
    Order rotations[MOST_DIAGONALS] = {0};
    V totals[MOST_DIAGONALS] = {0};
    for (int d = 0; d < diagonals; d++)
        for (int row = 0; row < used; row += n)
            for (int i = 0; i < n; i++) rotations[d][row + i] = row + (i + d < n ? i + d : i + d - n);
    UNROLLED
    for (int count = 1; count <= MOST_DIAGONALS; count++)
        if (diagonals == count) sum_diagonals(totals, p->b, used, rotations, count);

    for (int d = 0; d < diagonals; d++) {
        for (int i = 0; i < (2 * d == n ? d : n); i++) {
            int64_t j = rotations[d][i];
            T sum = 0, *entry = (T *)(p->c.data + i * p->c.row_stride) + j,
              *mirrored = (T *)(p->c.data + j * p->c.row_stride) + i;
            for (int lane = i; lane < used; lane += n) sum += totals[d][lane];
            sum *= (T)p->alpha[0];
            *entry = p->accumulate ? *entry + sum : sum;
            if (d > 0) *mirrored = p->accumulate ? *mirrored + sum : sum;
        }
    }
}

void install(nd_kernel_table *table) { table->gram_product[DTYPE] = gram_product; }
