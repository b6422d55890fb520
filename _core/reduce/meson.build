sources += files('places.c', 'reduce.c', 'scan.c', 'segments.c', 'softmax.c', 'sweep.c', 'windows.c')
