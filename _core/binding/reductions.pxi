# Running reductions and scans.

include "reduction_rules.pxi"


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


cdef Array run_reduction(str operation, Reduction *call, Array x, out, Array parameter):
    cdef nd_reduce_request *request = &call.request
    request.parameter = NULL if parameter is None else &parameter.view
    cdef Result result = None
    if out is not None:
        result = Result(operation, out, to_tuple(call.shape, call.ndim), dtype_of(call.result_dtype), (x,))
    cdef Array target = (
        allocate(operation, with_shape(call.shape, call.ndim, call.result_dtype)) if out is None else result.array
    )

    cdef int64_t full_shape[ND_MAX_RANK]
    cdef int64_t full_strides[ND_MAX_RANK]
    cdef int i, kept = 0
    for i in range(x.view.ndim):
        full_shape[i], full_strides[i] = 1, 0
        if call.keepdims or not request.axes >> i & 1:
            full_shape[i], full_strides[i] = call.shape[kept], target.view.strides[kept]
            kept += 1
    cdef nd_array full = target.view
    full.ndim, full.shape, full.strides = x.view.ndim, &full_shape[0], &full_strides[0]
    cdef nd_status status
    if nd_on_disk(full.storage):
        reduce_to_file(operation, request, target, to_tuple(full_shape, full.ndim), x, parameter)
        return target if out is None else result.done()
    if nd_size(&x.view) < SMALL_WORK and not nd_is_computed(x.view.storage):
        status = nd_reduce(request, &full, &x.view)
    else:
        with nogil:
            status = nd_reduce(request, &full, &x.view)
    check(status, operation)
    return target if out is None else result.done()


def reduce(str operation, x, axis, bint keepdims, dtype, out, Array centre=None, double correction=0):
    """The public reduction of that name. A variance needs its `centre`, with the reduced axes kept."""
    cdef Reduction call
    cdef Array values = readable(x)
    resolve_named(&call, operation, values, axis, keepdims, dtype)
    call.request.finish.correction = correction
    return run_reduction(operation, &call, values, out, centre)


cpdef Array reduce_as(
    str operation, str kind, Array x, axis, bint keepdims, read_as, result_dtype, Array parameter=None,
    bint average=False,
):
    """A step of some other operation: reduces `x`, cast to `read_as`. `parameter` has the reduced axes kept."""
    cdef Reduction call
    call.request.kind, call.read_as, call.result_dtype = REDUCERS[kind], code_of(read_as), code_of(result_dtype)
    call.request.finish.average, call.request.finish.root, call.request.finish.correction = average, False, 0
    resolve_axes(&call, operation, x, axis, keepdims)
    return run_reduction(operation, &call, x, None, parameter)


def scan(str operation, str kind, Array x not None, int axis, read_as, Array out not None):
    """The running sum, product or extreme of `x`, cast to `read_as`, into `out` of the same shape."""
    cdef nd_reduction reduction = REDUCERS[kind]
    cdef nd_dtype dtype = reducer_dtype(operation, reduction, code_of(read_as))
    cdef nd_status status
    x = safe_to_read(x, out)
    cdef Array room = room_in_order_of(x, out)
    with nogil:
        status = nd_scan(reduction, dtype, axis, &room.view, &x.view)
    check(status, operation)
    if room is not out:
        assign(out, room)


def reduce_segments(str operation, str kind, Array x not None, Array bounds not None, read_as, Array out not None):
    """See reduce.h. `out` overlaps neither of the others."""
    cdef nd_reduction reduction = REDUCERS[kind]
    cdef nd_dtype dtype = reducer_dtype(operation, reduction, code_of(read_as))
    cdef nd_status status
    with nogil:
        status = nd_reduce_segments(reduction, dtype, &out.view, &x.view, &bounds.view)
    check(status, operation)


LONGEST_PLACED_ROW = ND_LONGEST_PLACED_ROW


def reduce_at(str operation, str kind, Array x not None, Array index not None, Array out not None):
    """See reduce.h. `x` is read in the dtype of `out`."""
    cdef nd_reduction reduction = REDUCERS[kind]
    cdef nd_dtype dtype = reducer_dtype(operation, reduction, out.view.dtype)
    cdef nd_status status
    with nogil:
        status = nd_reduce_at(reduction, dtype, &out.view, &x.view, &index.view)
    check(status, operation)


LONGEST_SOFTMAX = ND_LONGEST_SOFTMAX


def softmax(str operation, Array x not None, Array out not None, bint logarithm):
    """See reduce.h."""
    cdef nd_status status
    with nogil:
        status = nd_softmax(&out.view, &x.view, logarithm)
    check(status, operation)
