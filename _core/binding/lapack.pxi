# Factorizations of stacks of matrices.

from lapack cimport *

cdef dict MATRIX_METHODS = {
    "cholesky": <uintptr_t>&nd_cholesky_method,
    "determinant": <uintptr_t>&nd_determinant_method,
    "eig": <uintptr_t>&nd_eig_method,
    "eigh": <uintptr_t>&nd_eigh_method,
    "lstsq": <uintptr_t>&nd_lstsq_method,
    "lu": <uintptr_t>&nd_lu_method,
    "lu_solve": <uintptr_t>&nd_lu_solve_method,
    "qr": <uintptr_t>&nd_qr_method,
    "svd": <uintptr_t>&nd_svd_method,
    "triangularize": <uintptr_t>&nd_triangularize_method,
    "trmm": <uintptr_t>&nd_trmm_method,
    "trsm": <uintptr_t>&nd_trsm_method,
}


def is_matrix_stack(Array x not None):
    """Whether BLAS can read each matrix where it lies."""
    return nd_is_matrix_stack(&x.view)


def run_on_matrices(str operation, str method, *stacks, bint lower=False, double cutoff=0):
    """Runs a method of linalg/methods.h. The caller has checked the shapes, dtypes and layouts."""
    cdef nd_stack_request request
    cdef nd_status status
    cdef int i
    request.method = <const nd_method *><uintptr_t>MATRIX_METHODS[method]
    request.lower, request.cutoff = lower, cutoff
    for i in range(ND_MOST_OPERANDS):
        request.stacks[i] = &(<Array?>stacks[i]).view if i < len(stacks) else NULL
    with nogil:
        status = nd_run_on_stacks(&request)
    try:
        check(status, operation)
    except ValueError as failure:
        raise np.linalg.LinAlgError(*failure.args) from None


require_for_import(nd_lapack_init())
