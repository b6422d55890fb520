# What arrays and lazy arrays share: a shape, a dtype and the operators.

MOST_AXES = ND_MAX_RANK

cdef enum:
    INLINE_RANK = 4

cdef nd_op COMPARISONS[6]
COMPARISONS[Py_LT], COMPARISONS[Py_LE], COMPARISONS[Py_EQ] = ND_OP_less, ND_OP_less_equal, ND_OP_equal
COMPARISONS[Py_NE], COMPARISONS[Py_GT], COMPARISONS[Py_GE] = ND_OP_not_equal, ND_OP_greater, ND_OP_greater_equal


cdef class Operand:
    cdef nd_array view
    cdef int64_t inline_axes[2 * INLINE_RANK]
    cdef object __weakref__

    def __cinit__(self):
        # An instance that Python code manages to make is a harmless empty array.
        self.view.ndim = 1
        self.view.data = <char *>self.inline_axes
        self.view.shape = self.inline_axes
        self.view.strides = self.inline_axes + INLINE_RANK

    def __dealloc__(self):
        if self.view.shape != self.inline_axes:
            PyMem_Free(self.view.shape)

    cdef inline int set_rank(self, int ndim) except -1:
        if ndim > ND_MAX_RANK:
            raise ValueError(f"an array has at most {ND_MAX_RANK} axes, not {ndim}")
        cdef int64_t *axes
        if ndim > INLINE_RANK:
            axes = <int64_t *>PyMem_Malloc(2 * ndim * sizeof(int64_t))
            if axes == NULL:
                raise MemoryError
            self.view.shape, self.view.strides = axes, axes + ndim
        self.view.ndim = ndim
        return 0

    @property
    def shape(self):
        """The extent of each axis."""
        return to_tuple(self.view.shape, self.view.ndim)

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

    def __len__(self):
        if self.view.ndim == 0:
            raise TypeError("len() of a 0-d array")
        return self.view.shape[0]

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

    def __sub__(self, other):
        return operate(ND_OP_subtract, self, other, None)

    def __rsub__(self, other):
        return operate(ND_OP_subtract, other, self, None)

    def __mul__(self, other):
        return operate(ND_OP_multiply, self, other, None)

    def __rmul__(self, other):
        return operate(ND_OP_multiply, other, self, None)

    def __truediv__(self, other):
        return operate(ND_OP_divide, self, other, None)

    def __rtruediv__(self, other):
        return operate(ND_OP_divide, other, self, None)

    def __floordiv__(self, other):
        return operate(ND_OP_floor_divide, self, other, None)

    def __rfloordiv__(self, other):
        return operate(ND_OP_floor_divide, other, self, None)

    def __mod__(self, other):
        return operate(ND_OP_remainder, self, other, None)

    def __rmod__(self, other):
        return operate(ND_OP_remainder, other, self, None)

    def __pow__(self, other):
        return operate(ND_OP_pow, self, other, None)

    def __rpow__(self, other):
        return operate(ND_OP_pow, other, self, None)

    def __and__(self, other):
        return operate(ND_OP_bitwise_and, self, other, None)

    def __rand__(self, other):
        return operate(ND_OP_bitwise_and, other, self, None)

    def __or__(self, other):
        return operate(ND_OP_bitwise_or, self, other, None)

    def __ror__(self, other):
        return operate(ND_OP_bitwise_or, other, self, None)

    def __xor__(self, other):
        return operate(ND_OP_bitwise_xor, self, other, None)

    def __rxor__(self, other):
        return operate(ND_OP_bitwise_xor, other, self, None)

    def __lshift__(self, other):
        return operate(ND_OP_bitwise_left_shift, self, other, None)

    def __rlshift__(self, other):
        return operate(ND_OP_bitwise_left_shift, other, self, None)

    def __rshift__(self, other):
        return operate(ND_OP_bitwise_right_shift, self, other, None)

    def __rrshift__(self, other):
        return operate(ND_OP_bitwise_right_shift, other, self, None)


cdef class Deferred(Operand):
    """The base of Lazy, which has the methods `compute`, `_applied`, `_permuted`, `_readable` and `_write_to`."""

    def __init__(self, *args, **kwargs):
        raise TypeError("a Lazy is made by nd64.lazy")

    def _outline(self, str operation, shape, dtype):
        cdef Array outline = with_parsed_shape(operation, shape, code_of(dtype))
        self.set_rank(outline.view.ndim)
        memcpy(self.view.shape, outline.view.shape, outline.view.ndim * sizeof(int64_t))
        self.view.dtype = outline.view.dtype
