# Python's values and other libraries' arrays, in and out.

import sys
from collections import UserList, deque

cdef tuple CONTAINERS = (list, tuple, deque, UserList)
cdef object NUMPY_ARRAY = np.ndarray, NUMPY_SCALAR = np.generic
cdef object NUMPY_UFUNC_HANDLER = np.ndarray.__array_ufunc__
cdef object read_tensor = None


def set_tensor_reader(reader):
    """`reader(tensor)` gives the values of one of PyTorch's tensors as a NumPy array."""
    global read_tensor
    read_tensor = reader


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
    if nd_is_computed(x.view.storage):
        x = copy_as(x, x.view.dtype, True)
    check(nd_touch(&x.view, ND_READ), "item")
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


cpdef bint overrides_ufuncs(object value):
    """Whether `value` is of a subclass of NumPy's array that has arithmetic of its own, such as one with units."""
    return nd_numpy_is_array(value) and type(value).__array_ufunc__ is not NUMPY_UFUNC_HANDLER


cpdef bint is_tensor(object value):
    """Whether `value` is one of PyTorch's, which cannot be unless the program has imported it."""
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


cpdef int refuse_masked(str operation, object value) except -1:
    if nd_numpy_is_array(value) and hasattr(value, "mask") and np.ma.is_masked(value):
        raise ValueError(
            f"{operation}: the mask of a masked array of shape {value.shape} would be lost, and the hidden values "
            "used; pass its .filled(value) or .compressed()"
        )
    return 0


cdef object with_plain_items(object value, int depth):
    """Nested containers, with the arrays in them converted first: NumPy would drop masks and fail on tensors."""
    if not isinstance(value, CONTAINERS):
        is_plain = type(value) is NUMPY_ARRAY or isinstance(value, Array) or isinstance(value, NUMPY_SCALAR)
        return value if is_plain or not hasattr(value, "__array__") else as_numpy(value)
    if depth == ND_MAX_RANK:
        raise ValueError(f"asarray: lists are nested deeper than the {ND_MAX_RANK} axes that an array can have")
    for entry in value:
        if scalar_kind(entry) == KIND_NONE:
            return [with_plain_items(entry, depth + 1) for entry in value]
    return value


cpdef object as_numpy(object obj, dtype=None):
    """`obj` as a plain NumPy array. Every foreign array comes in this way."""
    if isinstance(obj, CONTAINERS):
        return np.asarray(with_plain_items(obj, 0), dtype)
    if is_tensor(obj):
        obj = read_tensor(obj)
    obj = np.asanyarray(obj, dtype)
    refuse_masked("asarray", obj)
    return np.asarray(obj)


cpdef Array asarray(obj):
    """`obj` as an array, sharing its memory if it has any in native byte order."""
    if isinstance(obj, Array):
        return <Array>obj
    if type(obj) is NUMPY_ARRAY:
        return from_numpy(obj)
    return obj.compute() if isinstance(obj, Deferred) else from_numpy(as_numpy(obj))


cpdef Operand as_array_or_lazy(obj):
    return <Operand>obj if isinstance(obj, Operand) else asarray(obj)


cpdef Array readable(obj, str walk="stored"):
    """Like asarray, but a lazy array is computed as it is read. That has no memory, and must never reach a user."""
    return obj._readable(walk) if is_deferred(obj) else asarray(obj)


cpdef Array as_values(obj, dtype):
    """Like asarray, but Python numbers, alone or in lists, are read as `dtype` and must fit in it."""
    cdef Array x
    if scalar_kind(obj) != KIND_NONE:
        x = allocate("asarray", new_array(0, code_of(dtype)))
        store_scalar(x.view.data, x.view.dtype, obj, "asarray")
        return x
    return asarray(as_numpy(obj, dtype_of(code_of(dtype))) if isinstance(obj, (list, tuple, range)) else obj)
