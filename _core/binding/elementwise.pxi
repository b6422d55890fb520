# Running elementwise operations, and Python's operators.

include "elementwise_rules.pxi"

cdef enum:
    SMALL_WORK = 8192  # elements; below this, releasing the GIL is a large part of the cost


cdef inline Array run_loop(str operation, const nd_map_kernel *kernel, Array result, const nd_array **inputs):
    cdef nd_status status
    cdef bint is_quick = nd_size(&result.view) < SMALL_WORK and not nd_on_disk(result.view.storage)
    for i in range(kernel.inputs):
        is_quick &= not nd_is_computed(inputs[i].storage)
    if is_quick:
        status = nd_map(kernel, &result.view, inputs)
    else:
        with nogil:
            status = nd_map(kernel, &result.view, inputs)
    check(status, operation)
    return result


cdef inline Array run_into_new(str operation, Elementwise *call):
    cdef Array result = broadcast_result(operation, call.inputs, call.kernel.inputs, call.result_dtype)
    allocate(operation, result, ND_FILL_NONE, call.inputs, call.kernel.inputs)
    return run_loop(operation, &call.kernel, result, call.inputs)


cdef inline int require_fit(str operation, Operand x, Array result) except -1:
    if x.view.ndim > result.view.ndim or not broadcasts_to(&x.view, &result.view):
        raise ValueError(f"{operation}: an operand of shape {x.shape} does not fit a result of shape {result.shape}")
    return 0


cdef Array run_into_out(str operation, Elementwise *call, tuple operands, out):
    cdef Array result = as_out(operation, out, call.result_dtype)
    cdef int i
    operands = tuple([safe_to_read(x, result) if isinstance(x, Array) else x for x in operands])
    for i in range(call.kernel.inputs):
        if isinstance(operands[i], Array):
            require_fit(operation, operands[i], result)
            call.inputs[i] = &(<Array>operands[i]).view
    return run_loop(operation, &call.kernel, result, call.inputs)


cdef Array order_of(str operation, Array signed_values, Array unsigned_values):
    cdef Elementwise call
    resolve_order(&call)
    call.inputs[0], call.inputs[1] = &signed_values.view, &unsigned_values.view
    return run_into_new(operation, &call)


cdef inline object as_operand(object value):
    return value if isinstance(value, Array) or scalar_kind(value) != KIND_NONE else asarray(value)


cdef inline bint is_deferred(object value):
    return value is not None and type(value) is not array_class and isinstance(value, Deferred)


cpdef object lazy_among(a, b, c=None):
    """The first that is lazy, or None."""
    return a if is_deferred(a) else b if is_deferred(b) else c if is_deferred(c) else None


cdef object defer(str name, lazy_operand, tuple operands, out):
    lazy = lazy_operand._applied(name, operands)
    if out is None:
        return lazy
    cdef Array target = as_out(name, out, (<Deferred>lazy).view.dtype)
    require_fit(name, lazy, target)
    assign(target, lazy)
    return target


cdef object compute(nd_op op, a, b, c, out):
    cdef const nd_op_info *info = &nd_ops[<int>op]
    cdef str name = <str>OP_NAMES[op]
    cdef Elementwise call
    lazy = lazy_among(a, b, c)
    if lazy is not None:
        return defer(name, lazy, (a, b, c)[:info.operands], out)
    a = asarray(a) if info.rule == ND_RULE_SELECTION else as_operand(a)
    if info.operands > 1:
        b = as_operand(b)
    if info.operands > 2:
        c = as_operand(c)
    if info.rule == ND_RULE_FLOAT_TEST and op != ND_OP_signbit and isinstance(a, Array) and a.dtype.kind in "biu":
        a = strided(asarray(False), a.shape, (0,) * a.ndim)  # every integer gives the same answer, so none is read
    resolve_dtypes(&call, op, a, b, c)

    if call.kernel.loop == NULL:
        return deliver(name, copy_as(asarray(a), call.result_dtype, False), out)
    if info.rule == ND_RULE_COMPARISON and mixes_uint64_and_signed(a, b):
        return compute(op, order_of(name, a, b), 0, None, out)
    if info.rule == ND_RULE_COMPARISON and mixes_uint64_and_signed(b, a):
        return compute(op, 0, order_of(name, b, a), None, out)
    if may_have_negative_exponent(&call, op, b) and b.size:
        refuse_negative_exponent(item(reduce_as(name, "min", b, None, False, b.dtype, b.dtype)))
    return run_into_new(name, &call) if out is None else run_into_out(name, &call, (a, b, c), out)


def apply(str name, out, a, b=None, c=None):
    """The elementwise operation of that name in the table of ops.h."""
    return compute(OPS[name], a, b, c, out)


def round_decimals(Array x not None, decimals, out):
    """Rounds to `decimals` places, which is not zero, and for integers is from -19 to -1."""
    cdef Elementwise call
    cdef nd_op op = OPS["round_decimals"]
    cdef uint64_t unit
    cdef double powers[2]
    cdef nd_dtype dtype = promoted("round", x.view.dtype, x.view.dtype)
    if nd_is_inexact(dtype):
        # float32 holds the powers of ten exactly up to the tenth.
        choose_kernel(&call.kernel, op, dtype if abs(decimals) <= 10 else promoted("round", dtype, ND_F64))
        powers[0], powers[1] = 5 ** abs(decimals), 2.0**decimals
        call.kernel.context = powers
    else:
        choose_kernel(&call.kernel, op, ND_I64 if nd_is_signed(dtype) else ND_U64)
        unit = 10**-decimals
        call.kernel.context = &unit
    call.inputs[0], call.result_dtype = &x.view, dtype
    return run_into_new("round", &call) if out is None else run_into_out("round", &call, (x,), out)


def elementwise_ops():
    """The name and number of operands of each row of that table."""
    return {OP_NAMES[op]: nd_ops[op].operands for op in range(<int>ND_OP_compare_signs)}


cpdef bint is_operand(object value):
    """False for what should get its own turn at an operator: Dask and xarray objects, masked arrays and the like."""
    if isinstance(value, Operand) or scalar_kind(value) != KIND_NONE:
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
