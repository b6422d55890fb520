/* Roots of unity, with positive exponents. */
#pragma once

#include "geometry/tile.h"

/* Fills a complex column with the powers, from the zeroth on, of the root that is `step` of `circle` parts round. */
void nd_fill_powers(nd_tile column, int64_t step, int64_t circle);

/* The same for the whole circle, more slowly, and rounded only once. A butterfly cancels exactly with these. */
void nd_fill_circle(nd_tile column);
