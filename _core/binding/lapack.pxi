# Factorizations of stacks of matrices.

from lapack cimport *

cdef dict MATRIX_METHODS = {
    "cholesky": <uintptr_t>&nd_cholesky_method,
    "cholesky_solve": <uintptr_t>&nd_cholesky_solve_method,
    "determinant": <uintptr_t>&nd_determinant_method,
    "eig": <uintptr_t>&nd_eig_method,
    "eigh": <uintptr_t>&nd_eigh_method,
    "lu": <uintptr_t>&nd_lu_method,
    "lu_invert": <uintptr_t>&nd_lu_invert_method,
    "lu_solve": <uintptr_t>&nd_lu_solve_method,
    "patient_svd": <uintptr_t>&nd_patient_svd_method,
    "qr": <uintptr_t>&nd_qr_method,
    "svd": <uintptr_t>&nd_svd_method,
    "trmm": <uintptr_t>&nd_trmm_method,
    "trsm": <uintptr_t>&nd_trsm_method,
}

cdef dict TINY_METHODS = {
    "cholesky": ND_TINY_CHOLESKY,
    "determinant": ND_TINY_DETERMINANT,
    "eigh": ND_TINY_EIGH,
    "qr": ND_TINY_QR,
    "solve": ND_TINY_SOLVE,
    "svd": ND_TINY_SVD,
}


def is_matrix_stack(Array x not None):
    """Whether BLAS can read each matrix where it lies."""
    return nd_is_matrix_stack(&x.view)


def run_on_matrices(str operation, str method, *stacks, bint lower=False, bint triangle_only=False):
    """Runs a method of linalg/methods.h. The caller has checked the shapes, dtypes and layouts."""
    cdef nd_stack_request request
    cdef nd_status status
    cdef int i
    request.method = <const nd_method *><uintptr_t>MATRIX_METHODS[method]
    request.lower, request.triangle_only = lower, triangle_only
    for i in range(ND_MOST_OPERANDS):
        request.stacks[i] = &(<Array?>stacks[i]).view if i < len(stacks) else NULL
    with nogil:
        status = nd_run_on_stacks(&request)
    try:
        check(status, operation)
    except ValueError as failure:
        raise np.linalg.LinAlgError(*failure.args) from None


def run_on_tiny_matrices(str operation, str method, *stacks):
    """Runs a method of kernels/linalg/tiny.h, and returns whether it took every matrix."""
    cdef nd_tiny_request request
    cdef nd_status status
    cdef int i
    request.method = TINY_METHODS[method]
    for i in range(ND_TINY_OPERANDS):
        request.stacks[i] = &(<Array?>stacks[i]).view if i < len(stacks) else NULL
    with nogil:
        status = nd_run_on_tiny_stacks(&request)
    check(ND_OK if status == ND_VALUE_ERROR else status, operation)
    return status == ND_OK


def triangularize(str operation, Array triangles not None, Array a not None, Array b, Array q, dtype, chunk_rows):
    """One level of a tree of QR factorizations: see linalg/tall.h. The caller has checked the shapes."""
    cdef nd_tall_request request
    cdef nd_status status
    request.a, request.triangles = &a.view, &triangles.view
    request.b, request.q = NULL if b is None else &b.view, NULL if q is None else &q.view
    request.dtype, request.chunk_rows = code_of(dtype), chunk_rows
    with nogil:
        status = nd_triangularize(&request)
    check(status, operation)


require_for_import(nd_lapack_init())
