sources += files('cpu.c', 'file.c', 'pages.c', 'process.c')
