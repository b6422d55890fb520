sources += files('argsort.c', 'line.c', 'search.c', 'sort.c', 'tally.c', 'top_k.c', 'words.c')
