/* The products from which the blocked algorithms are built. They reach BLAS in pieces of bounded size, on one
 * thread each, and poll in between. Their operands need not be at hand. */
#pragma once

#include "runtime/pool.h"
#include "matrix.h"

/* nd_parallel, unless the caller has been given only one thread. */
static inline nd_status nd_run_tasks(int64_t count, int threads, nd_task_fn *task, void *context) {
    return nd_parallel_waves(count, threads > 1 ? count : 1, task, context);
}

/* Cuts columns into strips of about `widest` or less, the same number for each thread. */
static inline int64_t nd_strip_width(int64_t columns, int64_t widest, int threads) {
    return nd_round_up(nd_ceil_div(columns, nd_round_up(nd_ceil_div(columns, widest), threads)), 16);
}

/* c = alpha * a @ b + beta * c, on up to `threads` of the pool. beta is 0 or 1. */
nd_status nd_gemm(double alpha, nd_matrix a, nd_matrix b, double beta, nd_matrix c, int threads);

/* c -= a @ adjoint(a[:c.cols]), on and below the diagonal only. c is at least as tall as it is wide, and lies
 * in the same order as a, which is no wider than a panel. */
nd_status nd_subtract_gram(nd_matrix c, nd_matrix a);

/* BLAS's letter for how a stored matrix is to be read. 'R', conjugation alone, is OpenBLAS's extension. */
static inline const char *nd_form_of(nd_matrix a) {
    return &"NTRC"[a.row_major + 2 * (a.conjugated && nd_is_complex(a.dtype))];
}
