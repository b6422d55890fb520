/* Triangular systems and products, from the left. The other side is the same on transposed views. The
 * operands need not be at hand. */
#pragma once

#include "staging.h"

/* b = inverse(a) @ b */
nd_status nd_solve_triangular(nd_tile a, nd_triangle triangle, nd_tile b, nd_means means);

/* b = a @ b */
nd_status nd_multiply_triangular(nd_tile a, nd_triangle triangle, nd_tile b, nd_means means);

/* The failure to report if there is a zero on the diagonal. */
nd_status nd_require_regular(nd_tile a, const nd_means *means);
