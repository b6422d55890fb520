sources += files('argsort.c', 'line.c', 'search.c', 'short.c', 'sort.c', 'tally.c', 'top_k.c', 'words.c')
