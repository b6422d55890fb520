sources += files('file.c', 'pages.c', 'process.c')
