/* Finding where values belong among sorted ones. */
#pragma once

#include "geometry/layout.h"

/* out[p] = how many of the one-dimensional `sorted` are below values[p], or not above it if `right`. They are
 * compared as `dtype`. */
nd_status nd_search_sorted(const nd_array *out, const nd_array *sorted, const nd_array *values, nd_dtype dtype,
                           bool right);
