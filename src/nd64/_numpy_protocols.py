"""NumPy's functions called on our arrays: ours run where we have them, and NumPy's on zero-copy views otherwise."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from nd64 import _core
from nd64._array import NDArray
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
_METHODS = {
    (np.add, "reduce"): "sum",
    (np.multiply, "reduce"): "prod",
    (np.maximum, "reduce"): "max",
    (np.minimum, "reduce"): "min",
    (np.logical_and, "reduce"): "all",
    (np.logical_or, "reduce"): "any",
    (np.add, "accumulate"): "cumsum",
    (np.multiply, "accumulate"): "cumprod",
}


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
    originals: dict[int, Any] = {
        id(out): out for out in (outputs if isinstance(outputs, tuple) else (outputs,))
    }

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

    args, kwargs = (
        _map_nested(to_numpy, args),
        {name: _map_nested(to_numpy, value) for name, value in kwargs.items()},
    )
    return _map_nested(from_numpy, function(*args, **kwargs))


def _takes(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    """Whether our version has every parameter that the caller used, and can hold every array."""
    code = function.__code__
    names = code.co_varnames[code.co_posonlyargcount : code.co_argcount + code.co_kwonlyargcount]
    if len(args) > code.co_argcount or len(args) < code.co_posonlyargcount or not set(kwargs) <= set(names):
        return False
    values = [*args, *kwargs.values()]
    values += [item for value in values if isinstance(value, list | tuple) for item in value]
    dtypes = [value.dtype for value in values if isinstance(value, np.ndarray | np.generic)]
    dtypes += [value for value in values if isinstance(value, np.dtype | type)]
    return all(map(_can_hold, dtypes))


def _run_ufunc(
    ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], options: dict[str, Any], out: Any
) -> Any:
    if not all(map(_core.is_operand, inputs)) or not (out is None or _core.is_operand(out)):
        return NotImplemented
    if method == "__call__" and not options:
        if ufunc in _OPERATIONS:
            return _core.apply(_OPERATIONS[ufunc], out, *inputs)
        if ufunc.__name__ in _PRODUCTS:
            return _PRODUCTS[ufunc.__name__](*inputs, out=out)
    if (ufunc, method) in _METHODS:
        ours, x = getattr(NDArray, _METHODS[ufunc, method]), _core.asarray(inputs[0])
        options = {"axis": 0 if x.ndim else None, "out": out} | options
        if _takes(ours, (x,), options):
            return ours(x, **options)
    return NotImplemented


def call_ufunc(ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """`NDArray.__array_ufunc__`."""
    outputs = kwargs.get("out", ())
    for operand in (*inputs, *outputs):
        if hasattr(type(operand), "__array_ufunc__") and not isinstance(operand, NDArray | np.ndarray):
            return NotImplemented
    out = outputs[0] if outputs else None
    options = {
        name: value for name, value in kwargs.items() if name != "out" and (name, value) != ("dtype", None)
    }
    result = _run_ufunc(ufunc, method, inputs, options, out)
    if result is NotImplemented:
        return _run_in_numpy(getattr(ufunc, method), inputs, kwargs)
    return result if out is None else out


def call_function(
    function: Any, types: Collection[type], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    """`NDArray.__array_function__`."""
    if not all(issubclass(cls, NDArray | np.ndarray) for cls in types):
        return NotImplemented
    ours = FUNCTIONS.get(function)
    if (
        ours is not None
        and args
        and _takes(ours, args, kwargs)
        and set(types) <= {NDArray, np.ndarray, np.memmap}
    ):
        is_method = ours.__qualname__.startswith("NumPyMethods.")
        result = ours(_core.asarray(args[0]) if is_method else args[0], *args[1:], **kwargs)
        if result is not NotImplemented:
            return result if kwargs.get("out") is None else kwargs["out"]
    return _run_in_numpy(function, args, kwargs)
