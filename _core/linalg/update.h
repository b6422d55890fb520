/* What the blocked algorithms are built from: tasks, and products of blocks that need not be at hand. */
#pragma once

#include "runtime/pool.h"
#include "staging.h"

/* nd_parallel, unless the caller has been given only one thread. */
static inline nd_status nd_run_tasks(int64_t count, int threads, nd_task_fn *task, void *context) {
    return nd_parallel_waves(count, threads > 1 ? count : 1, task, context);
}

/* Cuts columns into strips of about `widest` or less, the same number for each thread. */
static inline int64_t nd_strip_width(int64_t columns, int64_t widest, int threads) {
    return nd_round_up(nd_ceil_div(columns, nd_round_up(nd_ceil_div(columns, widest), threads)), 16);
}

#define ND_FEW_SHARES 4

/* Among how many tasks a pass over so many elements is shared. Their partial sums decide the bits, so up to the size of
 * the core of a tall problem that does not depend on the threads. */
static inline int64_t nd_share_count(int64_t elements, int threads) {
    return elements < 180 * 180 ? 1 : elements < 640 * 640 ? 2 : elements <= 1024 * 1024 ? ND_FEW_SHARES : threads;
}

/* c = a @ b */
nd_status nd_set_product(nd_tile c, nd_tile a, nd_tile b, nd_means means);

/* c = [[upper, 0], [0, lower]] @ b, on the calling thread. The two may have columns in common. */
static inline nd_status nd_set_staggered_product(nd_tile c, nd_tile upper, nd_tile lower, nd_tile b) {
    ND_TRY(nd_set_product(nd_row_range(c, 0, upper.rows), upper, nd_row_range(b, 0, upper.cols), ND_ALONE));
    return nd_set_product(nd_row_range(c, upper.rows, c.rows), lower, nd_row_range(b, b.rows - lower.cols, b.rows),
                          ND_ALONE);
}

/* c += alpha * a @ b */
nd_status nd_add_product(nd_tile c, double _Complex alpha, nd_tile a, nd_tile b, nd_means means);

/* c -= a @ adjoint(a[:c.cols]), where c is at least as tall as it is wide. What lies above its diagonal is spoilt. */
nd_status nd_subtract_gram(nd_tile c, nd_tile a, nd_means means);
