/* The loops of Goto and BLIS around the packed kernels. A block of b is packed to stay in the L2 cache, and all of a
 * passes it, a band of a few rows at a time. */
#pragma once

#include "engine.h"

/* The scratch that nd_multiply_packed needs for a slice of this shape. */
int64_t nd_packing_bytes(nd_dtype dtype, int64_t rows, int64_t cols, int64_t depth);

/* A slice whose operands have been read, each with plain rows or plain columns. Its alpha is real. */
void nd_multiply_packed(const nd_block_product *slice, const nd_workspace *space);
