# The buffer protocol, and telling apart consumers that make the same request.

import warnings

from cpython.exc cimport PyErr_Clear

cdef extern from "Python.h":
    bint PyCFunction_Check(object)
    void *PyCFunction_GetFunction(object)

cdef extern from "<unwind.h>":
    struct _Unwind_Context
    ctypedef enum _Unwind_Reason_Code:
        _URC_NO_REASON, _URC_END_OF_STACK
    ctypedef _Unwind_Reason_Code (*_Unwind_Trace_Fn)(_Unwind_Context *, void *) noexcept
    _Unwind_Reason_Code _Unwind_Backtrace(_Unwind_Trace_Fn, void *)
    uintptr_t _Unwind_GetRegionStart(_Unwind_Context *)

cdef enum:
    NEAREST_FRAMES = 24  # enough to see past one method written in Python

cdef struct FrameSearch:
    uintptr_t function
    int remaining
    bint found


cdef _Unwind_Reason_Code visit_frame(_Unwind_Context *frame, void *context) noexcept:
    cdef FrameSearch *search = <FrameSearch *>context
    search.found = _Unwind_GetRegionStart(frame) == search.function
    search.remaining -= 1
    return _URC_END_OF_STACK if search.found or search.remaining == 0 else _URC_NO_REASON


cpdef bint is_called_by(object builtin):
    """Whether a function written in C is among the nearest callers. Only the C stack shows it, under any alias."""
    if not PyCFunction_Check(builtin):
        return False
    cdef FrameSearch search = FrameSearch(<uintptr_t>PyCFunction_GetFunction(builtin), NEAREST_FRAMES, False)
    _Unwind_Backtrace(visit_frame, &search)
    return search.found


cdef int refuse_torch_asarray(int flags) except -1:
    """It takes any buffer for a vector of its own dtype, and asks just as `readinto` and `frombuffer` do."""
    PyErr_Clear()  # PyTorch asks a second time, for reading, with our first refusal still pending
    if is_called_by(getattr(sys.modules.get("torch"), "asarray", None)):
        reason = "torch.asarray would disregard the dtype and shape of an NDArray; use torch.as_tensor"
        if flags & PyBUF_WRITABLE:
            warnings.warn(reason)  # since PyTorch replaces the exception with one that gives no reason
        raise BufferError(reason)
    return 0


cdef int export_buffer(Array x, Py_buffer *buffer, int flags) except -1:
    cdef bint c_order = nd_is_contiguous(&x.view, False), fortran = nd_is_contiguous(&x.view, True)
    if not flags & (PyBUF_FORMAT | PyBUF_ND):
        refuse_torch_asarray(flags)
    if flags & PyBUF_FORMAT and x.view.dtype >= ND_BF16:
        raise BufferError(f"the buffer protocol has no format for {x.dtype}")
    if flags & PyBUF_WRITABLE and not x.writable:
        raise BufferError("the array is read-only")
    if (
        (not c_order and (flags & PyBUF_STRIDES != PyBUF_STRIDES or flags & PyBUF_C_CONTIGUOUS == PyBUF_C_CONTIGUOUS))
        or (not fortran and flags & PyBUF_F_CONTIGUOUS == PyBUF_F_CONTIGUOUS)
        or (not c_order and not fortran and flags & PyBUF_ANY_CONTIGUOUS == PyBUF_ANY_CONTIGUOUS)
    ):
        raise BufferError("the array is not contiguous")
    check(nd_export(&x.view), "export")
    buffer.buf, buffer.obj, buffer.readonly = x.view.data, x, not x.writable
    buffer.itemsize = nd_itemsize(x.view.dtype)
    buffer.len = nd_size(&x.view) * buffer.itemsize
    buffer.format = <char *><bytes>BUFFER_FORMATS[x.view.dtype] if flags & PyBUF_FORMAT else NULL
    buffer.ndim = x.view.ndim if flags & PyBUF_ND else 1
    buffer.shape = <Py_ssize_t *>x.view.shape if flags & PyBUF_ND else NULL
    buffer.strides = <Py_ssize_t *>x.view.strides if flags & PyBUF_STRIDES == PyBUF_STRIDES else NULL
    buffer.suboffsets = buffer.internal = NULL
    return 0
