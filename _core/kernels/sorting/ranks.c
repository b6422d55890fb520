/* Sorting short lines by counting. That takes every pair, but has no branches and does a vector of lines at once. */
#include "kernels/vector.h"

enum { VECTORS = ND_RANKED_LINES / LANES, TOGETHER = 4 };

static void rank_columns(void *ranks, void *unsigned_keys, int64_t length) {
    V(*keys)[VECTORS] = unsigned_keys, (*places)[VECTORS] = ranks;
    for (int64_t i = 0; i < length; i++) /* not every CPU compares unsigned numbers */
        for (int v = 0; v < VECTORS; v++) keys[i][v] ^= (T)((U)1 << (BITS - 1));
    for (int first = 0; first < VECTORS; first += TOGETHER) {
        for (int64_t i = 0; i < length; i++) {
            V key[TOGETHER], place[TOGETHER];
            UNROLLED
            for (int v = 0; v < TOGETHER; v++) key[v] = keys[i][first + v], place[v] = splat((T)i);
            for (int64_t j = 0; j < i; j++) { /* a true comparison is -1 */
                UNROLLED
                for (int v = 0; v < TOGETHER; v++) place[v] += (V)(keys[j][first + v] > key[v]);
            }
            for (int64_t j = i + 1; j < length; j++) {
                UNROLLED
                for (int v = 0; v < TOGETHER; v++) place[v] -= (V)(key[v] > keys[j][first + v]);
            }
            UNROLLED
            for (int v = 0; v < TOGETHER; v++) places[i][first + v] = place[v];
        }
    }
}

void install(nd_kernel_table *table) { table->rank_columns[BITS == 64] = rank_columns; }
