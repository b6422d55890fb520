/* The two products of a step of bidiagonalization, in one pass over the matrix. */
#pragma once

#include "kernels/kernels.h"

/* For each column c of `a`, which has plain columns:
 *
 *     y[c] = tau * (y[c] + a[:, c].H @ u);  row[c] += conj(a[0, c]) - y[c];  z += row[c] * a[:, c] */
struct nd_column_pass {
    nd_tile a;
    const void *u, *tau;
    void *y, *row, *z;
    bool backwards; /* from the last column to the first */
};
