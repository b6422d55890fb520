sources += files('ops.c', 'status.c')
