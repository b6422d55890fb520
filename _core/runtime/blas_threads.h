/* OpenBLAS's own threads, on which LAPACK's drivers run matrices of middling size. */
#pragma once

#include "base/status.h"

/* Call it once, after nd_blas_open. */
nd_status nd_blas_threads_init(void);

/* The routines called between these run on up to `threads`. The caller has the library to itself. */
void nd_blas_threads_engage(int threads);
void nd_blas_threads_dismiss(void);
