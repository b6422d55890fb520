# Making array objects, and storage for them.

cdef extern from *:
    """
    static PyObject *nd_instantiate(PyObject *cls, PyObject *no_arguments) {
        return ((PyTypeObject *)cls)->tp_new((PyTypeObject *)cls, no_arguments, NULL);
    }
    """
    object nd_instantiate(object cls, tuple no_arguments)

cdef object array_class = Array


def set_array_class(cls):
    """Results are made as instances of this subclass."""
    global array_class
    array_class = cls


cdef tuple to_tuple(const int64_t *values, int count):
    return tuple([values[i] for i in range(count)])


cdef Array new_array(int ndim, nd_dtype dtype):
    cdef Array x = <Array>nd_instantiate(array_class, ())
    x.set_rank(ndim)
    x.view.dtype = dtype
    return x


cdef Array with_shape(const int64_t *shape, int ndim, nd_dtype dtype):
    cdef Array x = new_array(ndim, dtype)
    memcpy(x.view.shape, shape, ndim * sizeof(int64_t))
    return x


cdef tuple extents_of(str operation, object shape):
    try:
        if type(shape) is not tuple and getattr(shape, "ndim", 0) == 0 and PyIndex_Check(shape):
            return (PyNumber_Index(shape),)
        return tuple([PyNumber_Index(extent) for extent in shape])
    except TypeError:
        raise TypeError(f"{operation}: a shape is an integer or a sequence of integers, not {shape!r}") from None


cdef Array with_parsed_shape(str operation, object shape, nd_dtype dtype):
    cdef tuple extents = extents_of(operation, shape)
    cdef Array x = new_array(len(extents), dtype)
    for axis, extent in enumerate(extents):
        if extent < 0:
            raise ValueError(f"{operation}: shape {extents} has a negative extent")
        if extent > INT64_MAX:
            raise ValueError(f"{operation}: shape {extents} is too large: its size overflows int64")
        x.view.shape[axis] = extent
    checked_bytes(operation, x)
    return x


cdef inline int64_t checked_bytes(str operation, Array x) except -1:
    cdef int64_t size = nd_checked_bytes(x.view.ndim, x.view.shape, nd_itemsize(x.view.dtype))
    if size < 0:
        raise ValueError(f"{operation}: shape {x.shape} of {x.dtype} is too large: its size overflows int64")
    return size


cdef Array allocate(str operation, Array x, nd_fill fill=ND_FILL_NONE, const nd_array **like=NULL, int count=0):
    """Gives storage to an array that has only a shape, laid out as the arrays in `like` are."""
    cdef int64_t size = checked_bytes(operation, x)
    cdef nd_status status
    nd_set_strides_like(&x.view, like, count)
    if size < 1 << 20:
        status = nd_storage_allocate(&x.view.storage, size, fill)
    else:
        with nogil:
            status = nd_storage_allocate(&x.view.storage, size, fill)
    check(status, operation)
    x.view.data = x.view.storage.data
    x.owns_storage = x.writable = True
    return x


cpdef Array empty(str operation, shape, dtype, bint zeroed=False):
    """A new array in C order."""
    cdef Array x = with_parsed_shape(operation, shape, code_of(dtype))
    return allocate(operation, x, ND_FILL_ZEROS if zeroed else ND_FILL_NONE)


def parse_shape(str operation, shape):
    """A shape as a tuple of integers, whose values are not checked."""
    return extents_of(operation, shape)


cdef Array copy_as(Array x, nd_dtype dtype, bint c_order):
    cdef const nd_array *source = &x.view
    cdef Array result = with_shape(x.view.shape, x.view.ndim, dtype)
    cdef nd_status status
    allocate("copy", result, ND_FILL_SPARSE, &source, 0 if c_order else 1)
    with nogil:
        status = nd_copy_sparse(&result.view, source)
    check(status, "copy")
    return result


def copy(Array x not None, dtype=None, bint c_order=False):
    """A copy, cast to `dtype`, laid out like `x` unless `c_order`. If it spills, blocks of zeros take no disk."""
    return copy_as(x, x.view.dtype if dtype is None else code_of(dtype), c_order)
