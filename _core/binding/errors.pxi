# Statuses become exceptions here and nowhere else.

cdef extern from *:
    """
    static int nd_raise_pending(void) { return -1; }
    """
    int nd_raise_pending() except -1

AxisError = getattr(np, "exceptions", np).AxisError


class UnsupportedTypeError(TypeError):
    """A dtype that nd64 lacks for an operation, and NumPy may have. Raised before anything is written."""


cdef dict EXCEPTIONS = {
    ND_VALUE_ERROR: ValueError,
    ND_TYPE_ERROR: TypeError,
    ND_INDEX_ERROR: IndexError,
    ND_MEMORY_ERROR: MemoryError,
    ND_EOF_ERROR: EOFError,
}


cdef inline int check(nd_status status, str operation) except -1:
    if status != ND_OK or progress_shown:
        conclude(status, operation)
    return 0


cdef int conclude(nd_status status, str operation) except -1:
    cdef nd_error error = nd_last_error()[0]
    try:
        if PyErr_Occurred():  # raised by a signal handler while the work ran
            nd_raise_pending()
    finally:
        hide_progress()
    if status == ND_OK:
        return 0
    if status == ND_INTERRUPTED:
        raise KeyboardInterrupt
    if status == ND_RAISED:
        raise (<list>error.exception).pop()
    message = f"{operation}: {os.fsdecode(<bytes>error.message)}"
    if status == ND_OS_ERROR:
        raise OSError(error.os_code, f"{message} ({os.strerror(error.os_code)})")
    raise EXCEPTIONS[status](message)
