/* Ordering along the last axis, for real dtypes. NaN is the largest value, and equal values keep their order.
 * `out` is C-contiguous and does not overlap `x`. */
#pragma once

#include "geometry/layout.h"

/* `out` has the shape and the key dtype of `x`. */
nd_status nd_sort(const nd_array *out, const nd_array *x, bool descending);

/* The positions of the first out->shape[-1] elements in sorted order: all of them, or a few, which needs only
 * one pass and no full-size result. */
nd_status nd_argsort(const nd_array *out, const nd_array *x, bool descending);
