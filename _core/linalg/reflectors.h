/* Products of Householder reflectors, applied a block at a time. A block is I - v @ factor @ v.H. */
#pragma once

#include "matrix.h"

#define ND_REFLECTOR_BLOCK 128

typedef struct {
    nd_tile vectors; /* column-major and below the diagonal, as geqrf leaves them; the rest is overwritten */
    nd_tile tau;     /* a column of their scales */
    nd_tile factors; /* ND_REFLECTOR_BLOCK rows: room for the triangular factor of each block, side by side */
} nd_reflectors;

/* c = H[0] @ H[1] @ ... @ c */
nd_status nd_apply_reflectors(nd_reflectors h, nd_tile c, int threads);

/* Writes out the ones and zeros that LAPACK leaves implied in a block. */
void nd_complete_block(nd_tile v, nd_tile factor);

/* c = block @ c, for a completed block, on the calling thread. */
nd_status nd_apply_block(nd_tile v, nd_tile factor, nd_tile c);
