/* Distributions over a stream of random bits. They fill a one-dimensional array on the calling thread, and
 * give the same values on every CPU. */
#pragma once

#include "geometry/layout.h"

typedef struct {
    void *state;
    uint64_t (*next)(void *state);
} nd_bit_source;

/* Uniform on [0, 1), or standard normal, in float32 or float64. */
nd_status nd_random_uniform(const nd_array *out, nd_bit_source bits);
nd_status nd_random_normal(const nd_array *out, nd_bit_source bits);

/* Uniform on [low, high], without bias. The bounds have the shape and dtype of `out`. */
nd_status nd_random_integers(const nd_array *out, nd_bit_source bits, const nd_array *low, const nd_array *high);
