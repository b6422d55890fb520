sources += files('reduce.c', 'scan.c', 'sweep.c')
