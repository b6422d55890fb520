# Selection by arrays of indices and by masks.

MOST_INDEX_ARRAYS = ND_MAX_INDICES


cdef int describe_selection(nd_selection *selection, Array indexed, Array origin, dict indices) except -1:
    cdef Array index
    selection.indexed, selection.origin, selection.count = &indexed.view, &origin.view, 0
    for axis, index in indices.items():
        if kind_of(index.view.dtype) != KIND_INTEGER:
            raise IndexError(f"an array of indices must hold integers, not {index.dtype}")
        selection.indices[selection.count] = nd_index(&index.view, axis)
        selection.count += 1
    return 0


def gather(str operation, Array out not None, Array indexed not None, Array origin not None, dict indices):
    """See gather.h. `indices` maps at most MOST_INDEX_ARRAYS axes of `indexed` to their arrays."""
    cdef nd_selection selection
    cdef nd_status status
    describe_selection(&selection, indexed, origin, indices)
    with nogil:
        status = nd_gather(&out.view, &selection)
    check(status, operation)


def scatter(str operation, Array values not None, Array indexed not None, Array origin not None, dict indices):
    """The reverse of gather. Neither `values` nor the indices overlap `indexed`."""
    cdef nd_selection selection
    cdef nd_status status
    describe_selection(&selection, indexed, origin, indices)
    with nogil:
        status = nd_scatter(&selection, &values.view)
    check(status, operation)


def compress(str operation, Array mask not None, Array x=None):
    """The elements of `x` where a mask of its shape is non-zero, or without `x`, their flat positions."""
    cdef nd_mask counted
    cdef nd_status status
    cdef const nd_array *values = NULL if x is None else &x.view
    cdef Array result
    try:
        with nogil:
            status = nd_mask_open(&counted, &mask.view)
        check(status, operation)
        result = allocate(operation, with_shape(&counted.total, 1, ND_I64 if x is None else x.view.dtype))
        with nogil:
            status = nd_compress(&counted, &result.view, values)
        check(status, operation)
        return result
    finally:
        nd_mask_close(&counted)
