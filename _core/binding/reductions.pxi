# Reductions and scans.

cdef dict REDUCTIONS = {
    "sum": ND_SUM, "nansum": ND_NANSUM, "prod": ND_PROD, "min": ND_MIN, "max": ND_MAX, "nanmin": ND_NANMIN,
    "nanmax": ND_NANMAX, "argmin": ND_ARGMIN, "argmax": ND_ARGMAX, "variance": ND_VARIANCE,
    "nanvariance": ND_NANVARIANCE, "squares": ND_SQUARES,
}


cdef nd_dtype reducer_dtype(str operation, nd_reduction kind, nd_dtype dtype) except *:
    dtype = nd_working_dtype(promoted(operation, dtype, dtype))
    if kind == ND_PROD and not nd_is_inexact(dtype):
        dtype = ND_I64 if nd_is_signed(dtype) else ND_U64
    if nd_kernels.reduce[<int>kind][<int>dtype] == NULL:
        raise UnsupportedTypeError(f"{operation} is not defined for {DTYPE_NAMES[dtype]}")
    return dtype


cdef int reduce_to_file(
    str operation, nd_reduce_request *request, Array target, tuple shape, Array x, Array parameter
) except -1:
    cdef Array full = reshaped(target, shape), room = room_in_order_of(x, full), staged
    cdef nd_status status
    if parameter is not None:
        staged = room_in_order_of(x, parameter)
        if staged is not parameter:
            assign(staged, parameter)
            request.parameter = &staged.view
    with nogil:
        status = nd_reduce(request, &room.view, &x.view)
    check(status, operation)
    return assign(full, room)


cpdef Array reduce(
    str operation, str kind, Array x, axis, bint keepdims, read_as, result_dtype, out=None, Array parameter=None,
    bint average=False, bint root=False, double correction=0,
):
    """Reduces `x`, cast to `read_as`. `parameter` has the result's shape with the reduced axes kept."""
    cdef nd_reduce_request request
    cdef int i, kept = 0
    request.kind = REDUCTIONS[kind]
    request.dtype = reducer_dtype(operation, request.kind, code_of(read_as))
    request.parameter = NULL if parameter is None else &parameter.view
    request.finish.average, request.finish.root, request.finish.correction = average, root, correction
    request.axes = <uint64_t>-1 if axis is None else 0
    if axis is not None:
        for i in normalize_axes(operation, axis, x.view.ndim):
            request.axes |= <uint64_t>1 << i

    cdef int64_t shape[ND_MAX_RANK]
    cdef int64_t full_shape[ND_MAX_RANK]
    cdef int64_t full_strides[ND_MAX_RANK]
    for i in range(x.view.ndim):
        full_shape[i] = 1 if request.axes >> i & 1 else x.view.shape[i]
        if x.view.shape[i] == 0 and full_shape[i] == 1 and ND_MIN <= request.kind <= ND_ARGMAX:
            raise ValueError(f"{operation}: axis {i} of an array of shape {x.shape} is empty")
        if keepdims or not request.axes >> i & 1:
            shape[kept] = full_shape[i]
            kept += 1

    cdef Result result = None if out is None else Result(operation, out, to_tuple(shape, kept), result_dtype, (x,))
    cdef Array target = result.array if result else allocate(operation, with_shape(shape, kept, code_of(result_dtype)))
    kept = 0
    for i in range(x.view.ndim):
        full_strides[i] = 0
        if keepdims or not request.axes >> i & 1:
            full_strides[i] = target.view.strides[kept]
            kept += 1
    cdef nd_array full = target.view
    full.ndim, full.shape, full.strides = x.view.ndim, &full_shape[0], &full_strides[0]
    cdef nd_status status
    if nd_on_disk(full.storage):
        reduce_to_file(operation, &request, target, to_tuple(full_shape, full.ndim), x, parameter)
        return target if out is None else result.done()
    if nd_size(&x.view) < SMALL_WORK:
        status = nd_reduce(&request, &full, &x.view)
    else:
        with nogil:
            status = nd_reduce(&request, &full, &x.view)
    check(status, operation)
    return target if out is None else result.done()


def scan(str operation, str kind, Array x not None, int axis, read_as, Array out not None):
    """The running "sum" or "prod" of `x`, cast to `read_as`, into `out` of the same shape."""
    cdef nd_reduction reduction = REDUCTIONS[kind]
    cdef nd_dtype dtype = reducer_dtype(operation, reduction, code_of(read_as))
    cdef nd_status status
    x = safe_to_read(x, out)
    cdef Array room = room_in_order_of(x, out)
    with nogil:
        status = nd_scan(reduction, dtype, axis, &room.view, &x.view)
    check(status, operation)
    if room is not out:
        assign(out, room)
