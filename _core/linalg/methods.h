/* What can be done to one matrix, and running it over stacks of them. */
#pragma once

#include <inttypes.h>

#include "staging.h"

typedef struct {
    nd_tile operands[ND_MOST_OPERANDS]; /* all zero where left out; a vector is a single column */
    bool lower, triangle_only;
    nd_means means;
    char *workspace;
    int64_t workspace_bytes;
} nd_problem;

typedef struct {
    /* A numerical failure is ND_VALUE_ERROR, with a message that continues "the matrix ...". */
    nd_status (*run)(const nd_problem *problem);
    /* Set for LAPACK's drivers. It looks only at shapes and dtypes. */
    int64_t (*workspace_bytes)(const nd_problem *problem);
    /* It can take matrices that are not at hand. Any other method may make the whole of
     * each resident. */
    bool stages_blocks;
    bool writes_only_first;
} nd_method;

/* Each method with its operands. The first is overwritten, as others may be, and is not empty. Those marked * may lie
 * in either order and the rest are column-major; those in brackets may be left out. */
extern const nd_method nd_cholesky_method; /* a*, whose lower triangle is read, [or that of source*, if a is zero] */
extern const nd_method nd_cholesky_solve_method;       /* b*, the lower factor* */
extern const nd_method nd_lu_method;                   /* a, pivots */
extern const nd_method nd_lu_solve_method;             /* b*, lu, pivots */
extern const nd_method nd_lu_invert_method;            /* the same, where b is the identity */
extern const nd_method nd_determinant_method;          /* value, a, pivots, [logarithm, which makes value the sign] */
extern const nd_method nd_trsm_method, nd_trmm_method; /* b*, a*; uses `lower` */
extern const nd_method nd_eigh_method; /* a, of which the lower triangle is read, values, [a again, for vectors] */
extern const nd_method nd_eig_method;  /* a, complex values, [dense complex vectors] */
extern const nd_method nd_svd_method;  /* a, values, [u, dense vh] */
extern const nd_method nd_patient_svd_method; /* the same by gesvd, which is slow but surer to converge */
extern const nd_method nd_qr_method;          /* a with as many more columns as q needs, r; uses `triangle_only` */

typedef struct {
    const nd_method *method;
    /* Stacks whose leading axes broadcast to those of the first. The others are written only if they match
     * it. */
    const nd_array *stacks[ND_MOST_OPERANDS];
    bool lower, triangle_only;
} nd_stack_request;

/* Whether each matrix of a stack is a tile of the kind that matrix.h describes. */
bool nd_is_matrix_stack(const nd_array *x);

/* ND_MEMORY_ERROR if the workspace for one matrix does not fit under the memory limit. */
nd_status nd_run_on_stacks(const nd_stack_request *request);
