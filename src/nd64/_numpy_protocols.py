"""NumPy's functions called on our arrays: ours run if they can, and otherwise NumPy's, on views."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from nd64 import _core
from nd64._array import NDArray
from nd64._conversion import asarray
from nd64._numpy_functions import FUNCTIONS
from nd64._products import matmul, vecdot

_RENAMED_UFUNCS = {
    "absolute": "abs",
    "conjugate": "conj",
    "invert": "bitwise_invert",
    "left_shift": "bitwise_left_shift",
    "power": "pow",
    "right_shift": "bitwise_right_shift",
    "true_divide": "divide",
    **{f"arc{name}": f"a{name}" for name in ("cos", "cosh", "sin", "sinh", "tan", "tan2", "tanh")},
}
_OPERATIONS = {
    getattr(np, name): _RENAMED_UFUNCS.get(name, name)
    for name in [*_RENAMED_UFUNCS, *_core.elementwise_ops()]
    if isinstance(getattr(np, name, None), np.ufunc)
}
_PRODUCTS: dict[str, Callable[..., NDArray]] = {"matmul": matmul, "vecdot": vecdot}
_METHODS: dict[tuple[np.ufunc, str], str] = {
    (np.add, "reduce"): "sum",
    (np.multiply, "reduce"): "prod",
    (np.maximum, "reduce"): "max",
    (np.minimum, "reduce"): "min",
    (np.logical_and, "reduce"): "all",
    (np.logical_or, "reduce"): "any",
    (np.add, "accumulate"): "cumsum",
    (np.multiply, "accumulate"): "cumprod",
}
_PLAIN_TYPES = {NDArray, np.ndarray, np.memmap}
_OMITTED = getattr(np, "_NoValue", object())  # the default of `keepdims` and others, which wrappers pass on


def _can_hold(dtype: Any) -> bool:
    try:
        _core.dtype(dtype)
    except TypeError:
        return False
    return True


def _map_nested(convert: Callable[[Any], Any], value: Any) -> Any:
    if not isinstance(value, list | tuple):
        return convert(value)
    items = [_map_nested(convert, item) for item in value]
    return type(value)(*items) if hasattr(value, "_fields") else type(value)(items)


def _run_in_numpy(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    outputs = kwargs.get("out")
    originals: dict[int, Any] = {id(out): out for out in (outputs if isinstance(outputs, tuple) else (outputs,))}

    def to_numpy(value: Any) -> Any:
        if not isinstance(value, NDArray):
            return value
        view = np.asarray(value)
        originals[id(view)] = value
        return view

    def from_numpy(value: Any) -> Any:
        if id(value) in originals:
            return originals[id(value)]
        return _core.asarray(value) if type(value) is np.ndarray and _can_hold(value.dtype) else value

    args, kwargs = (_map_nested(to_numpy, args), {name: _map_nested(to_numpy, value) for name, value in kwargs.items()})
    return _map_nested(from_numpy, function(*args, **kwargs))


def _attempt(ours: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Call our version, or return NotImplemented if it lacks one of the parameters or dtypes.

    Ours refuse those before they write anything. If the call is simply wrong, NumPy will say so in its turn.
    """
    try:
        return ours(*args, **kwargs)
    except TypeError:
        return NotImplemented


def _in_dtype(ufunc: np.ufunc, inputs: tuple[Any, ...], dtype: Any) -> list[NDArray] | None:
    """The inputs as a ufunc's `dtype=` converts them, if its loop for that dtype takes it as well."""
    dtype = _core.dtype(dtype)
    if dtype.kind == "b" or f"{dtype.char * ufunc.nin}->{dtype.char}" not in ufunc.types:
        return None
    arrays = [_core.asarray(operand) for operand in inputs]
    if not all(np.can_cast(x.dtype, dtype, "same_kind") for x in arrays):
        return None
    return [asarray(operand, dtype=dtype) for operand in inputs]


def _run_ufunc(ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], options: dict[str, Any], out: Any) -> Any:
    if not all(map(_core.is_operand, inputs)) or not (out is None or _core.is_operand(out)):
        return NotImplemented
    if method == "__call__" and options.keys() <= {"dtype"}:
        operands = _in_dtype(ufunc, inputs, options["dtype"]) if options else inputs
        if operands and ufunc in _OPERATIONS:
            return _core.apply(_OPERATIONS[ufunc], out, *operands)
        if operands and ufunc.__name__ in _PRODUCTS:
            return _PRODUCTS[ufunc.__name__](*operands, out=out)
    if (ufunc, method) in _METHODS:
        x = _core.asarray(inputs[0])
        return getattr(x, _METHODS[ufunc, method])(**{"axis": 0 if x.ndim else None, "out": out} | options)
    return NotImplemented


def call_ufunc(ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """`NDArray.__array_ufunc__`."""
    outputs = kwargs.get("out", ())
    for operand in (*inputs, *outputs):
        if hasattr(type(operand), "__array_ufunc__") and not isinstance(operand, NDArray | np.ndarray):
            return NotImplemented
    out = outputs[0] if outputs else None
    options = {name: value for name, value in kwargs.items() if name != "out"}
    if options.get("dtype") is None:
        options.pop("dtype", None)
    result = _attempt(_run_ufunc, ufunc, method, inputs, options, out)
    if result is NotImplemented:
        return _run_in_numpy(getattr(ufunc, method), inputs, kwargs)
    return result if out is None else out


def call_function(function: Any, types: Collection[type], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """`NDArray.__array_function__`."""
    if not all(issubclass(cls, NDArray | np.ndarray) for cls in types):
        return NotImplemented
    if function is np.empty_like and isinstance(kwargs.get("dtype"), list):
        # Dask asks for records in argmax. Given NumPy's it goes on with those; refused, it keeps our chunks.
        raise TypeError("empty_like: an NDArray cannot hold a structured dtype")
    if function in FUNCTIONS and set(types) <= _PLAIN_TYPES:
        given = {name: value for name, value in kwargs.items() if value is not _OMITTED}
        result = _attempt(FUNCTIONS[function], *args, **given)
        if result is not NotImplemented:
            return result if kwargs.get("out") is None else kwargs["out"]
    return _run_in_numpy(function, args, kwargs)
