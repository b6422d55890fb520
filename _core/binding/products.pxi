# Matrix products.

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
    product.conjugate_a = conjugate_a and nd_is_complex(a.view.dtype)
    with nogil:
        status = nd_multiply(&product)
    check(status, operation)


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
    """The commonest `a @ b` without Python's overhead: matrices or vectors of one float dtype that fit. Else None."""
    cdef nd_dtype dtype = a.view.dtype
    if not (1 <= a.view.ndim <= 2 and 1 <= b.view.ndim <= 2 and dtype == b.view.dtype and ND_F32 <= dtype <= ND_C128):
        return None
    cdef bint has_rows = a.view.ndim == 2, has_cols = b.view.ndim == 2
    if a.view.shape[has_rows] != b.view.shape[0]:
        return None
    cdef Array result = new_array(has_rows + has_cols, dtype)
    if has_rows:
        result.view.shape[0] = a.view.shape[0]
    if has_cols:
        result.view.shape[has_rows] = b.view.shape[1]
    allocate("matmul", result)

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
