/* Matrix products of any size, layout and dtype.
 *
 * The summed axis is cut twice. A kernel adds at most a slice of terms in a row, and the working precision
 * adds at most a chunk of slices, so that no term meets more than 250 roundings, which is 125 eps. Chunks are
 * then added as a sum is, in higher precision, and the bound holds for any length. */
#pragma once

#include "problem.h"

/* When b is the transpose of a, only one triangle is computed, and the result is exactly symmetric. */
nd_status nd_multiply(const nd_product *product);
