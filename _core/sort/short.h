/* Ordering many short lines, a batch at a time. */
#pragma once

#include "geometry/layout.h"

/* Whether this beats sorting the lines of `x` one by one. */
bool nd_has_short_lines(const nd_array *x, bool positions);

/* nd_argsort if `positions`, and otherwise nd_sort. */
nd_status nd_order_short_lines(const nd_array *out, const nd_array *x, bool descending, bool positions);
