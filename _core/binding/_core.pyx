# cython: language_level=3, auto_pickle=False, binding=False
"""The one extension module. It converts arguments and owns memory; the C core computes. Private to nd64."""

cimport cython
from cpython.buffer cimport (
    PyBUF_ANY_CONTIGUOUS, PyBUF_C_CONTIGUOUS, PyBUF_F_CONTIGUOUS, PyBUF_FORMAT, PyBUF_ND, PyBUF_STRIDES,
    PyBUF_WRITABLE,
)
from cpython.exc cimport PyErr_CheckSignals, PyErr_Occurred
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Malloc
from cpython.memoryview cimport PyMemoryView_GET_BUFFER
from cpython.number cimport PyIndex_Check, PyNumber_Index
from cpython.object cimport Py_EQ, Py_GE, Py_GT, Py_LE, Py_LT, Py_NE, PyObject, PyTypeObject
from cpython.ref cimport Py_DECREF, Py_INCREF
from cpython.slice cimport PySlice_GetIndicesEx
from libc.stdint cimport INT64_MAX, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t, uintptr_t
from libc.string cimport memcpy

from core cimport *

cdef extern from "Python.h":
    int Py_IsInitialized() nogil

import mmap
import os
import threading
import weakref

import numpy as np

include "errors.pxi"
include "dtypes.pxi"
include "operand.pxi"
include "array.pxi"
include "allocation.pxi"
include "views.pxi"
include "borrowing.pxi"
include "conversion.pxi"
include "buffers.pxi"
include "dlpack.pxi"
include "results.pxi"
include "elementwise.pxi"
include "sources.pxi"
include "programs.pxi"
include "reductions.pxi"
include "products.pxi"
include "selection.pxi"
include "ordering.pxi"
include "fourier.pxi"
include "fills.pxi"
include "files.pxi"
include "runtime.pxi"
include "lapack.pxi"  # after runtime.pxi, which opens the library
