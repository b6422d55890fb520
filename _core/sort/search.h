/* Finding where values belong among sorted ones, and counting them there. */
#pragma once

#include "geometry/layout.h"

/* out[p] = how many of the one-dimensional `sorted` are below values[p], or not above it if `right`. They are
 * compared as `dtype`. */
nd_status nd_search_sorted(const nd_array *out, const nd_array *sorted, const nd_array *values, nd_dtype dtype,
                           bool right);

/* Adds each element of `x` to its bin in the contiguous, zeroed `totals`.
 *
 * `edges` is contiguous float64 with one more element than there are bins, the last of which is closed;
 * values outside are left out. Without it, `x` holds bin numbers. Without `weights`, totals are int64 counts.
 * With them, each is a pair of float64 that add up to the bin's weight. */
nd_status nd_tally(const nd_array *totals, const nd_array *x, const nd_array *edges, const nd_array *weights);
