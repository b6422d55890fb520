sources += files('fork.c', 'lifetime.c', 'memory.c', 'overlap.c', 'registry.c', 'reserve.c', 'residency.c', 'spill.c')
