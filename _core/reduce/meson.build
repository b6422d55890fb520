sources += files('places.c', 'reduce.c', 'scan.c', 'segments.c', 'sweep.c')
