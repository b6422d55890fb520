sources += files('expression.c', 'foreign.c', 'product.c', 'source.c')
