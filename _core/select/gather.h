/* Reading and writing through arrays of indices. */
#pragma once

#include "geometry/plan.h"
#include "access/stream.h"

#define ND_MAX_INDICES (ND_MAX_OPERANDS - 2)

typedef struct {
    const nd_array *array; /* of any integer dtype; it broadcasts to the shape of the selection */
    int axis;              /* of the indexed array */
} nd_index;

/* Element p of the selection is at origin[p] + the sum of index[p] * the stride of its axis. */
typedef struct {
    const nd_array *indexed;
    const nd_array *origin; /* a view of `indexed` that broadcasts to the selection and stays at 0 on indexed axes */
    nd_index indices[ND_MAX_INDICES];
    int count;
} nd_selection;

/* A negative index counts from the end, and one out of range is ND_INDEX_ERROR. `out` overlaps nothing. */
nd_status nd_gather(const nd_array *out, const nd_selection *from);

/* `values` has the selection's shape. Nothing is written if an index is out of range. The last duplicate
 * wins. */
nd_status nd_scatter(const nd_selection *to, const nd_array *values);
