sources += files('mirror.c', 'plan.c', 'product.c')
