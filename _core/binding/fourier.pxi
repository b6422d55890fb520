# Fourier transforms. See fourier/lines.h for what the arrays must be.

LARGEST_RADIX = ND_LARGEST_RADIX


def transform_lines(
    str operation, Array out not None, Array x not None, int64_t points, bint inverse, double scale, int64_t circle
):
    """Returns whether a sum overflowed."""
    cdef nd_fourier how = nd_fourier(points, inverse, scale, circle)
    cdef bool overflowed = False
    cdef nd_status status
    with nogil:
        status = nd_transform_lines(&out.view, &x.view, &how, &overflowed)
    check(status, operation)
    return overflowed
