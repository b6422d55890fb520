/* OpenBLAS's own threads, on which LAPACK's drivers run matrices of middling size. */
#pragma once

#include "base/status.h"

/* Call it once, after nd_blas_open. */
nd_status nd_workers_init(void);

/* The routines called between these run on up to `threads`. The caller has the library to itself. */
void nd_workers_engage(int threads);
void nd_workers_dismiss(void);
