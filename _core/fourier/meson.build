sources += files('lines.c', 'roots.c')
