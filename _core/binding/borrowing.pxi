# What lies behind memory that another library lends us.

cdef object FILES_BEHIND = weakref.WeakKeyDictionary()
cdef object mapped_file = None


def set_file_finder(finder):
    """`finder(begin, end)` is a context manager that yields the file which those addresses map, or None."""
    global mapped_file
    mapped_file = finder


@cython.final
cdef class FileBehind:
    """The file of one mmap object. It lives as long as that does, since closing it would drop the program's locks."""
    cdef nd_span mapping
    cdef nd_storage_kind kind
    cdef nd_file file
    cdef int64_t offset
    cdef bint found

    def __dealloc__(self):
        if self.found:
            nd_file_close(&self.file)


cdef FileBehind find_file(nd_span mapping):
    cdef FileBehind behind = FileBehind.__new__(FileBehind)
    behind.mapping = mapping
    with mapped_file(<uintptr_t>mapping.begin, <uintptr_t>mapping.end) as file:
        if file is not None:
            name = os.fsencode(file.path)
            if file.fd is None:
                check(nd_file_name(&behind.file, file.device, file.inode, name), "asarray")
            else:
                check(nd_file_open(&behind.file, file.fd, file.shared and file.writable, name), "asarray")
            behind.kind = ND_BORROWED_SHARED if file.shared else ND_BORROWED_PRIVATE
            behind.offset, behind.found = file.offset, True
    return behind


cdef void end_loan(void *loan) noexcept with gil:
    Py_DECREF(<object>loan)


cdef int borrow_mapping(Array x, object source, nd_span span) except -1:
    pin = memoryview(source)  # while this exists, the mapping can be neither closed nor moved
    cdef Py_buffer *buffer = PyMemoryView_GET_BUFFER(pin)
    cdef nd_span mapping = nd_span(<char *>buffer.buf, <char *>buffer.buf + buffer.len)
    if span.begin < mapping.begin or span.end > mapping.end:
        raise ValueError("asarray: the array's mapping has been resized since it was made")
    cdef FileBehind behind = FILES_BEHIND.get(source)
    if behind is None or behind.mapping.begin != mapping.begin or behind.mapping.end != mapping.end:
        behind = FILES_BEHIND[source] = find_file(mapping)
    if not behind.found:
        return 0
    loan = (pin, behind)
    Py_INCREF(loan)
    check(
        nd_storage_borrow(&x.view.storage, behind.kind, mapping, &behind.file, behind.offset, <void *>loan, end_loan),
        "asarray",
    )
    x.owns_storage = True
    return 0


cdef int describe_backing(Array x, object source) except -1:
    """Finds out whether the memory that `source` lends is ours or a file, so that it streams as ours does."""
    if nd_size(&x.view) == 0:
        return 0
    lender = source
    while source is not None and not isinstance(source, (Array, mmap.mmap)):
        lender = source
        source = source.obj if type(source) is memoryview else getattr(source, "base", None)
    cdef nd_span span = nd_span_of(&x.view)
    if isinstance(source, mmap.mmap):
        return borrow_mapping(x, source, span)
    if source is not None and nd_storage_holds((<Array>source).view.storage, span):
        x.view.storage = (<Array>source).view.storage
    elif source is not None or not nd_numpy_is_array(lender):  # such as a tensor that was made from one of our files
        x.view.storage = nd_registry_find(span)
    return 0
