sources += files('broad.c', 'matrix_vector.c', 'mirror.c', 'narrow.c', 'openblas.c', 'packed.c', 'packed_engines.c', 'plan.c', 'planner.c', 'product.c')
