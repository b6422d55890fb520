# Resolving a reduction: its dtypes, reducer and shape. No element of an array is read here.

cdef dict REDUCERS = {
    "sum": ND_SUM, "nansum": ND_NANSUM, "prod": ND_PROD, "min": ND_MIN, "max": ND_MAX, "nanmin": ND_NANMIN,
    "nanmax": ND_NANMAX, "argmin": ND_ARGMIN, "argmax": ND_ARGMAX, "variance": ND_VARIANCE,
    "nanvariance": ND_NANVARIANCE, "squares": ND_SQUARES,
}

cdef enum ReductionRule:
    RULE_TOTAL, RULE_MEAN, RULE_VARIANCE, RULE_DEVIATION, RULE_EXTREME, RULE_POSITION, RULE_TRUTH, RULE_COUNT

# For each public reduction: its rule, its reducer for bools and integers, and its reducer for floats.
cdef dict REDUCTIONS = {
    "sum": (RULE_TOTAL, ND_SUM, ND_SUM),
    "nansum": (RULE_TOTAL, ND_SUM, ND_NANSUM),
    "prod": (RULE_TOTAL, ND_PROD, ND_PROD),
    "mean": (RULE_MEAN, ND_SUM, ND_SUM),
    "nanmean": (RULE_MEAN, ND_SUM, ND_NANMEAN),
    "var": (RULE_VARIANCE, ND_VARIANCE, ND_VARIANCE),
    "nanvar": (RULE_VARIANCE, ND_NANVARIANCE, ND_NANVARIANCE),
    "std": (RULE_DEVIATION, ND_VARIANCE, ND_VARIANCE),
    "nanstd": (RULE_DEVIATION, ND_NANVARIANCE, ND_NANVARIANCE),
    "min": (RULE_EXTREME, ND_MIN, ND_MIN),
    "nanmin": (RULE_EXTREME, ND_MIN, ND_NANMIN),
    "max": (RULE_EXTREME, ND_MAX, ND_MAX),
    "nanmax": (RULE_EXTREME, ND_MAX, ND_NANMAX),
    "argmin": (RULE_POSITION, ND_ARGMIN, ND_ARGMIN),
    "argmax": (RULE_POSITION, ND_ARGMAX, ND_ARGMAX),
    "all": (RULE_TRUTH, ND_MIN, ND_MIN),
    "any": (RULE_TRUTH, ND_MAX, ND_MAX),
    "count_nonzero": (RULE_COUNT, ND_SUM, ND_SUM),
}

cdef struct Reduction:
    nd_reduce_request request
    nd_dtype read_as
    nd_dtype result_dtype
    bint keepdims
    int ndim
    int64_t shape[ND_MAX_RANK]


cdef nd_dtype reducer_dtype(str operation, nd_reduction kind, nd_dtype dtype) except *:
    dtype = nd_working_dtype(promoted(operation, dtype, dtype))
    if kind == ND_PROD and not nd_is_inexact(dtype):
        dtype = ND_I64 if nd_is_signed(dtype) else ND_U64
    if nd_kernels.reduce[<int>kind][<int>dtype] == NULL:
        raise UnsupportedTypeError(f"{operation} is not defined for {DTYPE_NAMES[dtype]}")
    return dtype


cdef inline nd_dtype float_holding(nd_dtype dtype) noexcept:
    """What to read values as for a mean. float32 is exact for small integers, and faster."""
    return dtype if nd_is_inexact(dtype) else ND_F32 if nd_itemsize(dtype) <= 2 else ND_F64


cdef int choose_dtypes(Reduction *call, str operation, ReductionRule rule, nd_dtype own, requested) except -1:
    cdef nd_dtype inexact = own if nd_is_inexact(own) else ND_F64
    if rule == RULE_TOTAL:
        call.read_as = own
        call.result_dtype = own if nd_is_inexact(own) else ND_U64 if nd_is_unsigned(own) else ND_I64
    elif rule == RULE_MEAN:
        call.read_as, call.result_dtype = float_holding(own), inexact
    elif rule == RULE_VARIANCE or rule == RULE_DEVIATION:
        call.read_as, call.result_dtype = inexact, returned_dtype(ND_RULE_MAGNITUDE, inexact)
    elif rule == RULE_EXTREME or rule == RULE_POSITION:
        call.read_as, call.result_dtype = own, own if rule == RULE_EXTREME else ND_I64
    else:
        call.read_as, call.result_dtype = ND_BOOL, ND_BOOL if rule == RULE_TRUTH else ND_I64
    if requested is None:
        return 0

    call.result_dtype = code_of(requested)
    if rule != RULE_TOTAL:
        call.read_as = promoted(operation, call.read_as, call.result_dtype)
    elif call.request.kind != ND_NANSUM or nd_is_inexact(call.result_dtype):  # a cast to integers would hide NaN
        call.read_as = call.result_dtype
    return 0


cdef int resolve_axes(Reduction *call, str operation, Array x, axis, bint keepdims) except -1:
    """Completes a call whose kind and dtypes are chosen."""
    cdef int i
    cdef bint is_reduced
    call.request.dtype = reducer_dtype(operation, call.request.kind, call.read_as)
    call.request.axes = <uint64_t>-1 if axis is None else 0
    if axis is not None:
        for i in normalize_axes(operation, axis, x.view.ndim):
            call.request.axes |= <uint64_t>1 << i
    call.keepdims, call.ndim = keepdims, 0
    for i in range(x.view.ndim):
        is_reduced = call.request.axes >> i & 1
        if is_reduced and x.view.shape[i] == 0 and ND_MIN <= call.request.kind <= ND_ARGMAX:
            raise ValueError(f"{operation}: axis {i} of an array of shape {x.shape} is empty")
        if keepdims or not is_reduced:
            call.shape[call.ndim] = 1 if is_reduced else x.view.shape[i]
            call.ndim += 1
    return 0


cdef int resolve_named(Reduction *call, str operation, Array x, axis, bint keepdims, requested) except -1:
    cdef tuple row = REDUCTIONS[operation]
    cdef ReductionRule rule = row[0]
    call.request.kind = row[2] if nd_is_inexact(x.view.dtype) else row[1]
    if rule == RULE_TRUTH and nd_size(&x.view) == 0:  # extremes have no value for an empty axis, but totals do
        call.request.kind = ND_PROD if call.request.kind == ND_MIN else ND_SUM
    if rule == RULE_POSITION and axis is not None:
        axis = normalize_axis(operation, axis, x.view.ndim)
    call.request.finish.average, call.request.finish.root = rule == RULE_MEAN, rule == RULE_DEVIATION
    choose_dtypes(call, operation, rule, x.view.dtype, requested)
    return resolve_axes(call, operation, x, axis, keepdims)


def resolve_reduction(str operation, x, axis, bint keepdims, dtype):
    """The shape and dtype of what `reduce` returns. `x` has a shape and a dtype."""
    cdef Reduction call
    resolve_named(&call, operation, outline_of(operation, x), axis, keepdims, dtype)
    return shape_and_dtype(operation, with_shape(call.shape, call.ndim, call.result_dtype))


def reduction_dtypes(str operation, own, requested):
    """What a reduction reads values of dtype `own` as, and what it returns. A scan follows its reduction."""
    cdef Reduction call
    cdef tuple row = REDUCTIONS[operation]
    call.request.kind = row[2] if nd_is_inexact(code_of(own)) else row[1]
    choose_dtypes(&call, operation, row[0], code_of(own), requested)
    return dtype_of(call.read_as), dtype_of(call.result_dtype)
