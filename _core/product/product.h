/* Matrix products of any size, layout and dtype.
 *
 * The summed axis is cut twice. A kernel adds at most a slice of terms in a row, and the working precision
 * adds at most a chunk of slices, so that no term meets more than 250 roundings, which is 125 eps. Chunks are
 * then added as a sum is, in higher precision, and the bound holds for any length. Whatever decides the order of
 * those additions depends on sizes alone, so the bits are the same on any number of threads. */
#pragma once

#include "access/stream.h"
#include "kernels/kernels.h"
#include "problem.h"

/* When b is the transpose of a, only one triangle is computed, and the result is exactly symmetric. */
nd_status nd_multiply(const nd_product *product);

/* The same within another's task, with `streams` open: that of the result, then a, then b. Nothing is empty. */
nd_status nd_multiply_alone(const nd_product *product, const nd_stream *const streams[3]);

/* One product of tiles of one dtype, whose `streams` are open: that of c, then a, then b. Nothing is done if the summed
 * axis is empty. If only a part is wanted, b is the transpose or the adjoint of a. */
nd_status nd_multiply_tiles(const nd_block_product *product, const nd_stream *const streams[3], int threads);
