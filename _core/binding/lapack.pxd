# _core/linalg as Cython sees it. The headers hold the contracts.

from core cimport bool, nd_array, nd_status

cdef extern from "runtime/lapack.h" nogil:
    nd_status nd_lapack_init()

cdef extern from "linalg/methods.h" nogil:
    enum: ND_MOST_OPERANDS
    ctypedef struct nd_method:
        pass
    const nd_method nd_cholesky_method, nd_lu_method, nd_lu_solve_method, nd_determinant_method, nd_trsm_method
    const nd_method nd_trmm_method, nd_eigh_method, nd_eig_method, nd_svd_method, nd_qr_method, nd_lstsq_method
    const nd_method nd_triangularize_method
    ctypedef struct nd_stack_request:
        const nd_method *method
        const nd_array *stacks[ND_MOST_OPERANDS]
        bool lower
        double cutoff
    bool nd_is_matrix_stack(const nd_array *)
    nd_status nd_run_on_stacks(const nd_stack_request *)
