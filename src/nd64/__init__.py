"""Arrays past 2**31 elements, larger than memory, and portable across byte orders.

The namespace is the Python array API standard, with `linalg` and `fft`, and a few functions beyond it.
"""

from contextlib import suppress as _suppress
from importlib import import_module as _import_module
from importlib.util import find_spec as _find_spec
from math import e, inf, nan, pi
from typing import TYPE_CHECKING

from nd64 import _core, _released, _wiring
from nd64._base.array import NDArray
from nd64._base.dtypes import bool_ as bool
from nd64._base.dtypes import (
    can_cast,
    complex64,
    complex128,
    finfo,
    float16,
    float32,
    float64,
    iinfo,
    int8,
    int16,
    int32,
    int64,
    isdtype,
    result_type,
    uint8,
    uint16,
    uint32,
    uint64,
)
from nd64._base.info import __array_namespace_info__
from nd64._interop.dlpack import from_dlpack
from nd64._interop.numpy_fallback import FallbackWarning
from nd64._ops.conversion import array, asarray, astype
from nd64._ops.creation import (
    empty,
    empty_like,
    eye,
    full,
    full_like,
    meshgrid,
    ones,
    ones_like,
    tril,
    triu,
    zeros,
    zeros_like,
)
from nd64._ops.elementwise import (
    abs,
    acos,
    acosh,
    add,
    asin,
    asinh,
    atan,
    atan2,
    atanh,
    bitwise_and,
    bitwise_invert,
    bitwise_left_shift,
    bitwise_or,
    bitwise_right_shift,
    bitwise_xor,
    ceil,
    clip,
    conj,
    copysign,
    cos,
    cosh,
    divide,
    equal,
    exp,
    expm1,
    floor,
    floor_divide,
    greater,
    greater_equal,
    hypot,
    imag,
    isfinite,
    isinf,
    isnan,
    less,
    less_equal,
    log,
    log1p,
    log2,
    log10,
    logaddexp,
    logical_and,
    logical_not,
    logical_or,
    logical_xor,
    maximum,
    minimum,
    multiply,
    negative,
    nextafter,
    not_equal,
    positive,
    pow,
    real,
    reciprocal,
    remainder,
    round,
    sign,
    signbit,
    sin,
    sinh,
    sqrt,
    square,
    subtract,
    tan,
    tanh,
    trunc,
    where,
)
from nd64._ops.histograms import bincount, histogram
from nd64._ops.indexing import take, take_along_axis
from nd64._ops.joining import concat, repeat, roll, stack, tile
from nd64._ops.products import dot, matmul, tensordot, vecdot
from nd64._ops.quantiles import median, quantile
from nd64._ops.ranges import arange, linspace
from nd64._ops.searching import argmax, argmin, count_nonzero, nonzero, searchsorted
from nd64._ops.sets import isin, unique_all, unique_counts, unique_inverse, unique_values
from nd64._ops.sorting import argsort, sort, top_k
from nd64._ops.statistics import (
    cumulative_prod,
    cumulative_sum,
    max,
    mean,
    min,
    nanmax,
    nanmean,
    nanmin,
    nanstd,
    nansum,
    nanvar,
    prod,
    std,
    sum,
    var,
)
from nd64._ops.utility import all, allclose, any, diff
from nd64._ops.views import (
    broadcast_arrays,
    broadcast_shapes,
    broadcast_to,
    expand_dims,
    flip,
    matrix_transpose,
    moveaxis,
    permute_dims,
    reshape,
    squeeze,
    transpose,
    unstack,
)
from nd64._runtime.settings import config, show_config

_wiring.connect(globals())

# threadpoolctl has no plugins to discover, so it must be told now. A program without it needs no controller.
with _suppress(ImportError):
    _import_module("nd64._interop.threadpoolctl")

__version__ = _core.VERSION
__array_api_version__ = "2025.12"
newaxis = None

if TYPE_CHECKING:
    from nd64 import fft, linalg, random
    from nd64._base.typing import DType as _DType
    from nd64._batches import batches
    from nd64._lazy.array import Lazy, lazy
    from nd64._map_blocks import map_blocks
    from nd64._neighbours.search import knn
    from nd64.io import FormatError, append, create, inspect, load, save
    from nd64.linalg._covariance import corrcoef, cov

    bfloat16: _DType
    float8_e4m3fn: _DType
    float8_e4m3fnuz: _DType
    float8_e5m2: _DType
    float8_e5m2fnuz: _DType
    float8_e8m0fnu: _DType
else:
    _HOMES = {
        **dict.fromkeys(("FormatError", "append", "create", "inspect", "load", "save"), "io"),
        **dict.fromkeys(("Lazy", "lazy"), "_lazy.array"),
        **dict.fromkeys(("corrcoef", "cov"), "linalg._covariance"),
        "batches": "_batches",
        "knn": "_neighbours.search",
        "map_blocks": "_map_blocks",
    }

    def __getattr__(name: str) -> object:
        """Loads on first use what would slow down `import nd64`."""
        if name in ("fft", "linalg", "random"):
            return _import_module(f"nd64.{name}")
        if name == "knn":
            return _import_module("nd64._neighbours.search").knn
        if name in _HOMES:
            globals()[name] = getattr(_import_module(f"nd64.{_HOMES[name]}"), name)
            return globals()[name]
        if name in _core.OPTIONAL_DTYPES and _find_spec("ml_dtypes"):
            return _core.dtype(name)
        raise AttributeError(f"module 'nd64' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


_released.keep_old_paths(globals())

__all__ = [
    "FallbackWarning",
    "FormatError",
    "Lazy",
    "NDArray",
    "__array_namespace_info__",
    "abs",
    "acos",
    "acosh",
    "add",
    "all",
    "allclose",
    "any",
    "append",
    "arange",
    "argmax",
    "argmin",
    "argsort",
    "array",
    "asarray",
    "asin",
    "asinh",
    "astype",
    "atan",
    "atan2",
    "atanh",
    "batches",
    "bincount",
    "bitwise_and",
    "bitwise_invert",
    "bitwise_left_shift",
    "bitwise_or",
    "bitwise_right_shift",
    "bitwise_xor",
    "bool",
    "broadcast_arrays",
    "broadcast_shapes",
    "broadcast_to",
    "can_cast",
    "ceil",
    "clip",
    "complex64",
    "complex128",
    "concat",
    "config",
    "conj",
    "copysign",
    "corrcoef",
    "cos",
    "cosh",
    "count_nonzero",
    "cov",
    "create",
    "cumulative_prod",
    "cumulative_sum",
    "diff",
    "divide",
    "dot",
    "e",
    "empty",
    "empty_like",
    "equal",
    "exp",
    "expand_dims",
    "expm1",
    "eye",
    "fft",
    "finfo",
    "flip",
    "float16",
    "float32",
    "float64",
    "floor",
    "floor_divide",
    "from_dlpack",
    "full",
    "full_like",
    "greater",
    "greater_equal",
    "histogram",
    "hypot",
    "iinfo",
    "imag",
    "inf",
    "inspect",
    "int8",
    "int16",
    "int32",
    "int64",
    "isdtype",
    "isfinite",
    "isin",
    "isinf",
    "isnan",
    "knn",
    "lazy",
    "less",
    "less_equal",
    "linalg",
    "linspace",
    "load",
    "log",
    "log1p",
    "log2",
    "log10",
    "logaddexp",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "map_blocks",
    "matmul",
    "matrix_transpose",
    "max",
    "maximum",
    "mean",
    "median",
    "meshgrid",
    "min",
    "minimum",
    "moveaxis",
    "multiply",
    "nan",
    "nanmax",
    "nanmean",
    "nanmin",
    "nanstd",
    "nansum",
    "nanvar",
    "negative",
    "newaxis",
    "nextafter",
    "nonzero",
    "not_equal",
    "ones",
    "ones_like",
    "permute_dims",
    "pi",
    "positive",
    "pow",
    "prod",
    "quantile",
    "random",
    "real",
    "reciprocal",
    "remainder",
    "repeat",
    "reshape",
    "result_type",
    "roll",
    "round",
    "save",
    "searchsorted",
    "show_config",
    "sign",
    "signbit",
    "sin",
    "sinh",
    "sort",
    "sqrt",
    "square",
    "squeeze",
    "stack",
    "std",
    "subtract",
    "sum",
    "take",
    "take_along_axis",
    "tan",
    "tanh",
    "tensordot",
    "tile",
    "top_k",
    "transpose",
    "tril",
    "triu",
    "trunc",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "unique_all",
    "unique_counts",
    "unique_inverse",
    "unique_values",
    "unstack",
    "var",
    "vecdot",
    "where",
    "zeros",
    "zeros_like",
]
