/* b.T @ b for a dense b whose rows fit in a vector, with half the usual arithmetic.
 *
 * A vector holds as many whole rows as fit. Multiplying it by itself with each row rotated by d gives the dth
 * diagonal of the result, wrapped around, and by symmetry the first n / 2 + 1 of those are all there is. The product of
 * any two rotations that differ by d does as well, so a few rotations serve for all, as the marks of a sparse ruler do.
 */
#include "gram.h"

#define MOST_DIAGONALS (LANES / 2 + 1)

enum { MARKS = 5 };
static const int marks[MARKS] = {0, 1, 3, 7, 8};
static const int marks_apart[][2] = {{0, 0}, {0, 1}, {1, 2}, {0, 2}, {2, 3}, {2, 4}, {1, 3}, {0, 3}, {0, 4}}; /* by d */

INLINE void add_diagonals(V *sums, V rows, const Order *rotations, int diagonals) {
    V rotated[MARKS] = {rows};
    UNROLLED
    for (int mark = 1; mark < MARKS; mark++) rotated[mark] = permute(rows, rotations[mark]);
    UNROLLED
    for (int d = 0; d < diagonals; d++)
        sums[d] = vector_mul_add(rotated[marks_apart[d][0]], rotated[marks_apart[d][1]], sums[d]);
}

/* Lanes past the last whole row take in the next row's values, and are ignored afterwards. */
INLINE void sum_diagonals(V *totals, nd_tile b, int64_t used, const Order *rotations, int diagonals) {
    const char *x = b.data;
    for (int64_t left = b.rows * b.cols; left > 0;) {
        V sums[MOST_DIAGONALS];
        UNROLLED
        for (int d = 0; d < diagonals; d++) sums[d] = (V){0};
        int64_t whole = left < LANES ? 0 : nd_min((left - LANES) / used + 1, ND_KERNEL_RUN);
        for (int64_t step = 0; step < whole; step++, x += used * (int64_t)sizeof(T)) {
            nd_prefetch(x, ND_PREFETCH_DISTANCE, 1);
            add_diagonals(sums, load(x), rotations, diagonals);
        }
        left -= whole * used;
        if (whole == 0) {
            add_diagonals(sums, load_part(x, left), rotations, diagonals);
            left -= used;
            x += used * (int64_t)sizeof(T);
        }
        UNROLLED
        for (int d = 0; d < diagonals; d++) totals[d] += sums[d];
    }
}

static void gram_product(const nd_block_product *p) {
    int n = (int)p->b.cols, used = (int)LANES / n * n, diagonals = n / 2 + 1;
    Order rotations[MARKS] = {0};
    V totals[MOST_DIAGONALS] = {0};
    for (int mark = 0; mark < MARKS; mark++)
        for (int lane = 0; lane < used; lane++) rotations[mark][lane] = lane / n * n + (lane + marks[mark]) % n;
    UNROLLED
    for (int count = 1; count <= MOST_DIAGONALS; count++)
        if (diagonals == count) sum_diagonals(totals, p->b, used, rotations, count);

    for (int d = 0; d < diagonals; d++) {
        for (int first = 0; first < (2 * d == n ? d : n); first++) {
            T sum = 0;
            for (int lane = first; lane < used; lane += n) sum += totals[d][lane];
            put_symmetric(p, (int64_t)rotations[marks_apart[d][0]][first], (int64_t)rotations[marks_apart[d][1]][first],
                          sum);
        }
    }
}

void install(nd_kernel_table *table) { table->gram_product[0][DTYPE] = gram_product; }
