# Elementwise operations: choosing dtypes and a kernel, broadcasting, and Python's operators.

from libc.float cimport FLT_MAX, FLT_MIN
from libc.math cimport INFINITY, fabs

cdef enum:
    SMALL_WORK = 8192  # elements; below this, releasing the GIL is a large part of the cost

cdef tuple OP_NAMES = tuple([nd_ops[op].name.decode() for op in range(ND_OP_COUNT)])
cdef dict OPS = {name: op for op, name in enumerate(OP_NAMES)}
# These return an operand, or its neighbour, so a scalar is best rounded straight to the result's dtype.
cdef frozenset CHOOSING_OPS = frozenset([OPS[name] for name in ("clip", "maximum", "minimum", "nextafter", "where")])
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


cdef inline nd_dtype as_float(nd_dtype dtype) noexcept:
    return dtype if nd_is_inexact(dtype) else PROMOTIONS[<int>dtype][<int>ND_F16]


cdef inline nd_dtype operand_dtype(nd_rule rule, nd_dtype common) noexcept:
    if rule == ND_RULE_FLOATING or rule == ND_RULE_FLOAT_TEST:
        return as_float(common)
    if rule == ND_RULE_DIVISION and not nd_is_inexact(common):
        return ND_F64
    if rule == ND_RULE_NUMERIC and common == ND_BOOL:
        return ND_I8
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


cdef Array broadcast_result(str operation, const nd_array **inputs, int count, nd_dtype dtype):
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


cdef inline Array run_loop(str operation, const nd_map_kernel *kernel, Array result, const nd_array **inputs):
    cdef nd_status status
    if nd_size(&result.view) < SMALL_WORK and not nd_on_disk(result.view.storage):
        status = nd_map(kernel, &result.view, inputs)
    else:
        with nogil:
            status = nd_map(kernel, &result.view, inputs)
    check(status, operation)
    return result


cdef Array run_kernel(
    str operation, const nd_map_kernel *kernel, nd_dtype dtype, nd_dtype result_dtype, tuple operands, out
):
    """The operands are arrays, or Python scalars that are to be read as `dtype`."""
    cdef const nd_array *inputs[ND_MAX_INPUTS]
    cdef Scalar scalars[ND_MAX_INPUTS]
    cdef Array result = None if out is None else as_out(operation, out, result_dtype)
    cdef int i
    if result is not None:
        operands = tuple([safe_to_read(x, result) if isinstance(x, Array) else x for x in operands])
    for i in range(kernel.inputs):
        if isinstance(operands[i], Array):
            inputs[i] = &(<Array>operands[i]).view
        else:
            scalars[i].view = nd_array(<char *>&scalars[i].value[0], NULL, NULL, NULL, dtype, 0)
            store_scalar(scalars[i].value, dtype, operands[i], operation)
            inputs[i] = &scalars[i].view
        if result is not None and (inputs[i].ndim > result.view.ndim or not broadcasts_to(inputs[i], &result.view)):
            shape = to_tuple(inputs[i].shape, inputs[i].ndim)
            raise ValueError(f"{operation}: an operand of shape {shape} does not fit a result of shape {result.shape}")
    if result is None:
        result = broadcast_result(operation, inputs, kernel.inputs, result_dtype)
        allocate(operation, result, ND_FILL_NONE, inputs, kernel.inputs)
    return run_loop(operation, kernel, result, inputs)


cdef inline object as_operand(object value):
    return value if isinstance(value, Array) or scalar_kind(value) != KIND_NONE else asarray(value)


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
    return asarray(np.float64(np.inf if value > 0 else -np.inf))


cdef bint mixes_uint64_and_signed(object a, object b):
    return (
        isinstance(a, Array) and isinstance(b, Array)
        and nd_is_signed((<Array>a).view.dtype) and (<Array>b).view.dtype == ND_U64
    )


cdef Array order_of(Array signed_values, Array unsigned_values):
    cdef nd_map_kernel kernel
    choose_kernel(&kernel, ND_OP_compare_signs, ND_I64)
    kernel.out_dtype, kernel.in_dtypes[1] = ND_I8, ND_U64
    return run_kernel("comparison", &kernel, ND_I64, ND_I8, (signed_values, unsigned_values), None)


cdef tuple comparison_operands(a, b, nd_dtype common):
    if kind_of(common) == KIND_INTEGER:
        return exactly_comparable(a, common), exactly_comparable(b, common)
    if mixes_uint64_and_signed(a, b):
        return order_of(a, b), 0
    return (0, order_of(b, a)) if mixes_uint64_and_signed(b, a) else (a, b)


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


cdef int refuse_negative_exponents(object exponent) except -1:
    if isinstance(exponent, Array):
        if not nd_is_signed((<Array>exponent).view.dtype) or exponent.size == 0:
            return 0
        exponent = item(reduce("pow", "min", exponent, None, False, exponent.dtype, exponent.dtype))
    if exponent < 0:
        raise ValueError(f"pow: an integer cannot be raised to the negative power {exponent}")
    return 0


cdef Array combine_alike(nd_op op, Array a, Array b):
    """The commonest call, without promotion: operands of one dtype that the operation computes in and returns."""
    cdef const nd_array *inputs[2]
    cdef nd_map_kernel kernel
    cdef str name = <str>OP_NAMES[op]
    inputs[0], inputs[1] = &a.view, &b.view
    choose_kernel(&kernel, op, a.view.dtype)
    cdef Array result = broadcast_result(name, inputs, kernel.inputs, a.view.dtype)
    return run_loop(name, &kernel, allocate(name, result, ND_FILL_NONE, inputs, kernel.inputs), inputs)


cdef inline bint are_alike(const nd_op_info *info, a, b):
    if info.operands > 2 or not isinstance(a, Array) or not isinstance(b, Array):
        return False
    cdef nd_dtype dtype = (<Array>a).view.dtype
    cdef bint keeps_floats = info.rule <= ND_RULE_ROUNDING and ND_F32 <= dtype <= ND_C128
    return dtype == (<Array>b).view.dtype and (keeps_floats or (info.rule == ND_RULE_SAME and dtype <= ND_BF16))


cdef Array compute(nd_op op, a, b, c, out):
    cdef const nd_op_info *info = &nd_ops[<int>op]
    if out is None and are_alike(info, a, a if info.operands == 1 else b):
        return combine_alike(op, <Array>a, <Array>(a if info.operands == 1 else b))
    cdef str name = <str>OP_NAMES[op]
    cdef tuple operands
    cdef nd_map_kernel kernel
    if info.operands == 1:
        operands = (as_operand(a),)
    elif info.operands == 2:
        operands = (as_operand(a), as_operand(b))
    else:
        operands = (asarray(a) if info.rule == ND_RULE_SELECTION else as_operand(a), as_operand(b), as_operand(c))

    cdef nd_dtype dtype = common_dtype(name, operands, info.rule == ND_RULE_SELECTION)
    if info.rule == ND_RULE_COMPARISON:
        operands = comparison_operands(operands[0], operands[1], dtype)
        dtype = common_dtype(name, operands, 0)
    dtype = operand_dtype(info.rule, dtype)
    if info.rule == ND_RULE_ROUNDING and not nd_is_inexact(dtype):
        return deliver(name, copy_as(asarray(operands[0]), dtype, False), out)
    if op == ND_OP_pow and not nd_is_inexact(dtype):
        refuse_negative_exponents(operands[1])
    if op == ND_OP_pow and KIND_INTEGER <= scalar_kind(b) <= KIND_REAL and b == 2 and not nd_is_complex(dtype):
        op = ND_OP_square
    cdef nd_dtype read_as = scalar_dtype(op, dtype, operands)
    choose_kernel(&kernel, op, read_as)
    return run_kernel(name, &kernel, read_as, returned_dtype(info.rule, dtype), operands, out)


def apply(str name, out, a, b=None, c=None):
    """The elementwise operation of that name in the table of ops.h."""
    return compute(OPS[name], a, b, c, out)


def round_decimals(Array x not None, decimals, out):
    """Rounds to `decimals` places, which is not zero, and for integers is from -19 to -1."""
    cdef nd_map_kernel kernel
    cdef nd_op op = OPS["round_decimals"]
    cdef uint64_t unit
    cdef double powers[2]
    cdef nd_dtype dtype = promoted("round", x.view.dtype, x.view.dtype)
    if nd_is_inexact(dtype):
        # float32 holds the powers of ten exactly up to the tenth.
        choose_kernel(&kernel, op, dtype if abs(decimals) <= 10 else promoted("round", dtype, ND_F64))
        powers[0], powers[1] = 5 ** abs(decimals), 2.0**decimals
        kernel.context = powers
    else:
        choose_kernel(&kernel, op, ND_I64 if nd_is_signed(dtype) else ND_U64)
        unit = 10**-decimals
        kernel.context = &unit
    return run_kernel("round", &kernel, dtype, dtype, (x,), out)


def elementwise_ops():
    """The name and number of operands of each row of that table."""
    return {OP_NAMES[op]: nd_ops[op].operands for op in range(<int>ND_OP_compare_signs)}


cpdef bint is_operand(object value):
    """False for what should get its own turn at an operator: Dask and xarray objects, masked arrays and the like."""
    if isinstance(value, Array) or scalar_kind(value) != KIND_NONE:
        return True
    if nd_numpy_is_array(value):
        return value.__array_priority__ <= 0 and value.dtype.kind not in "OSUMm" and not overrides_ufuncs(value)
    return isinstance(value, (np.number, np.bool_, int, float, complex, list, tuple, range)) or (
        isinstance(value, np.generic) and value.dtype.name in DTYPE_NAMES
    )


cdef object operate(nd_op op, a, b, out):
    if not is_operand(a) or not is_operand(b):
        return NotImplemented
    return compute(op, a, b, None, out)
