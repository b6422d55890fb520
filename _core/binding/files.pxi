# What the file formats need of the core.

cdef dict MAP_MODES = {"r": ND_MAPPED_READ_ONLY, "r+": ND_MAPPED_SHARED, "c": ND_MAPPED_PRIVATE}


def map_file(int fd, str mode, str name):
    """A whole file as one axis of bytes. The caller keeps `fd`."""
    cdef Array x = new_array(1, ND_U8)
    check(nd_storage_map_file(&x.view.storage, fd, MAP_MODES[mode], os.fsencode(name)), "mmap")
    x.view.data, x.view.shape[0], x.view.strides[0] = x.view.storage.data, x.view.storage.size, 1
    x.owns_storage, x.writable = True, mode != "r"
    return x


def view_bytes(Array buffer not None, int64_t offset, shape, dtype, bint fortran=False):
    """A dense array that starts `offset` bytes into a contiguous one."""
    cdef Array layout = with_parsed_shape("view", shape[::-1] if fortran else shape, code_of(dtype))
    nd_set_c_strides(&layout.view)
    return strided(buffer, shape, layout.strides[::-1] if fortran else layout.strides, offset, dtype)


def read_into(Array out not None, int fd, int64_t offset, bint swap=False):
    """Fills a C-contiguous array from a file, reversing the bytes of each component if `swap`."""
    cdef nd_status status
    check_writable("read", out)
    if not nd_is_contiguous(&out.view, False):
        raise ValueError("read: the array is not C-contiguous")
    with nogil:
        status = nd_fill_from_file(&out.view, fd, offset, swap)
    check(status, "read")


cpdef byteswap(Array x, Array out):
    """out = x with the bytes of each component reversed."""
    cdef nd_status status
    check_writable("byteswap", out)
    if out.shape != x.shape or out.view.dtype != x.view.dtype:
        raise ValueError(f"byteswap: {x.dtype} of shape {x.shape} does not match {out.dtype} of shape {out.shape}")
    x = safe_to_read(x, out)
    with nogil:
        status = nd_swap_bytes(&out.view, &x.view)
    check(status, "byteswap")


def widen(Array bits not None, str name):
    """The bit patterns of a small float as float32, which needs no dtype object for it."""
    cdef nd_dtype dtype = <nd_dtype><int>DTYPE_NAMES.index(name)
    if nd_itemsize(dtype) != nd_itemsize(bits.view.dtype):
        raise ValueError(f"{bits.dtype} does not hold the bits of {name}")
    cdef Array typed = strided(bits, bits.shape, bits.strides)
    typed.view.dtype = dtype
    return copy_as(typed, ND_F32, False)


def touch(Array x not None, bint write=False):
    """Call before reading or writing a block by other means: it does what our own operations do for files."""
    cdef nd_status status
    with nogil:
        status = nd_touch(&x.view, ND_WRITE if write else ND_READ)
    check(status, "access")


def is_on_disk(Array x not None):
    return nd_on_disk(x.view.storage)


cpdef bint is_long_file(Array x):
    """Whether `x` is spread over more of a file than stays resident, so that the order of a walk matters."""
    cdef nd_span span = nd_span_of(&x.view)
    return nd_on_disk(x.view.storage) and nd_size(&x.view) > 0 and span.end - span.begin > nd_residency_window() // 2


def flush(Array x not None):
    cdef nd_status status
    with nogil:
        status = nd_storage_flush(x.view.storage)
    check(status, "flush")
