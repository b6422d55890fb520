/* Scheduling for results that accumulate along a long axis: reductions and products.
 *
 * The results come in groups and the long axis in chunks. A group has `slots` partial results, called cells,
 * and chunk c always goes to slot c % slots, in order, so the bits do not depend on which thread ran what.
 * Cells exist for one band of groups at a time, and each band passes over the chunks once, in storage order. */
#pragma once

#include "pool.h"

typedef struct {
    int64_t groups, chunks;
    int64_t band, slots; /* the caller provides band * slots cells */
    void *context;
    /* Adds a chunk to a cell, which holds nothing yet if chunk < slots. */
    nd_status (*accumulate)(void *context, int64_t group, int64_t chunk, int64_t cell);
    /* Combines the group's cells, which are consecutive, and writes its results. */
    nd_status (*finish)(void *context, int64_t group, int64_t first_cell);
} nd_split;

nd_status nd_split_run(nd_split *split);
