sources += files('batches.c', 'layout.c', 'plan.c')
