sources += files('mirror.c', 'planner.c', 'product.c')
