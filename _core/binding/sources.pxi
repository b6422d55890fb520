# Computed arrays: the owners of what lazy/source.h describes.

BLOCK_SIDE = ND_BLOCK_SIDE

cdef enum:
    DEPTH_PER_COST = 16  # terms of a product that take as long as one addition of arrays


cdef void *zeroed(int64_t count, size_t size) except NULL:
    cdef void *memory = PyMem_Calloc(count + 1, size)
    if memory == NULL:
        raise MemoryError
    return memory


cdef class Source:
    cdef list operands
    cdef list changeable  # the operands that a write could change before they are read
    cdef nd_array *views
    cdef nd_stream *streams

    def __dealloc__(self):
        PyMem_Free(self.views)
        PyMem_Free(self.streams)

    cdef Array start(self, nd_source *source, nd_fill_fn *fill, Array whole, list operands, int64_t cost, bint blocky):
        """Makes `whole`, which has only a shape and a dtype, the array of `source`."""
        cdef Array operand
        self.operands = self.changeable = operands
        self.views = <nd_array *>zeroed(len(operands), sizeof(nd_array))
        self.streams = <nd_stream *>zeroed(len(operands), sizeof(nd_stream))
        check(nd_source_init(source, &whole.view, fill), "lazy")
        for i, operand in enumerate(operands):
            self.views[i] = operand.view
            if nd_is_computed(operand.view.storage):
                cost += operand.view.storage.computation.cost
        source.operand_count, source.operands, source.streams = len(operands), self.views, self.streams
        source.storage.computation.cost, source.storage.computation.blocky = cost, blocky
        whole.owner = self
        return whole


@cython.final
cdef class ProductSource(Source):
    cdef nd_lazy_product product


def computed_product(Array a not None, Array b not None, dtype, working):
    """`a @ b` for stacks of matrices with the same batch axes, none of them empty."""
    cdef ProductSource owner = ProductSource()
    cdef Array whole = product_result("matmul", a, b, code_of(dtype), a, b)
    cdef int64_t cost = 1 + a.view.shape[a.view.ndim - 1] // DEPTH_PER_COST
    owner.product.working = code_of(working)
    return owner.start(&owner.product.source, nd_fill_product, whole, [a, b], cost, True)


@cython.final
cdef class ForeignSource(Source):
    cdef nd_foreign foreign
    cdef object fetch
    cdef list failures

    def __dealloc__(self):
        PyMem_Free(self.foreign.cells)

    def place(self, int64_t cell, Array values):
        """Puts a cell at hand, or with None takes it away. The caller keeps `values` alive."""
        cdef const nd_array *view = NULL if values is None else &values.view
        with nogil:
            nd_foreign_place(&self.foreign, cell, view)


cdef nd_status call_fetch(void *context, int64_t cell) noexcept with gil:
    global python_jobs_on_main_thread
    cdef ForeignSource owner = <ForeignSource>context
    cdef int depth = 0
    try:
        depth = on_main_thread()
        python_jobs_on_main_thread += depth
        owner.fetch(cell, owner.place)
    except BaseException as failure:
        if not owner.failures:
            owner.failures.append(failure)
        nd_last_error().exception = <void *>owner.failures
        return ND_RAISED
    finally:
        python_jobs_on_main_thread -= depth
    return ND_OK


cdef nd_status run_fetch(void *context, int64_t cell) noexcept nogil:
    return call_fetch(context, cell) if Py_IsInitialized() else ND_INTERRUPTED


def computed_foreign(shape, dtype, cell_shape, fetch, bint blocky):
    """An array that is read by cells, numbered in C order. `fetch(cell, place)` is called for one that is missing."""
    cdef ForeignSource owner = ForeignSource()
    cdef Array whole = with_parsed_shape("lazy", shape, code_of(dtype))
    cdef int64_t cells = 1
    owner.start(&owner.foreign.source, nd_fill_foreign, whole, [], 1, blocky)
    for axis, extent in enumerate(cell_shape):
        owner.foreign.source.cell[axis] = extent
        cells *= -(-shape[axis] // extent)
    owner.fetch, owner.failures = fetch, []
    owner.foreign.fetch, owner.foreign.context = run_fetch, <void *>owner
    owner.foreign.cells = <const nd_array **>zeroed(cells, sizeof(void *))
    nd_foreign_init(&owner.foreign)
    return whole


def is_computed(Array x not None):
    return nd_is_computed(x.view.storage)


def is_blocky(Array x not None):
    return nd_is_blocky(x.view.storage)
