# Python scalars, NumPy arrays and the buffer protocol, in and out.

cdef enum:
    SMALLEST_LAZY_ARRAY = 1 << 30  # looking up what backs a NumPy array takes about a millisecond


cdef int store_scalar(void *target, nd_dtype dtype, object value, str operation) except -1:
    """Converts a Python scalar, refusing what an integer dtype cannot hold."""
    cdef double parts[2]
    cdef uint64_t whole
    cdef int bits = 8 * nd_itemsize(dtype)
    if kind_of(dtype) == KIND_INTEGER:
        if type(value) is not int:
            value = int(value)
        lowest = -(<object>1 << bits - 1) if nd_is_signed(dtype) else 0
        if not lowest <= value < lowest + (<object>1 << bits):
            raise OverflowError(f"{operation}: the Python integer {value} is out of bounds for {DTYPE_NAMES[dtype]}")
        whole = <uint64_t><int64_t>value if value < 0 else <uint64_t>value
        nd_tile_convert(nd_dense_tile(target, 1, 1, dtype), nd_dense_tile(&whole, 1, 1, ND_U64))
        return 0
    if dtype == ND_BOOL:
        parts[0] = 1 if value else 0
    elif nd_is_complex(dtype):
        parts[0], parts[1] = value.real, value.imag
    else:
        parts[0] = value
    cdef nd_dtype wide = ND_C128 if nd_is_complex(dtype) else ND_F64
    nd_tile_convert(nd_dense_tile(target, 1, 1, dtype), nd_dense_tile(parts, 1, 1, wide))
    return 0


cpdef object item(Array x):
    """The first element as a Python scalar."""
    cdef double parts[2]
    cdef int64_t whole
    cdef Kind kind = kind_of(x.view.dtype)
    if nd_size(&x.view) != 1:
        raise ValueError(f"item: an array of shape {x.shape} is not a single element")
    check(nd_prepare_read(&x.view), "item")
    cdef nd_tile source = nd_dense_tile(x.view.data, 1, 1, x.view.dtype)
    if kind >= KIND_REAL:
        nd_tile_convert(nd_dense_tile(parts, 1, 1, ND_C128), source)
        return complex(parts[0], parts[1]) if kind == KIND_COMPLEX else <object>parts[0]
    nd_tile_convert(nd_dense_tile(&whole, 1, 1, ND_I64), source)
    if kind == KIND_BOOL:
        return whole != 0
    return <object><uint64_t>whole if x.view.dtype == ND_U64 else <object>whole


cdef object only_item(Array x, str conversion):
    if nd_size(&x.view) != 1:
        raise TypeError(f"cannot convert an array of shape {x.shape} to a Python {conversion}")
    return item(x)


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


cdef Array from_numpy(object source):
    cdef int64_t shape[ND_MAX_RANK]
    cdef int64_t strides[ND_MAX_RANK]
    cdef nd_array view
    cdef bool writable
    view.shape, view.strides = shape, strides
    dtype = source.dtype
    nd_numpy_describe(source, &view, &writable)
    cdef Array x = with_shape(shape, view.ndim, code_of(dtype))
    memcpy(x.view.strides, strides, view.ndim * sizeof(int64_t))
    x.view.data, x.owner, x.writable = view.data, source, writable
    describe_backing(x, source)
    if dtype.isnative:
        return x
    cdef const nd_array *like = &x.view
    cdef Array swapped = allocate("asarray", with_shape(shape, view.ndim, x.view.dtype), ND_FILL_NONE, &like, 1)
    byteswap(x, swapped)
    return swapped


cpdef Array asarray(obj):
    """`obj` as an array, sharing its memory if it has any in native byte order."""
    if isinstance(obj, Array):
        return <Array>obj
    return from_numpy(obj if nd_numpy_is_array(obj) else np.asarray(obj))


cpdef Array as_values(obj, dtype):
    """Like asarray, but Python numbers, alone or in lists, are read as `dtype` and must fit in it."""
    cdef Array x
    if scalar_kind(obj) != KIND_NONE:
        x = allocate("asarray", new_array(0, code_of(dtype)))
        store_scalar(x.view.data, x.view.dtype, obj, "asarray")
        return x
    return asarray(np.asarray(obj, dtype_of(code_of(dtype))) if isinstance(obj, (list, tuple, range)) else obj)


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
