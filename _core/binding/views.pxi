# Views, and indexing by integers and slices.

cdef inline Array share(Array view, Array x):
    """Points a new array at the memory of `x`."""
    view.view.data = x.view.data
    view.view.storage = x.view.storage
    view.owner = x if x.owns_storage or x.owner is None else x.owner
    view.writable = x.writable
    return view


def strided(Array x not None, shape, strides, int64_t offset=0, dtype=None, bint writable=True):
    """A view with any layout that stays within the bytes that `x` spans."""
    cdef Array view = share(with_parsed_shape("view", shape, x.view.dtype if dtype is None else code_of(dtype)), x)
    cdef nd_span inner, outer
    for axis in range(view.view.ndim):
        view.view.strides[axis] = strides[axis]
    view.writable = x.writable and writable
    if nd_size(&view.view) > 0:
        view.view.data += offset
        inner, outer = nd_span_of(&view.view), nd_span_of(&x.view)
        if nd_size(&x.view) == 0 or inner.begin < outer.begin or inner.end > outer.end:
            raise ValueError(f"a view of shape {view.shape} at byte {offset} reaches outside its array")
    return view


cpdef int normalize_axis(str operation, axis, int ndim) except -1:
    """`axis` counted from the front."""
    if type(axis) is not int:
        try:
            axis = PyNumber_Index(axis)
        except TypeError:
            raise TypeError(f"{operation}: an axis is an integer, not {axis!r}") from None
    if not -ndim <= axis < ndim:
        raise AxisError(f"{operation}: axis {axis} is out of bounds for an array of {ndim} dimensions")
    return axis + ndim if axis < 0 else axis


cpdef tuple normalize_axes(str operation, axes, int ndim):
    """One axis, several, or None for all, as a tuple without repeats."""
    if axes is None:
        return tuple(range(ndim))
    if not isinstance(axes, (tuple, list, range)) and getattr(axes, "ndim", 0) == 0:
        return (normalize_axis(operation, axes, ndim),)
    cdef tuple normal = tuple([normalize_axis(operation, axis, ndim) for axis in axes])
    if len(set(normal)) < len(normal):
        raise ValueError(f"{operation}: axes {tuple(axes)} repeat an axis")
    return normal


def permute(Operand operand not None, axes):
    """A view with its axes in the given order."""
    cdef tuple order = normalize_axes("permute_dims", axes, operand.view.ndim)
    if len(order) != operand.view.ndim:
        raise ValueError(f"permute_dims: axes {order} do not cover an array of shape {operand.shape}")
    if not isinstance(operand, Array):
        return operand._permuted(order)
    cdef Array x = <Array>operand
    cdef Array view = share(new_array(x.view.ndim, x.view.dtype), x)
    cdef int to, source
    for to, source in enumerate(order):
        view.view.shape[to], view.view.strides[to] = x.view.shape[source], x.view.strides[source]
    return view


def reshaped(Array x not None, shape):
    """A view with a shape of the same size, or None if that needs a copy."""
    cdef Array view = share(with_parsed_shape("reshape", shape, x.view.dtype), x)
    if nd_size(&view.view) != nd_size(&x.view):
        raise ValueError(f"reshape: cannot give shape {view.shape} to an array of shape {x.shape}")
    return view if nd_set_reshaped_strides(&view.view, &x.view) else None


def is_contiguous(Array x not None, bint fortran=False):
    return nd_is_contiguous(&x.view, fortran)


def is_writable(Array x not None):
    return x.writable


cpdef bint may_overlap(Array x, Array out) except -1:
    """Whether writing `out` could change `x`."""
    if not nd_is_computed(x.view.storage):
        return nd_may_overlap(&x.view, &out.view)
    for operand in (<Source>x.owner).changeable:
        if may_overlap(operand, out):
            return True
    return False


cdef inline bint is_position(object entry):
    if type(entry) is int:
        return True
    if isinstance(entry, (Operand, type(True), np.bool_)) or nd_numpy_is_array(entry):
        return False
    if is_tensor(entry):  # any tensor of one element passes for an integer
        return entry.ndim == 0 and str(entry.dtype) != "torch.bool"
    return PyIndex_Check(entry)


cdef inline void keep_axis(Array view, int to, Array x, int source) noexcept:
    view.view.shape[to], view.view.strides[to] = x.view.shape[source], x.view.strides[source]


cdef Array basic_view(Array x, tuple key):
    """The view for a key of integers, slices, None and Ellipsis, or None for any other key."""
    cdef Py_ssize_t positions = 0, slices = 0, new_axes = 0, ellipses = 0, start, stop, step, length
    for entry in key:
        if type(entry) is slice:
            slices += 1
        elif entry is None:
            new_axes += 1
        elif entry is Ellipsis:
            ellipses += 1
        elif is_position(entry):
            positions += 1
        else:
            return None
    if ellipses > 1:
        raise IndexError("an index can have only one ellipsis")
    if positions + slices > x.view.ndim:
        raise IndexError(f"too many indices for an array of shape {x.shape}: {positions + slices}")
    if x.view.ndim - positions + new_axes > ND_MAX_RANK:
        raise IndexError(f"indexing would give more than {ND_MAX_RANK} axes")

    cdef Array view = share(new_array(x.view.ndim - positions + new_axes, x.view.dtype), x)
    cdef int source = 0, to = 0
    cdef int64_t offset = 0
    for entry in key:
        if entry is None:
            view.view.shape[to], view.view.strides[to] = 1, 0
            to += 1
        elif entry is Ellipsis:
            for _ in range(x.view.ndim - positions - slices):
                keep_axis(view, to, x, source)
                source, to = source + 1, to + 1
        elif type(entry) is slice:
            PySlice_GetIndicesEx(entry, x.view.shape[source], &start, &stop, &step, &length)
            view.view.shape[to] = length
            view.view.strides[to] = x.view.strides[source] * (step if length > 1 else 1)
            offset += x.view.strides[source] * (start if length > 0 else 0)
            source, to = source + 1, to + 1
        else:
            offset += x.view.strides[source] * checked_position(entry, source, x.view.shape[source])
            source += 1
    while source < x.view.ndim:
        keep_axis(view, to, x, source)
        source, to = source + 1, to + 1
    if nd_size(&view.view) > 0:
        view.view.data += offset
    return view


cdef inline int64_t checked_position(object entry, int axis, int64_t extent) except -1:
    cdef int overflow
    cdef int64_t position = PyLong_AsLongLongAndOverflow(entry, &overflow)
    if overflow or not -extent <= position < extent:
        raise IndexError(f"index {entry} is out of bounds for axis {axis} with size {extent}")
    return position + extent if position < 0 else position


def is_basic_key(Array x not None, tuple key):
    """Whether `x[key]` is a view. IndexError if such a key does not suit the shape."""
    return basic_view(x, key) is not None


cdef inline Array copy_element(Array x):
    cdef Array element = allocate("indexing", new_array(0, x.view.dtype))
    memcpy(element.view.data, x.view.data, nd_itemsize(x.view.dtype))
    return element


cdef object get_item(Array x, object key):
    cdef tuple entries = <tuple>key if type(key) is tuple else tuple(key) if isinstance(key, tuple) else (key,)
    cdef Array view = basic_view(x, entries)
    if view is None:
        return x._get_advanced(entries)
    # One element is a copy, as in NumPy, so that `a[i], a[j] = a[j], a[i]` swaps.
    if view.view.ndim == 0 and len(entries) == x.view.ndim:
        return copy_as(view, view.view.dtype, True) if nd_on_disk(x.view.storage) else copy_element(view)
    return view


cdef int set_item(Array x, object key, object value) except -1:
    cdef tuple entries = <tuple>key if type(key) is tuple else tuple(key) if isinstance(key, tuple) else (key,)
    cdef Array view = basic_view(x, entries)
    if view is None:
        x._set_advanced(entries, value)
    else:
        assign(view, value)
    return 0


def address(Array x not None):
    return <uintptr_t>x.view.data
