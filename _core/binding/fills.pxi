# Filling a one-dimensional array with a ramp or with random values.

def fill_ramp(str operation, Array out not None, start, step):
    """out[i] = start + i * step, exactly if both are Python integers."""
    cdef nd_status status
    cdef uint64_t whole_start, whole_step
    cdef double real_start, real_step
    if type(start) is int and type(step) is int:
        whole_start, whole_step = start & 0xFFFFFFFFFFFFFFFF, step & 0xFFFFFFFFFFFFFFFF
        with nogil:
            status = nd_fill_integer_ramp(&out.view, whole_start, whole_step)
    else:
        real_start, real_step = start, step
        with nogil:
            status = nd_fill_real_ramp(&out.view, real_start, real_step)
    check(status, operation)


def fill_random_floats(Array out not None, bit_generator, bint normal):
    cdef nd_bit_source bits
    cdef nd_status status
    nd_numpy_bit_source(bit_generator.capsule, &bits)
    with bit_generator.lock, nogil:
        status = nd_random_normal(&out.view, bits) if normal else nd_random_uniform(&out.view, bits)
    check(status, "random")


def fill_random_integers(Array out not None, bit_generator, Array low not None, Array high not None):
    cdef nd_bit_source bits
    cdef nd_status status
    nd_numpy_bit_source(bit_generator.capsule, &bits)
    with bit_generator.lock, nogil:
        status = nd_random_integers(&out.view, bits, &low.view, &high.view)
    check(status, "integers")
