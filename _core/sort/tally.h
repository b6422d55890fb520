/* Counting values into bins. */
#pragma once

#include "geometry/layout.h"

/* Adds each element of `x` to its bin in the contiguous, zeroed `totals`.
 *
 * `edges` is contiguous float64 with one more element than there are bins, the last of which is closed;
 * values outside are left out. Without it, `x` holds bin numbers. Without `weights`, totals are int64 counts.
 * With them, each is a pair of float64 that add up to the bin's weight. */
nd_status nd_tally(const nd_array *totals, const nd_array *x, const nd_array *edges, const nd_array *weights);
