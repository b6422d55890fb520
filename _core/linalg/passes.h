/* Simple passes over a matrix, shared among the threads. */
#pragma once

#include "staging.h"

/* Calls `visit` with strips of whole columns, which are staged if they are on disk. */
nd_status nd_visit_strips(nd_tile a, nd_access access, void (*visit)(nd_tile strip, void *context), void *context,
                          const nd_means *means);

/* The rest take column-major matrices in memory. */

nd_status nd_set_identity(nd_tile a, int threads);

/* Divides the whole or the lower part by `unit`, a power of two near its `largest` magnitude. Deflation's tolerances
 * assume a matrix of about unit size, at which nothing overflows either. */
nd_status nd_normalize(nd_tile a, nd_part part, double largest, double *unit, int threads);
