/* Elementwise work on files that are stored in different orders.
 *
 * No walk suits them all: whichever is followed, another is passed over again and again. So the elements are cut into
 * boxes that are long in each file's own direction, and each box is worked on in memory. */
#pragma once

#include "map.h"
#include "geometry/plan.h"
#include "access/stream.h"

/* Whether walking `plan` would come back to a file's pages after they have been released. */
bool nd_walks_against_file(const nd_plan *plan, int operand);

/* nd_map, given the plan over its arrays, of which the output is the first, and their open streams. */
nd_status nd_map_in_boxes(const nd_map_kernel *kernel, const nd_plan *plan, const nd_array *const *arrays,
                          const nd_stream *streams);
