sources += files('fork.c', 'memory.c', 'registry.c', 'reserve.c', 'residency.c', 'spill.c', 'storage.c')
