/* Products of Householder reflectors, applied a block at a time. */
#pragma once

#include "matrix.h"

#define ND_REFLECTOR_BLOCK 128

typedef struct {
    nd_tile vectors; /* below the diagonal, as geqrf leaves them; the rest is overwritten */
    nd_tile tau;     /* a column of their scales */
    nd_tile factors; /* ND_REFLECTOR_BLOCK rows: room for the triangular factor of each block, side by side */
} nd_reflectors;

/* c = H[0] @ H[1] @ ... @ c, for real, column-major matrices. */
nd_status nd_apply_reflectors(nd_reflectors h, nd_tile c, int threads);
