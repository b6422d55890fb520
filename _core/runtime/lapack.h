/* Calls into LAPACK, and the triangular routines of BLAS. Their Fortran interface takes everything by address, so one
 * call serves all four dtypes. Only the spans of the blocks are checked: any other bad argument makes OpenBLAS print.
 */
#pragma once

#include "blas.h"

/* Each routine's name for real and for complex matrices, without the letter for the dtype. Those with no
 * complex name are used only on real ones. */
#define ND_ROUTINES(X)                                                                                                 \
    X(AXPY, axpy, axpy)                                                                                                \
    X(ROT, rot, )                                                                                                      \
    X(TRMM, trmm, trmm)                                                                                                \
    X(TRSM, trsm, trsm)                                                                                                \
    X(BDSQR, bdsqr, )                                                                                                  \
    X(GEEV, geev, geev)                                                                                                \
    X(GEQRF, geqrf, geqrf)                                                                                             \
    X(GEQRT3, geqrt3, geqrt3)                                                                                          \
    X(GESDD, gesdd, gesdd)                                                                                             \
    X(GESVD, gesvd, gesvd)                                                                                             \
    X(GETRF, getrf, getrf)                                                                                             \
    X(HEEVD, syevd, heevd)                                                                                             \
    X(LAED2, laed2, )                                                                                                  \
    X(LAED4, laed4, )                                                                                                  \
    X(LAMRG, lamrg, )                                                                                                  \
    X(LARFG, larfg, larfg)                                                                                             \
    X(LARFT, larft, larft)                                                                                             \
    X(LASCL, lascl, lascl)                                                                                             \
    X(LASD4, lasd4, )                                                                                                  \
    X(STEQR, steqr, )                                                                                                  \
    X(STERF, sterf, )                                                                                                  \
    X(UNGQR, orgqr, ungqr)

#define ND_ROUTINE_CONSTANT(name, real, complex) ND_##name,
typedef enum { ND_ROUTINES(ND_ROUTINE_CONSTANT) ND_ROUTINE_COUNT } nd_routine;

/* Finds every routine. Call it once, after nd_blas_open. */
nd_status nd_lapack_init(void);

#define ND_MOST_BLOCKS 3

/* The matrices and strided vectors among a call's arguments. The first gives the routine its dtype. */
typedef struct {
    nd_tile each[ND_MOST_BLOCKS];
} nd_blocks;

#define ND_BLOCKS(...) (&(nd_blocks){{__VA_ARGS__}})

/* Enters the library on up to `threads` of its own threads, calls the routine and leaves. Fails as nd_blas_enter does.
 */
#define ND_LAPACK(routine, blocks, threads, ...)                                                                       \
    nd_lapack_call(routine, blocks, threads, (const void *[]){__VA_ARGS__},                                            \
                   sizeof((const void *[]){__VA_ARGS__}) / sizeof(void *))
__attribute__((warn_unused_result)) nd_status nd_lapack_call(nd_routine routine, const nd_blocks *blocks, int threads,
                                                             const void *const *arguments, size_t count);

#define ND_INTEGER(value) (&(int64_t){value})

/* Fortran sees a row-major matrix as the transpose of a column-major one. */
static inline bool nd_is_row_major(nd_tile a) { return a.row_stride != nd_itemsize(a.dtype); }

/* The elements from one column to the next, or from one row to the next if it is row-major. */
static inline int64_t nd_leading(nd_tile a) {
    if (nd_is_row_major(a)) a = nd_transposed(a);
    return nd_max(a.col_stride / nd_itemsize(a.dtype), nd_max(a.rows, 1));
}

#define ND_LEADING(a) ND_INTEGER(nd_leading(a))

/* Room for one element of any of the four dtypes. */
typedef union {
    float singles[2];
    double doubles[2];
} nd_scalar;

static inline nd_scalar nd_scalar_of(nd_dtype dtype, double _Complex value) {
    double real = __real__ value, imaginary = __imag__ value;
    return nd_component_size(dtype) == 4 ? (nd_scalar){.singles = {(float)real, (float)imaginary}}
                                         : (nd_scalar){.doubles = {real, imaginary}};
}

static inline double nd_real_part(nd_dtype dtype, nd_scalar scalar) {
    return nd_component_size(dtype) == 4 ? scalar.singles[0] : scalar.doubles[0];
}
