sources += files('cpu.c', 'file.c', 'pages.c', 'process.c', 'vector_maths.c')
