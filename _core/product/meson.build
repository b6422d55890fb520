sources += files('broad.c', 'mirror.c', 'narrow.c', 'openblas.c', 'plan.c', 'planner.c', 'product.c')
