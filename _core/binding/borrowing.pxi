# What lies behind memory that another library lends us.

cdef enum:
    SMALLEST_LAZY_ARRAY = 1 << 30  # looking up what backs a NumPy array takes about a millisecond


cdef int describe_backing(Array x, object source) except -1:
    """Finds out whether borrowed memory is ours, a file or untouched pages, so that it streams as ours does."""
    while source is not None and not isinstance(source, (Array, mmap.mmap)):
        source = source.obj if type(source) is memoryview else getattr(source, "base", None)
    if nd_size(&x.view) == 0:
        return 0
    cdef nd_span span = nd_span_of(&x.view)
    cdef const char *name
    if isinstance(source, Array):
        x.view.storage = (<Array>source).view.storage
    elif source is not None or span.end - span.begin >= SMALLEST_LAZY_ARRAY:
        from nd64._mappings import backing_of

        with backing_of(<uintptr_t>span.begin, <uintptr_t>span.end) as backing:
            if backing is not None:
                path = os.fsencode(backing.path)
                name = <const char *>path if path else NULL
                check(nd_storage_borrow(&x.view.storage, span, backing.fd, backing.offset, name), "asarray")
                x.owns_storage = True
    return 0
