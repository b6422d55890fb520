# Where results go: checking `out=`, and keeping it from overwriting an operand that is still being read.

cdef Array outline_of(str operation, x):
    """An array with the shape and dtype of `x`. It may have no storage, so it is only for resolving."""
    return <Array>x if isinstance(x, Array) else with_parsed_shape(operation, x.shape, code_of(x.dtype))


cdef tuple shape_and_dtype(str operation, Array result):
    checked_bytes(operation, result)
    return result.shape, result.dtype


cdef int check_writable(str operation, Array x) except -1:
    if not x.writable:
        raise ValueError(f"{operation}: the array being written to is read-only")
    if nd_may_overlap_itself(&x.view):
        raise ValueError(f"{operation}: elements of the array being written to share memory (strides {x.strides})")
    return 0


cdef Array as_out(str operation, object out, nd_dtype dtype):
    if not isinstance(out, Array) and not nd_numpy_is_array(out):
        raise TypeError(f"{operation}: out must be an array, not {type(out).__name__}")
    if not isinstance(out, Array) and not out.dtype.isnative:
        raise ValueError(f"{operation}: out must be in native byte order, not {out.dtype}")
    cdef Array target = asarray(out)
    check_writable(operation, target)
    if not is_same_kind_cast(dtype, target.view.dtype):
        raise UnsupportedTypeError(
            f"{operation}: cannot write a result of {DTYPE_NAMES[dtype]} to an array of {target.dtype}"
        )
    return target


cdef Array safe_to_read(Array x, Array out):
    """`x`, or a copy if writing `out` element by element could change what has yet to be read."""
    if may_overlap(x, out) and not nd_same_elements(&out.view, &x.view):
        return copy_as(x, x.view.dtype, False)
    return x


cdef Array room_in_order_of(Array x, Array other):
    """`other`, or room for it if it is a long file that a walk in the order of `x`, of the same rank, would cross."""
    if not is_long_file(other):
        return other
    steps = sorted([(abs(x.strides[i]), abs(other.strides[i])) for i in range(x.ndim) if other.shape[i] > 1])
    if [step[1] for step in steps] == sorted([step[1] for step in steps]):
        return other
    cdef const nd_array *like = &x.view
    try:
        return allocate("copy", with_shape(other.view.shape, x.view.ndim, other.view.dtype), ND_FILL_NONE, &like, 1)
    except MemoryError:  # with spilling off, the slow way still works
        return other


cdef bint broadcasts_to(const nd_array *x, const nd_array *out) noexcept:
    cdef int axis, lead = out.ndim - x.ndim
    for axis in range(x.ndim):
        if x.shape[axis] != 1 and (axis + lead < 0 or x.shape[axis] != out.shape[axis + lead]):
            return False
    return True


cpdef int assign(Array out, value) except -1:
    """out[...] = value, with any cast."""
    cdef nd_status status
    check_writable("assignment", out)
    if not isinstance(value, Operand):
        value = as_values(value, out.dtype)
    if not broadcasts_to(&(<Operand>value).view, &out.view):
        raise ValueError(f"assignment: cannot broadcast values of shape {value.shape} to shape {out.shape}")
    if isinstance(value, Deferred):
        value._write_to(out)
        return 0
    cdef Array x = <Array>value
    if x.view.dtype == out.view.dtype and nd_same_elements(&out.view, &x.view):
        return 0  # `a[key] += b` ends by assigning the view to itself
    x = safe_to_read(x, out)
    with nogil:
        status = nd_copy(&out.view, &x.view)
    return check(status, "assignment")


@cython.final
cdef class Result:
    """The place for an operation's result. Write to `array`, then return `done()`.

    `array` is `out` itself unless that overlaps one of `reading`, or is not the `exact` dtype or the `contiguous`
    layout asked for.
    """
    cdef readonly Array array
    cdef Array out

    def __init__(self, str operation, out, shape, dtype, reading=(), *, bint exact=False, bint contiguous=False):
        cdef Array fresh = with_parsed_shape(operation, shape, code_of(dtype))
        if out is not None:
            self.array = self.out = as_out(operation, out, fresh.view.dtype)
            if self.out.shape != fresh.shape:
                raise ValueError(f"{operation}: out has shape {self.out.shape}, but the result has shape {fresh.shape}")
        if out is None or not self.can_write_directly(fresh.view.dtype, reading, exact, contiguous):
            self.array = allocate(operation, fresh)

    cdef bint can_write_directly(self, nd_dtype dtype, reading, bint exact, bint contiguous) except -1:
        cdef const nd_array *out = &self.out.view
        if exact and out.dtype != dtype:
            return False
        if contiguous and (not nd_is_contiguous(out, False) or <uintptr_t>out.data % nd_itemsize(out.dtype)):
            return False
        for operand in reading:
            if isinstance(operand, Array) and may_overlap(operand, self.out):
                return False
        return True

    cpdef Array done(self):
        if self.out is None:
            return self.array
        assign(self.out, self.array)
        return self.out


def deliver(str operation, Operand result not None, out):
    """`result`, or `out` with it copied in."""
    if out is None:
        return result
    cdef Array target = as_out(operation, out, result.view.dtype)
    if target.shape != result.shape:
        raise ValueError(f"{operation}: out has shape {target.shape}, but the result has shape {result.shape}")
    assign(target, result)
    return target


def require_writable(str operation, Array x not None):
    check_writable(operation, x)
