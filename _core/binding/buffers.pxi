# The buffer protocol.

cdef int export_buffer(Array x, Py_buffer *buffer, int flags) except -1:
    cdef bint c_order = nd_is_contiguous(&x.view, False), fortran = nd_is_contiguous(&x.view, True)
    if flags & PyBUF_FORMAT and x.view.dtype >= ND_BF16:
        raise BufferError(f"the buffer protocol has no format for {x.dtype}")
    if flags & PyBUF_WRITABLE and not x.writable:
        raise BufferError("the array is read-only")
    if (
        (not c_order and (flags & PyBUF_STRIDES != PyBUF_STRIDES or flags & PyBUF_C_CONTIGUOUS == PyBUF_C_CONTIGUOUS))
        or (not fortran and flags & PyBUF_F_CONTIGUOUS == PyBUF_F_CONTIGUOUS)
        or (not c_order and not fortran and flags & PyBUF_ANY_CONTIGUOUS == PyBUF_ANY_CONTIGUOUS)
    ):
        raise BufferError("the array is not contiguous")
    check(nd_prepare_read(&x.view), "export")
    buffer.buf, buffer.obj, buffer.readonly = x.view.data, x, not x.writable
    buffer.itemsize = nd_itemsize(x.view.dtype)
    buffer.len = nd_size(&x.view) * buffer.itemsize
    buffer.format = <char *><bytes>BUFFER_FORMATS[x.view.dtype] if flags & PyBUF_FORMAT else NULL
    buffer.ndim = x.view.ndim if flags & PyBUF_ND else 1
    buffer.shape = <Py_ssize_t *>x.view.shape if flags & PyBUF_ND else NULL
    buffer.strides = <Py_ssize_t *>x.view.strides if flags & PyBUF_STRIDES == PyBUF_STRIDES else NULL
    buffer.suboffsets = buffer.internal = NULL
    return 0
