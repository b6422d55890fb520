sources += files('convert.c', 'flat.c', 'lookup.c', 'stream.c', 'stream_open.c')
