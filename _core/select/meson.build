sources += files('compress.c', 'gather.c')
