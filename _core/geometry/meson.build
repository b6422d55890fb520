sources += files('layout.c', 'plan.c')
