/* Triangular systems and products, from the left. The other side is the same on transposed views. The
 * operands need not be at hand. */
#pragma once

#include "matrix.h"

/* b = inverse(a) @ b, on up to `threads` of the pool. */
nd_status nd_solve_triangular(nd_matrix a, nd_triangle triangle, nd_matrix b, int threads);

/* b = a @ b */
nd_status nd_multiply_triangular(nd_matrix a, nd_triangle triangle, nd_matrix b, int threads);

/* The failure to report if there is a zero on the diagonal. */
nd_status nd_require_regular(nd_matrix a);
