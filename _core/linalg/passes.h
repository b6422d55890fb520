/* Simple passes over a column-major matrix in memory, shared among the threads. */
#pragma once

#include "matrix.h"

nd_status nd_set_identity(nd_tile a, int threads);

/* Divides the whole or the lower part by `unit`, a power of two near its `largest` magnitude. Deflation's tolerances
 * assume a matrix of about unit size, at which nothing overflows either. */
nd_status nd_normalize(nd_tile a, nd_part part, double largest, double *unit, int threads);
