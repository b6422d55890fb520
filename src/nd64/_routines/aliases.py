"""NumPy's other names for functions, types and dtypes."""

from __future__ import annotations

import numpy as np

from nd64._base.array import NDArray
from nd64._base.dtypes import int64, uint64
from nd64._ops import elementwise, joining, statistics
from nd64._ops.ufunc import Ufunc

__all__ = [
    "absolute", "amax", "amin", "arccos", "arccosh", "arcsin", "arcsinh", "arctan", "arctan2", "arctanh", "around",
    "bitwise_not", "bool_", "byte", "cdouble", "complexfloating", "concatenate", "conjugate", "csingle", "degrees",
    "double", "dtype", "euler_gamma", "fix", "floating", "generic", "half", "inexact", "int_", "intc", "integer",
    "intp", "invert", "left_shift", "longlong", "mod", "ndarray", "number", "power", "radians", "right_shift", "short",
    "signedinteger", "single", "true_divide", "ubyte", "ufunc", "uint", "uintc", "uintp", "ulonglong",
    "unsignedinteger", "ushort",
]  # fmt: skip

absolute = elementwise.abs
amax = statistics.max
amin = statistics.min
arccos = elementwise.acos
arccosh = elementwise.acosh
arcsin = elementwise.asin
arcsinh = elementwise.asinh
arctan = elementwise.atan
arctan2 = elementwise.atan2
arctanh = elementwise.atanh
around = elementwise.round
bitwise_not = elementwise.bitwise_invert
concatenate = joining.concat
conjugate = elementwise.conj
degrees = elementwise.rad2deg
fix = elementwise.trunc
invert = elementwise.bitwise_invert
left_shift = elementwise.bitwise_left_shift
mod = elementwise.remainder
power = elementwise.pow
radians = elementwise.deg2rad
right_shift = elementwise.bitwise_right_shift
true_divide = elementwise.divide

ndarray, ufunc = NDArray, Ufunc
bool_, half, single, double, csingle, cdouble = map(np.dtype, "?efdFD")
byte, short, intc, ubyte, ushort, uintc = map(np.dtype, "bhiBHI")
int_ = intp = longlong = int64
uint = uintp = ulonglong = uint64

# Our dtypes are NumPy's, and so are their kinds.
dtype, generic, number, inexact, floating = np.dtype, np.generic, np.number, np.inexact, np.floating
complexfloating, integer = np.complexfloating, np.integer
signedinteger, unsignedinteger = np.signedinteger, np.unsignedinteger
euler_gamma = np.euler_gamma
