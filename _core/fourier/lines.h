/* Fourier transforms of lines that are short enough for the cache. */
#pragma once

#include "base/status.h"
#include "geometry/layout.h"

typedef struct {
    int64_t points; /* with no prime factor above ND_LARGEST_RADIX */
    bool inverse;
    double scale;
    /* Unless this is 0, element (i, k) of the last two axes of the result is turned by i * k such parts of a circle. */
    int64_t circle;
} nd_fourier;

/* Along the last axis. Lines of `x` are padded with zeros, and those of `out` may stop early. If `out` is real, `x` is
 * the first half of a Hermitian line. `out` has single or double precision, in which the work is done. Neither is
 * empty; they may be the same array, but do not otherwise overlap. */
nd_status nd_transform_lines(const nd_array *out, const nd_array *x, const nd_fourier *how, bool *overflowed);
