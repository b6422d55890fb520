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
