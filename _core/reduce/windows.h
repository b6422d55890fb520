/* Reductions over sliding windows, at a cost that hardly grows with their length. */
#pragma once

#include <stdatomic.h>

#include "sweep.h"

/* For a sweep that has yet to be planned: the kept axis along which its one reduced axis slides, or -1. */
int nd_sliding_axis(const nd_sweep *sweep);

/* The reducer must not ask for positions. `out_of_range` is set if it meets a hazard. */
nd_status nd_reduce_windows(const nd_sweep *sweep, int sliding, const nd_array *out, const nd_finish *how,
                            atomic_bool *out_of_range);
