# Resolving an elementwise operation: its dtypes, kernel and shape. No element of an array is read here.

from libc.float cimport FLT_MAX, FLT_MIN
from libc.math cimport INFINITY, fabs, frexp

cdef tuple OP_NAMES = tuple([nd_ops[op].name.decode() for op in range(ND_OP_COUNT)])
cdef dict OPS = {name: op for op, name in enumerate(OP_NAMES)}
# These return an operand, or its neighbour, so a scalar is best rounded straight to the result's dtype.
cdef frozenset CHOOSING_OPS = frozenset(
    [OPS[name] for name in ("clip", "fmax", "fmin", "maximum", "minimum", "nextafter", "where")]
)
cdef frozenset SIMPLE_EXPONENTS = frozenset([-2, -1, -0.5, 0, 0.5, 1, 3, 4])
# The magnitudes that first round to zero and to infinity.
cdef dict ROUNDING_LIMITS = {
    ND_F16: (2.0**-25, 2.0**16 - 2.0**4),
    ND_BF16: (2.0**-134, 2.0**128 - 2.0**119),
    ND_F32: (2.0**-150, 2.0**128 - 2.0**103),
    ND_C64: (2.0**-150, 2.0**128 - 2.0**103),
}
cdef nd_numpy_loop borrowed_loops[<int>ND_OP_COUNT][<int>ND_DTYPE_COUNT]

cdef struct Scalar:
    nd_array view
    double value[2]

cdef struct Elementwise:
    nd_map_kernel kernel
    nd_dtype result_dtype
    const nd_array *inputs[ND_MAX_INPUTS]
    Scalar scalars[ND_MAX_INPUTS]  # the inputs that were Python scalars


cdef inline nd_dtype as_float(nd_dtype dtype) noexcept:
    return dtype if nd_is_inexact(dtype) else PROMOTIONS[<int>dtype][<int>ND_F16]


cdef inline nd_dtype operand_dtype(nd_rule rule, nd_dtype common) noexcept:
    if rule == ND_RULE_FLOATING:
        return as_float(common)
    if rule == ND_RULE_DIVISION and not nd_is_inexact(common):
        return ND_F64
    if common == ND_BOOL and (rule == ND_RULE_NUMERIC or rule == ND_RULE_FLOAT_TEST):
        return ND_I8 if rule == ND_RULE_NUMERIC else ND_U8
    return ND_BOOL if rule == ND_RULE_LOGICAL else common


cdef inline nd_dtype returned_dtype(nd_rule rule, nd_dtype operand) noexcept:
    if rule == ND_RULE_COMPARISON or rule == ND_RULE_FLOAT_TEST:
        return ND_BOOL
    if rule == ND_RULE_MAGNITUDE and nd_is_complex(operand):
        return ND_F32 if operand == ND_C64 else ND_F64
    return operand


cdef int choose_kernel(nd_map_kernel *kernel, nd_op op, nd_dtype dtype) except -1:
    cdef const nd_op_info *info = &nd_ops[<int>op]
    cdef nd_numpy_loop *borrowed
    if nd_kernels.map[<int>op][<int>dtype] == NULL:
        dtype = nd_working_dtype(dtype)
    kernel.loop, kernel.context = nd_kernels.map[<int>op][<int>dtype], NULL
    kernel.inputs, kernel.cost = info.operands, info.cost
    kernel.out_dtype = returned_dtype(info.rule, dtype)
    kernel.in_dtypes[0] = ND_BOOL if info.rule == ND_RULE_SELECTION else dtype
    kernel.in_dtypes[1] = kernel.in_dtypes[2] = dtype
    if kernel.loop != NULL:
        return 0
    borrowed = &borrowed_loops[<int>op][<int>dtype]
    if borrowed.function == NULL and not (
        info.borrowed[0] and nd_is_inexact(dtype)
        and nd_numpy_find_loop(getattr(np, info.borrowed.decode()), dtype, kernel.out_dtype, borrowed)
    ):
        raise UnsupportedTypeError(f"{OP_NAMES[op]} is not defined for {DTYPE_NAMES[dtype]}")
    kernel.loop, kernel.context, kernel.cost = &nd_numpy_run_loop, borrowed, 16
    return 0


cdef nd_dtype common_dtype(str operation, tuple operands, int first) except *:
    cdef nd_dtype common = ND_BOOL
    cdef Kind scalars = KIND_NONE
    cdef Py_ssize_t i
    for i in range(first, len(operands)):
        if isinstance(operands[i], Array):
            common = promoted(operation, common, (<Array>operands[i]).view.dtype)
        else:
            scalars = max(scalars, scalar_kind(operands[i]))
    return promoted_by_scalar(common, scalars)


cdef object exactly_comparable(object value, nd_dtype dtype):
    """A Python integer that `dtype` cannot hold still compares as it should."""
    if type(value) is not int or 0 <= value <= 127:
        return value
    limits = np.iinfo(dtype_of(dtype))
    if limits.min <= value <= limits.max:
        return value
    return INFINITY if value > 0 else -INFINITY


cdef inline bint is_outside(double size, double smallest, double largest) noexcept:
    return 0 < size <= smallest or largest <= size < INFINITY


cdef bint has_scalar_outside(tuple operands, double smallest, double largest) except -1:
    """Whether a Python scalar has a finite, non-zero part whose magnitude is not strictly between the two."""
    cdef double complex value
    for operand in operands:
        if not isinstance(operand, Array):
            value = operand
            if is_outside(fabs(value.real), smallest, largest) or is_outside(fabs(value.imag), smallest, largest):
                return True
    return False


cdef bint are_all_halves(nd_dtype dtype, tuple operands) except -1:
    """Whether each is an array of that 16-bit float, or a number that both such dtypes hold exactly."""
    cdef int exponent
    for x in operands:
        if isinstance(x, Array):
            if (<Array>x).view.dtype != dtype:
                return False
        elif not (-(2**15) <= x <= 2**15 and frexp(x, &exponent) * 256 % 1 == 0 and exponent > -14):
            return False
    return True


cdef nd_dtype scalar_dtype(nd_op op, nd_dtype dtype, tuple operands) except *:
    """What Python scalars are read as, in an operation on `dtype`."""
    if not nd_is_inexact(dtype) or dtype == ND_F64 or dtype == ND_C128 or op in CHOOSING_OPS:
        return dtype
    cdef nd_dtype wide = ND_C128 if dtype == ND_C64 else ND_F64
    if nd_ops[<int>op].rule != ND_RULE_COMPARISON:
        return wide if has_scalar_outside(operands, FLT_MIN, FLT_MAX) else nd_working_dtype(dtype)
    # `x == 0.1` must find the 0.1 that was stored in x, but a scalar must not be taken for zero or infinity.
    smallest, largest = ROUNDING_LIMITS[dtype]
    return wide if has_scalar_outside(operands, smallest, largest) else dtype


cdef int refuse_negative_exponent(object exponent) except -1:
    if exponent < 0:
        raise ValueError(f"pow: an integer cannot be raised to the negative power {exponent}")
    return 0


cdef inline bint changes_nothing(nd_op op, nd_dtype dtype) noexcept:
    return nd_ops[<int>op].rule == ND_RULE_ROUNDING and not nd_is_inexact(dtype)


cdef int resolve_mixed(Elementwise *call, nd_op op, tuple operands) except -1:
    cdef const nd_op_info *info = &nd_ops[<int>op]
    cdef str name = <str>OP_NAMES[op]
    cdef nd_dtype dtype = common_dtype(name, operands, info.rule == ND_RULE_SELECTION)
    if info.rule == ND_RULE_COMPARISON and kind_of(dtype) == KIND_INTEGER:
        operands = (exactly_comparable(operands[0], dtype), exactly_comparable(operands[1], dtype))
        dtype = common_dtype(name, operands, 0)
    dtype = operand_dtype(info.rule, dtype)
    if op == ND_OP_pow and KIND_INTEGER <= scalar_kind(operands[1]) <= KIND_REAL:
        if not nd_is_inexact(dtype):
            refuse_negative_exponent(operands[1])
        if operands[1] == 2 and not nd_is_complex(dtype):
            op = ND_OP_square
        elif operands[1] in SIMPLE_EXPONENTS and kind_of(dtype) == KIND_REAL:
            op = ND_OP_simple_power
    cdef bint in_halves = dtype in (ND_F16, ND_BF16) and are_all_halves(dtype, operands[op == ND_OP_where:])
    cdef nd_dtype read_as = dtype if in_halves else scalar_dtype(op, dtype, operands)
    call.result_dtype = returned_dtype(info.rule, dtype)
    if changes_nothing(op, dtype):
        call.kernel.loop, call.kernel.inputs = NULL, 1
    else:
        choose_kernel(&call.kernel, op, dtype if in_halves else nd_working_dtype(read_as))

    cdef int i
    for i in range(call.kernel.inputs):
        if isinstance(operands[i], Array):
            call.inputs[i] = &(<Array>operands[i]).view
            if info.rule == ND_RULE_LOGICAL and call.inputs[i].dtype in (ND_I8, ND_U8):
                call.kernel.in_dtypes[i] = call.inputs[i].dtype  # the kernels take any byte for a bool
        else:
            call.scalars[i].view = nd_array(<char *>&call.scalars[i].value[0], NULL, NULL, NULL, read_as, 0)
            store_scalar(call.scalars[i].value, read_as, operands[i], name)
            call.inputs[i] = &call.scalars[i].view
    return 0


cdef inline bint are_alike(const nd_op_info *info, a, b):
    """The commonest call, which needs no promotion: arrays of one dtype that it computes in and returns."""
    if info.operands > 2 or not isinstance(a, Array) or not isinstance(b, Array):
        return False
    cdef nd_dtype dtype = (<Array>a).view.dtype
    cdef bint keeps_floats = info.rule <= ND_RULE_ROUNDING and ND_F32 <= dtype <= ND_C128
    return dtype == (<Array>b).view.dtype and (keeps_floats or (info.rule == ND_RULE_SAME and dtype <= ND_BF16))


cdef inline int resolve_dtypes(Elementwise *call, nd_op op, a, b, c) except -1:
    """The operands are arrays, which must outlive `call`, or Python scalars. A mere copy gets no loop."""
    cdef const nd_op_info *info = &nd_ops[<int>op]
    if info.operands == 1:
        b = a
    if not are_alike(info, a, b):
        return resolve_mixed(call, op, (a, b) if info.operands == 2 else (a,) if info.operands == 1 else (a, b, c))
    call.inputs[0], call.inputs[1] = &(<Array>a).view, &(<Array>b).view
    call.result_dtype = (<Array>a).view.dtype
    return choose_kernel(&call.kernel, op, call.result_dtype)


cdef bint mixes_uint64_and_signed(object a, object b):
    return (
        isinstance(a, Array) and isinstance(b, Array)
        and nd_is_signed((<Array>a).view.dtype) and (<Array>b).view.dtype == ND_U64
    )


cdef int resolve_order(Elementwise *call) except -1:
    """Compares exactly what promotion to float64 would round, giving the sign of the difference."""
    choose_kernel(&call.kernel, ND_OP_compare_signs, ND_I64)
    call.kernel.out_dtype = call.result_dtype = ND_I8
    call.kernel.in_dtypes[1] = ND_U64
    return 0


cdef inline bint may_have_negative_exponent(const Elementwise *call, nd_op op, object exponent):
    """Whether only the values of an array can tell."""
    return (
        op == ND_OP_pow and not nd_is_inexact(call.result_dtype)
        and isinstance(exponent, Array) and nd_is_signed((<Array>exponent).view.dtype)
    )


cdef Array broadcast_result(str operation, const nd_array **inputs, int count, nd_dtype dtype):
    """The result, still without storage."""
    cdef int i, axis, ndim = 0
    cdef int64_t *extents
    for i in range(count):
        ndim = max(ndim, inputs[i].ndim)
    cdef Array result = new_array(ndim, dtype)
    for axis in range(ndim):
        result.view.shape[axis] = 1
    for i in range(count):
        extents = result.view.shape + ndim - inputs[i].ndim
        for axis in range(inputs[i].ndim):
            if extents[axis] == 1:
                extents[axis] = inputs[i].shape[axis]
            elif inputs[i].shape[axis] != 1 and inputs[i].shape[axis] != extents[axis]:
                shapes = " and ".join([str(to_tuple(inputs[i].shape, inputs[i].ndim)) for i in range(count)])
                raise ValueError(f"{operation}: shapes {shapes} do not broadcast together")
    return result


def resolve_elementwise(str name, *operands):
    """The shape and dtype of what `apply` returns. An operand is a Python scalar, or has a shape and a dtype."""
    cdef Elementwise call
    cdef nd_op op = OPS[name]
    if len(operands) != nd_ops[<int>op].operands:
        raise TypeError(f"{name}: takes {nd_ops[<int>op].operands} operands, not {len(operands)}")
    a, b, c, *_ = [x if scalar_kind(x) != KIND_NONE else outline_of(name, x) for x in operands] + [None, None]
    if nd_ops[<int>op].rule == ND_RULE_SELECTION and not isinstance(a, Array):
        a = new_array(0, ND_BOOL)
    resolve_dtypes(&call, op, a, b, c)
    return shape_and_dtype(name, broadcast_result(name, call.inputs, call.kernel.inputs, call.result_dtype))
