/* The eigenproblem of a large real symmetric matrix, on our pool. The method is that of LAPACK's syevd, whose
 * own threading stalls on a busy machine, leaves the middle stage to one thread, and cannot be interrupted. */
#pragma once

#include "methods.h"

/* As nd_eigh_method, given the largest magnitude in the matrix, which is finite. */
nd_status nd_symmetric_eigen(const nd_problem *problem, double largest);
int64_t nd_symmetric_eigen_bytes(const nd_problem *problem);

/* Both members are columns with as many rows as the matrix; the last element of the second is spare. */
typedef struct {
    nd_tile diagonal, subdiagonal;
} nd_tridiagonal;

/* Reduces the lower triangle of `a`, leaving the reflectors in it and their scales in `tau`, as sytrd does. */
nd_status nd_tridiagonalize(nd_tile a, nd_tridiagonal t, nd_tile tau, int threads);

/* Replaces the diagonal by the eigenvalues, and fills `vectors`. Neither is sorted: `order` receives their
 * positions in ascending order, counted from 1. `spare` is as large as `vectors`, and dense. */
nd_status nd_divide_and_conquer(nd_tridiagonal t, nd_tile vectors, int64_t *order, nd_tile spare, int threads);
