sources += files('blas.c', 'pool.c', 'split.c')
