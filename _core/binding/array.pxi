# The base of NDArray: its fields and its C slots.

cdef dict UFUNC_NAMES = {"pow": "power", "bitwise_left_shift": "left_shift", "bitwise_right_shift": "right_shift"}


@cython.no_gc  # the collector must never drop `owner` while the memory is still in use
cdef class Array(Operand):
    cdef object owner  # keeps the memory alive; None if this array does
    cdef bint owns_storage
    cdef bint writable

    def __init__(self, *args, **kwargs):
        raise TypeError("an NDArray is made by a function such as nd64.asarray or nd64.zeros")

    def __dealloc__(self):
        if self.owns_storage:
            nd_storage_free(self.view.storage)

    @property
    def strides(self):
        """The step along each axis, in bytes."""
        return to_tuple(self.view.strides, self.view.ndim)

    @property
    def base(self):
        """The object whose memory this array views, or None if the memory is its own."""
        return self.owner

    def __getitem__(self, key):
        return get_item(self, key)

    def __setitem__(self, key, value):
        set_item(self, key, value)

    def __delitem__(self, key):
        raise ValueError("cannot delete array elements")

    def __getbuffer__(self, Py_buffer *buffer, int flags):
        export_buffer(self, buffer, flags)

    def __bool__(self):
        if nd_size(&self.view) != 1:
            raise ValueError(f"the truth value of an array of shape {self.shape} is ambiguous; use any() or all()")
        return True if item(self) else False

    def __int__(self):
        return int(only_item(self, "int"))

    def __float__(self):
        return float(only_item(self, "float"))

    def __complex__(self):
        return complex(only_item(self, "complex"))

    def __index__(self):
        if self.view.ndim != 0 or kind_of(self.view.dtype) != KIND_INTEGER:
            raise TypeError(f"only a 0-d integer array is an index, not {self.dtype} of shape {self.shape}")
        return item(self)

    def __iadd__(self, other):
        return update(ND_OP_add, self, other)

    def __isub__(self, other):
        return update(ND_OP_subtract, self, other)

    def __imul__(self, other):
        return update(ND_OP_multiply, self, other)

    def __itruediv__(self, other):
        return update(ND_OP_divide, self, other)

    def __ifloordiv__(self, other):
        return update(ND_OP_floor_divide, self, other)

    def __imod__(self, other):
        return update(ND_OP_remainder, self, other)

    def __ipow__(self, other):
        return update(ND_OP_pow, self, other)

    def __iand__(self, other):
        return update(ND_OP_bitwise_and, self, other)

    def __ior__(self, other):
        return update(ND_OP_bitwise_or, self, other)

    def __ixor__(self, other):
        return update(ND_OP_bitwise_xor, self, other)

    def __ilshift__(self, other):
        return update(ND_OP_bitwise_left_shift, self, other)

    def __irshift__(self, other):
        return update(ND_OP_bitwise_right_shift, self, other)


cdef object update(nd_op op, Array x, other):
    """An augmented assignment. Merely giving `other` its turn would make Python rebind the name and leave `x` be."""
    if overrides_ufuncs(other):
        return getattr(np, UFUNC_NAMES.get(OP_NAMES[op], OP_NAMES[op]))(x, other, out=x)
    return operate(op, x, other, x)


cdef Py_hash_t refuse_hash(object x) except -1:
    raise TypeError("unhashable type: 'NDArray'; x.item() or x.tolist() gives Python numbers, which can be keys")


def explain_unhashable(type cls not None):
    """Sets the slot alone. With a `__hash__` method, arrays would pass for instances of `Hashable`."""
    (<PyTypeObject *>cls).tp_hash = refuse_hash
