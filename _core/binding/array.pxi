# The base of NDArray: its fields and its C slots.

cdef enum:
    INLINE_RANK = 4

cdef nd_op COMPARISONS[6]
COMPARISONS[Py_LT], COMPARISONS[Py_LE], COMPARISONS[Py_EQ] = ND_OP_less, ND_OP_less_equal, ND_OP_equal
COMPARISONS[Py_NE], COMPARISONS[Py_GT], COMPARISONS[Py_GE] = ND_OP_not_equal, ND_OP_greater, ND_OP_greater_equal

cdef dict UFUNC_NAMES = {"pow": "power", "bitwise_left_shift": "left_shift", "bitwise_right_shift": "right_shift"}


@cython.no_gc  # the collector must never drop `owner` while the memory is still in use
cdef class Array:
    cdef nd_array view
    cdef int64_t inline_axes[2 * INLINE_RANK]
    cdef object owner  # keeps the memory alive; None if this array does
    cdef bint owns_storage
    cdef bint writable
    cdef object __weakref__

    def __cinit__(self):
        # An instance that Python code manages to make is a harmless empty array.
        self.view.ndim = 1
        self.view.data = <char *>self.inline_axes
        self.view.shape = self.inline_axes
        self.view.strides = self.inline_axes + INLINE_RANK

    def __init__(self, *args, **kwargs):
        raise TypeError("an NDArray is made by a function such as nd64.asarray or nd64.zeros")

    def __dealloc__(self):
        if self.owns_storage:
            nd_storage_free(self.view.storage)
        if self.view.shape != self.inline_axes:
            PyMem_Free(self.view.shape)

    @property
    def shape(self):
        """The extent of each axis."""
        return to_tuple(self.view.shape, self.view.ndim)

    @property
    def strides(self):
        """The step along each axis, in bytes."""
        return to_tuple(self.view.strides, self.view.ndim)

    @property
    def dtype(self):
        """The type of the elements, a NumPy dtype in native byte order."""
        return dtype_of(self.view.dtype)

    @property
    def ndim(self):
        """The number of axes."""
        return self.view.ndim

    @property
    def size(self):
        """The number of elements."""
        return nd_size(&self.view)

    @property
    def itemsize(self):
        """The size of an element, in bytes."""
        return nd_itemsize(self.view.dtype)

    @property
    def nbytes(self):
        """The size of all the elements, in bytes."""
        return nd_size(&self.view) * nd_itemsize(self.view.dtype)

    @property
    def base(self):
        """The object whose memory this array views, or None if the memory is its own."""
        return self.owner

    def __len__(self):
        if self.view.ndim == 0:
            raise TypeError("len() of a 0-d array")
        return self.view.shape[0]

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

    def __richcmp__(self, other, int comparison):
        return operate(COMPARISONS[comparison], self, other, None)

    def __neg__(self):
        return compute(ND_OP_negative, self, None, None, None)

    def __pos__(self):
        return compute(ND_OP_positive, self, None, None, None)

    def __abs__(self):
        return compute(ND_OP_abs, self, None, None, None)

    def __invert__(self):
        return compute(ND_OP_bitwise_invert, self, None, None, None)

    def __add__(self, other):
        return operate(ND_OP_add, self, other, None)

    def __radd__(self, other):
        return operate(ND_OP_add, other, self, None)

    def __iadd__(self, other):
        return update(ND_OP_add, self, other)

    def __sub__(self, other):
        return operate(ND_OP_subtract, self, other, None)

    def __rsub__(self, other):
        return operate(ND_OP_subtract, other, self, None)

    def __isub__(self, other):
        return update(ND_OP_subtract, self, other)

    def __mul__(self, other):
        return operate(ND_OP_multiply, self, other, None)

    def __rmul__(self, other):
        return operate(ND_OP_multiply, other, self, None)

    def __imul__(self, other):
        return update(ND_OP_multiply, self, other)

    def __truediv__(self, other):
        return operate(ND_OP_divide, self, other, None)

    def __rtruediv__(self, other):
        return operate(ND_OP_divide, other, self, None)

    def __itruediv__(self, other):
        return update(ND_OP_divide, self, other)

    def __floordiv__(self, other):
        return operate(ND_OP_floor_divide, self, other, None)

    def __rfloordiv__(self, other):
        return operate(ND_OP_floor_divide, other, self, None)

    def __ifloordiv__(self, other):
        return update(ND_OP_floor_divide, self, other)

    def __mod__(self, other):
        return operate(ND_OP_remainder, self, other, None)

    def __rmod__(self, other):
        return operate(ND_OP_remainder, other, self, None)

    def __imod__(self, other):
        return update(ND_OP_remainder, self, other)

    def __pow__(self, other):
        return operate(ND_OP_pow, self, other, None)

    def __rpow__(self, other):
        return operate(ND_OP_pow, other, self, None)

    def __ipow__(self, other):
        return update(ND_OP_pow, self, other)

    def __and__(self, other):
        return operate(ND_OP_bitwise_and, self, other, None)

    def __rand__(self, other):
        return operate(ND_OP_bitwise_and, other, self, None)

    def __iand__(self, other):
        return update(ND_OP_bitwise_and, self, other)

    def __or__(self, other):
        return operate(ND_OP_bitwise_or, self, other, None)

    def __ror__(self, other):
        return operate(ND_OP_bitwise_or, other, self, None)

    def __ior__(self, other):
        return update(ND_OP_bitwise_or, self, other)

    def __xor__(self, other):
        return operate(ND_OP_bitwise_xor, self, other, None)

    def __rxor__(self, other):
        return operate(ND_OP_bitwise_xor, other, self, None)

    def __ixor__(self, other):
        return update(ND_OP_bitwise_xor, self, other)

    def __lshift__(self, other):
        return operate(ND_OP_bitwise_left_shift, self, other, None)

    def __rlshift__(self, other):
        return operate(ND_OP_bitwise_left_shift, other, self, None)

    def __ilshift__(self, other):
        return update(ND_OP_bitwise_left_shift, self, other)

    def __rshift__(self, other):
        return operate(ND_OP_bitwise_right_shift, self, other, None)

    def __rrshift__(self, other):
        return operate(ND_OP_bitwise_right_shift, other, self, None)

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
