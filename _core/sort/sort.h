/* Ordering along the last axis, for real dtypes. NaN is the largest value, and equal values keep their order.
 * `out` is C-contiguous and does not overlap `x`. */
#pragma once

#include "geometry/layout.h"

/* `out` has the shape and the key dtype of `x`. */
nd_status nd_sort(const nd_array *out, const nd_array *x, bool descending);

/* The positions that sort each line. */
nd_status nd_argsort(const nd_array *out, const nd_array *x, bool descending);

/* The first k values in sorted order, and their positions, for each segment of each line. The results have any
 * layout, and the shape (..., segments, k). Nothing is empty. */
nd_status nd_top_k(const nd_array *values, const nd_array *positions, const nd_array *x, bool descending);

/* How many segments keep the threads busy. */
int64_t nd_top_k_segments(const nd_array *x, int64_t k);
