sources += files('reduce.c', 'scan.c', 'segments.c', 'sweep.c')
