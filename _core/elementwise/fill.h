/* Filling a one-dimensional array from something other than an array. */
#pragma once

#include "geometry/layout.h"

/* out[i] = start + i * step, in float64 or in wrapping 64-bit integers, and then cast. */
nd_status nd_fill_real_ramp(const nd_array *out, double start, double step);
nd_status nd_fill_integer_ramp(const nd_array *out, uint64_t start, uint64_t step);

/* Reads a C-contiguous array of any rank from a file, in parallel, reversing each component's bytes if
 * `swap`. */
nd_status nd_fill_from_file(const nd_array *out, int fd, int64_t offset, bool swap);
