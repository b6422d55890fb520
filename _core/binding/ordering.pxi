# Sorting, searching and counting. See sort.h and search.h for what the arrays must be.

def key_dtype(dtype):
    return dtype_of(nd_key_dtype(code_of(dtype)))


def sort(Array out not None, Array x not None, bint descending):
    cdef nd_status status
    with nogil:
        status = nd_sort(&out.view, &x.view, descending)
    check(status, "sort")


def argsort(Array out not None, Array x not None, bint descending):
    cdef nd_status status
    with nogil:
        status = nd_argsort(&out.view, &x.view, descending)
    check(status, "argsort")


def top_k_segments(Array x not None, int64_t k):
    return nd_top_k_segments(&x.view, k)


def top_k(Array values not None, Array positions not None, Array x not None, bint descending):
    cdef nd_status status
    with nogil:
        status = nd_top_k(&values.view, &positions.view, &x.view, descending)
    check(status, "top_k")


def search_sorted(Array out not None, Array haystack not None, Array values not None, dtype, bint right):
    cdef nd_dtype common = code_of(dtype)
    cdef nd_status status
    with nogil:
        status = nd_search_sorted(&out.view, &haystack.view, &values.view, common, right)
    check(status, "searchsorted")


def tally(str operation, Array totals not None, Array x not None, Array edges, Array weights):
    cdef const nd_array *edge_view = NULL if edges is None else &edges.view
    cdef const nd_array *weight_view = NULL if weights is None else &weights.view
    cdef nd_status status
    with nogil:
        status = nd_tally(&totals.view, &x.view, edge_view, weight_view)
    check(status, operation)
