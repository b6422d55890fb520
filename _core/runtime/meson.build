sources += files('blas.c', 'blas_threads.c', 'lapack.c', 'pool.c', 'split.c')
