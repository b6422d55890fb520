# Matrix products.

cdef int refuse_shapes(str operation, str axes, first, second) except -1:
    raise ValueError(f"{operation}: shapes {first.shape} and {second.shape} differ in the {axes}")


cdef Array product_result(str operation, Array a, Array b, nd_dtype dtype, first, second):
    """`a @ b`, still without storage. No element is read. Errors speak of the shapes of `first` and `second`."""
    if a.view.ndim == 0 or b.view.ndim == 0:
        raise ValueError(f"{operation}: shapes {first.shape} and {second.shape} must each have at least one axis")
    cdef bint has_rows = a.view.ndim > 1, has_cols = b.view.ndim > 1
    cdef int a_batch = a.view.ndim - 1 - has_rows, b_batch = b.view.ndim - 1 - has_cols
    cdef int back, batch = max(a_batch, b_batch)
    cdef int64_t left, right
    if a.view.shape[a.view.ndim - 1] != b.view.shape[b_batch]:
        refuse_shapes(operation, "contracted axis", first, second)
    cdef Array result = new_array(batch + has_rows + has_cols, dtype)
    for back in range(1, batch + 1):
        left = a.view.shape[a_batch - back] if back <= a_batch else 1
        right = b.view.shape[b_batch - back] if back <= b_batch else 1
        if left != right and left != 1 and right != 1:
            refuse_shapes(operation, "batch axes", first, second)
        result.view.shape[batch - back] = right if left == 1 else left
    if has_rows:
        result.view.shape[batch] = a.view.shape[a_batch]
    if has_cols:
        result.view.shape[batch + has_rows] = b.view.shape[b_batch + 1]
    return result


def resolve_product(str operation, a, b, given=None):
    """The shape and dtype of `a @ b`, which each have a shape and a dtype. Errors speak of the pair `given`."""
    cdef Array left = outline_of(operation, a), right = outline_of(operation, b)
    first, second = given or (a, b)
    cdef Array result = product_result(operation, left, right, ND_BOOL, first, second)
    result.view.dtype = promoted(operation, left.view.dtype, right.view.dtype)
    return shape_and_dtype(operation, result)


def requested_dtype(str operation, natural, requested):
    """The dtype that a product was asked for, which is of the same kind as its `natural` one, or of a higher."""
    if not is_same_kind_cast(code_of(natural), code_of(requested)):
        raise UnsupportedTypeError(f"{operation}: cannot give a product of {natural} as {dtype(requested)}")
    return dtype(requested)


def multiply_matrices(
    str operation, Array out not None, Array a not None, Array b not None, dtype, alpha=1.0, bint accumulate=False,
    bint conjugate_a=False,
):
    """out = alpha * a @ b, as product.h describes it. The caller has checked the shapes."""
    cdef nd_product product
    cdef nd_status status
    product.out, product.a, product.b = &out.view, &a.view, &b.view
    product.dtype = code_of(dtype)
    product.alpha[0], product.alpha[1] = alpha.real, alpha.imag
    product.accumulate = accumulate
    product.conjugate_a = conjugate_a
    with nogil:
        status = nd_multiply(&product)
    check(status, operation)


def describe_product(Array out not None, Array a not None, Array b not None):
    """The engine and the cut that `multiply_matrices` would choose. No element is touched."""
    cdef nd_product product = nd_product(&out.view, &a.view, &b.view, out.view.dtype, [1, 0], False, False)
    return nd_describe_cut(&product)


cdef struct Matrix:
    nd_array view
    int64_t shape[2]
    int64_t strides[2]


cdef const nd_array *as_matrix(Matrix *matrix, Array x, bint has_rows, bint has_cols) noexcept:
    """`x` with an axis of length 1 in place of each that it lacks."""
    matrix.view = x.view
    matrix.view.ndim, matrix.view.shape, matrix.view.strides = 2, &matrix.shape[0], &matrix.strides[0]
    matrix.shape[0] = x.view.shape[0] if has_rows else 1
    matrix.strides[0] = x.view.strides[0] if has_rows else 0
    matrix.shape[1] = x.view.shape[has_rows] if has_cols else 1
    matrix.strides[1] = x.view.strides[has_rows] if has_cols else 0
    return &matrix.view


def multiply_alike(Array a not None, Array b not None):
    """The commonest `a @ b` without Python's overhead: matrices or vectors of one float dtype. Else None."""
    cdef nd_dtype dtype = a.view.dtype
    if not (1 <= a.view.ndim <= 2 and 1 <= b.view.ndim <= 2 and dtype == b.view.dtype and dtype >= ND_F32):
        return None
    cdef bint has_rows = a.view.ndim == 2, has_cols = b.view.ndim == 2
    cdef Array result = allocate("matmul", product_result("matmul", a, b, dtype, a, b))

    cdef Matrix matrices[3]
    cdef nd_product product
    cdef nd_status status
    product.out = as_matrix(&matrices[0], result, has_rows, has_cols)
    product.a, product.b = as_matrix(&matrices[1], a, has_rows, True), as_matrix(&matrices[2], b, True, has_cols)
    product.dtype, product.alpha[0], product.alpha[1] = dtype, 1, 0
    product.accumulate = product.conjugate_a = False
    with nogil:
        status = nd_multiply(&product)
    check(status, "matmul")
    return result
