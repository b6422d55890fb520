/* Factorizations of many tiny real matrices at once, with one in each lane, in double precision. */
#pragma once

#include "kernels/kernels.h"

#define ND_TINY_ORDER 4   /* the largest; the smallest is 2 */
#define ND_TINY_BATCH 128 /* matrices */
#define ND_TINY_OPERANDS 4

/* Element [i][j] of every matrix of a batch lies in one run. A vector is a column. */
typedef double nd_tiny_batch[ND_TINY_ORDER][ND_TINY_ORDER][ND_TINY_BATCH];

/* With their operands. Those after the arrow are written. */
typedef enum {
    ND_TINY_CHOLESKY,    /* a -> the lower factor */
    ND_TINY_DETERMINANT, /* a -> value */
    ND_TINY_SOLVE,       /* a, b -> x */
    ND_TINY_QR,          /* a -> q, r */
    ND_TINY_EIGH,        /* a, of which the lower triangle is read -> values, vectors */
    ND_TINY_SVD,         /* a -> values, u, vh */
} nd_tiny_method;

struct nd_tiny_kernels {
    /* False for anything out of the ordinary: a matrix that has no such factors, or an element that is NaN or so large
     * or small that it would need scaling. `sides` are the columns of b. */
    bool (*run)(nd_tiny_method method, int order, int sides, nd_tiny_batch *operands);
};
