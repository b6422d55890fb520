sources += files('boxes.c', 'fill.c', 'map.c', 'random.c')
