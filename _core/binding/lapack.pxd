# _core/linalg as Cython sees it. The headers hold the contracts.

from libc.stdint cimport int64_t

from core cimport bool, nd_array, nd_dtype, nd_status

cdef extern from "runtime/lapack.h" nogil:
    nd_status nd_lapack_init()

cdef extern from "linalg/methods.h" nogil:
    enum: ND_MOST_OPERANDS
    ctypedef struct nd_method:
        pass
    const nd_method nd_cholesky_method, nd_lu_method, nd_lu_solve_method, nd_determinant_method, nd_trsm_method
    const nd_method nd_trmm_method, nd_eigh_method, nd_eig_method, nd_svd_method, nd_qr_method
    const nd_method nd_patient_svd_method, nd_cholesky_solve_method, nd_lu_invert_method
    ctypedef struct nd_stack_request:
        const nd_method *method
        const nd_array *stacks[ND_MOST_OPERANDS]
        bool lower, triangle_only
    bool nd_is_matrix_stack(const nd_array *)
    nd_status nd_run_on_stacks(const nd_stack_request *)

cdef extern from "linalg/tall.h" nogil:
    ctypedef struct nd_tall_request:
        const nd_array *a
        const nd_array *b
        const nd_array *triangles
        const nd_array *q
        nd_dtype dtype
        int64_t chunk_rows
    nd_status nd_triangularize(const nd_tall_request *)

cdef extern from "linalg/tiny.h" nogil:
    enum: ND_TINY_OPERANDS
    ctypedef enum nd_tiny_method:
        ND_TINY_CHOLESKY, ND_TINY_DETERMINANT, ND_TINY_SOLVE, ND_TINY_QR, ND_TINY_EIGH, ND_TINY_SVD
    ctypedef struct nd_tiny_request:
        nd_tiny_method method
        const nd_array *stacks[ND_TINY_OPERANDS]
    nd_status nd_run_on_tiny_stacks(const nd_tiny_request *)
