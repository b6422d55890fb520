"""NumPy's functions called on our arrays: ours run if they take the arguments, and otherwise NumPy's, on views."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from nd64 import _core
from nd64._base.array import NDArray
from nd64._base.dtypes import at_least_single
from nd64._base.fallback import can_hold, run_in_numpy
from nd64._interop.numpy_functions import counterpart
from nd64._interop.signatures import dtypes_in, is_numeric, takes, translated, without_defaults
from nd64._ops.ufunc import Ufunc
from nd64._routines import ufunc_options

_PLAIN_TYPES = {NDArray, np.ndarray, np.memmap}
_UFUNC_OPTIONS = {"casting", "dtype", "order", "where"}
_MOVING = ("copies", "creation", "indexing", "joining", "shapes", "stacking", "views")  # these modules do no arithmetic
_NEEDING_ORDER = ("histogram", "median", "percentile", "quantile")  # NumPy's take some complex numbers
_CASTING_TO_OUT = (
    "accumulate",
    "max",
    "min",
    "prod",
    "reduce",
    "sum",
    "trace",
    "mean",
)  # NumPy's cast their result to whatever `out` is


def _suits_dtypes(ours: Any, values: Sequence[Any], out: Any) -> bool:
    """False where NumPy goes further than we do: it computes in float8, and lets a reduction lose its kind in `out`."""
    dtypes, name = set(dtypes_in(values)), ours.__name__
    if any(dtype.name.startswith("float8") for dtype in dtypes):
        return len(dtypes) == 1 and ours.__module__.endswith(_MOVING)
    if name.endswith(_NEEDING_ORDER) and any(dtype.kind == "c" for dtype in dtypes):
        return False
    if out is None or not name.endswith(_CASTING_TO_OUT) or "arg" in name:
        return True
    natural = _core.result_dtype(name, *dtypes_in(values[:1]), False if name.endswith(_CASTING_TO_OUT[:-1]) else 0.0)
    return bool(np.can_cast(at_least_single(natural), at_least_single(out.dtype), "same_kind"))


def _ufunc_call(ours: Any, method: str, inputs: tuple[Any, ...], kwargs: dict[str, Any]) -> Callable[[], Any] | None:
    options = without_defaults(kwargs)
    out, *other_outs = options.pop("out", [None])
    operands = inputs[::2] if method == "at" else inputs
    if (
        other_outs
        or not all(map(_core.is_operand, operands))
        or not is_numeric([*operands, *([] if out is None else [out])])
    ):
        return None
    if not (can_hold(options.get("dtype", float)) and _suits_dtypes(ours, [*operands, out], None)):
        return None
    if method in ("__call__", "outer") and isinstance(ours, Ufunc):
        return (lambda: getattr(ours, method)(*inputs, out, **options)) if options.keys() <= _UFUNC_OPTIONS else None
    if method == "__call__" and options and options.keys() <= _UFUNC_OPTIONS and ours.__name__ in ("matmul", "vecdot"):
        return lambda: ufunc_options.call(ours, inputs, out, **options)
    function: Any = ours if method == "__call__" else getattr(ours, method, None)
    options |= {} if out is None else {"out": out}
    is_taken = function and takes(function, list(inputs), options) and _suits_dtypes(function, operands, out)
    return (lambda: function(*inputs, **options)) if is_taken else None


def call_ufunc(ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """`NDArray.__array_ufunc__`.

    A subclass of NumPy's array gets its turn by way of the fallback. Most of them end in `ndarray.__array_ufunc__`,
    which would decline as long as one of our arrays was among the operands.
    """
    outs = kwargs.get("out", ())
    for operand in (*inputs, *outs):
        if hasattr(type(operand), "__array_ufunc__") and not isinstance(operand, NDArray | _core.Deferred | np.ndarray):
            return NotImplemented
    ours = counterpart(ufunc)
    if ours and all(map(_core.is_operand, outs)) and (call := _ufunc_call(ours, method, inputs, kwargs)):
        result = call()
        return outs[0] if outs else result
    name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
    return run_in_numpy(name, getattr(ufunc, method), inputs, kwargs)


def call_function(function: Any, types: Collection[type], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """`NDArray.__array_function__`. NumPy's dispatcher has already checked the arguments against its signature."""
    if not all(issubclass(cls, NDArray | _core.Deferred | np.ndarray) for cls in types):
        return NotImplemented
    if function is np.empty_like and isinstance(kwargs.get("dtype"), list):
        # Dask asks for records in argmax. Given NumPy's it goes on with those; refused, it keeps our chunks.
        raise TypeError("empty_like: an NDArray cannot hold a structured dtype")
    if (ours := counterpart(function)) and all(cls in _PLAIN_TYPES or issubclass(cls, _core.Deferred) for cls in types):
        values, options = translated(function, ours, args, kwargs)
        if takes(ours, values, options) and _suits_dtypes(ours, [*values, *options.values()], options.get("out")):
            result = ours(*values, **options)
            return result if options.get("out") is None else options["out"]
    return run_in_numpy(function.__name__, function, args, kwargs)
