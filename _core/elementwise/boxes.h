/* Elementwise work on files that are stored in different orders.
 *
 * No walk suits them all: whichever is followed, another is passed over again and again. So the elements are cut into
 * boxes that are long in each file's own direction, and each box is worked on in memory. A blocky array has two such
 * directions. */
#pragma once

#include "geometry/plan.h"
#include "access/stream.h"

/* Whether walking `plan` would come back to a file's pages after they have been released. */
bool nd_walks_against_file(const nd_plan *plan, int operand);

#define ND_MOST_BOXED 4

/* Works on one box of each array, all in memory. */
typedef nd_status nd_box_fn(const void *context, const nd_array *const *boxes);

/* `plan` is over the arrays, of which only the first is written, and `streams` are theirs. */
nd_status nd_each_box(const nd_plan *plan, const nd_array *const *arrays, const nd_stream *streams, nd_box_fn *work,
                      const void *context);
