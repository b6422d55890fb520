"""NumPy's functions called on our arrays: ours run if they can, and otherwise NumPy's, on views."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from nd64 import _core
from nd64._base.array import NDArray
from nd64._interop.numpy_fallback import run_in_numpy
from nd64._interop.numpy_functions import FUNCTIONS, laid_out
from nd64._ops.conversion import asarray, astype
from nd64._ops.products import matmul, vecdot
from nd64._ops.views import broadcast_to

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
# NumPy's signatures do not show these: they stand behind `_OMITTED` or `**kwargs`.
_HIDDEN_DEFAULTS = {"where": True, "keepdims": False, "dtype": None, "casting": "same_kind", "order": "K"}
_WITHOUT_EFFECT = {"subok", "overwrite_input"}  # there are no subclasses to keep, and ours need no scratch input
# For these NumPy also takes floats, sets and more, each function in its own way.
_WHOLE_NUMBERS = {"axis", "destination", "k", "repeats", "reps", "shift", "source"}


class _Parameters(NamedTuple):
    """How NumPy's arguments to a function become ours."""

    by_position: list[str]
    leading: list[str]  # those that are passed on by position, since ours have other names for them
    defaults: dict[str, Any]


@functools.cache
def _parameters_of(function: Any) -> _Parameters:
    try:
        signature = inspect.signature(function)
    except ValueError:  # older NumPy has none for functions written in C, so ours spell them in full
        signature = inspect.signature(FUNCTIONS[function])
    every = signature.parameters.values()
    positional = [p for p in every if p.kind <= p.POSITIONAL_OR_KEYWORD]
    return _Parameters(
        [p.name for p in positional],
        [p.name for p in positional if p.default is p.empty or p.kind == p.POSITIONAL_ONLY],
        _HIDDEN_DEFAULTS | {p.name: p.default for p in every if p.default is not _OMITTED},
    )


@functools.cache
def _keywords_of(ours: Callable[..., Any]) -> Collection[str]:
    return inspect.signature(ours).parameters.keys()


def _without_defaults(given: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    def matters(name: str, value: Any) -> bool:
        default = defaults.get(name, _OMITTED)
        is_default = value is _OMITTED or (type(value) is type(default) and value == default)
        return not is_default and name not in _WITHOUT_EFFECT

    return {name: value for name, value in given.items() if matters(name, value)}


def _is_whole(value: Any) -> bool:
    if isinstance(value, list | tuple | range):
        return all(map(_is_whole, value))
    if isinstance(value, NDArray | _core.Deferred | np.ndarray):
        return value.dtype.kind in "biu"
    return isinstance(value, int | np.integer)


def _call_if_accepted(ours: Callable[..., Any], args: Collection[Any], options: dict[str, Any]) -> Any:
    return ours(*args, **options) if all(name in _keywords_of(ours) for name in options) else NotImplemented


def _in_chosen_loop(ufunc: np.ufunc, inputs: tuple[Any, ...], out: Any, dtype: Any, casting: Any) -> list[Any]:
    """The inputs as `dtype=` converts them. NumPy chooses the loop, and raises if `casting` forbids it."""
    operands = [x if type(x) in (int, float, complex) else _core.as_array_or_lazy(x) for x in inputs]
    dtypes = (*(getattr(x, "dtype", type(x)) for x in operands), None if out is None else out.dtype)
    signature: Any = (*[None] * ufunc.nin, None if dtype is None else type(_core.dtype(dtype)))
    *chosen, _ = ufunc.resolve_dtypes(dtypes, signature=signature, casting=casting)
    if dtype is None or "dd->?" in ufunc.types:  # the dtype of a comparison says nothing about its operands
        return operands
    return [
        astype(x, to) if isinstance(x, _core.Deferred) else asarray(x, dtype=to)
        for x, to in zip(operands, chosen, strict=True)
    ]


def _apply_ufunc(ufunc: np.ufunc, inputs: tuple[Any, ...], options: dict[str, Any], out: Any) -> Any:
    dtype, casting, order = (options.pop(name, _HIDDEN_DEFAULTS[name]) for name in ("dtype", "casting", "order"))
    is_usual = dtype is None and casting == "same_kind"
    operands = inputs if is_usual else _in_chosen_loop(ufunc, inputs, out, dtype, casting)
    direct = None if casting == "unsafe" else out  # ours write to `out` only within a kind
    if ufunc in _OPERATIONS:
        result = NotImplemented if options else _core.apply(_OPERATIONS[ufunc], direct, *operands)
    else:
        result = _call_if_accepted(_PRODUCTS[ufunc.__name__], operands, options | {"out": direct})
    if result is NotImplemented or direct is not None:
        return result
    if out is None:
        return laid_out(result, order, inputs)
    return astype(broadcast_to(result, out.shape), out.dtype, out=out)


def _run_ufunc(ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    options = _without_defaults(kwargs, _HIDDEN_DEFAULTS) if kwargs else {}
    out = options.pop("out", [None])[0]
    if not all(map(_core.is_operand, inputs)) or not (out is None or _core.is_operand(out)):
        return NotImplemented
    result = NotImplemented
    if method == "__call__" and (ufunc in _OPERATIONS or ufunc.__name__ in _PRODUCTS):
        result = _apply_ufunc(ufunc, inputs, options, out)
    elif (ufunc, method) in _METHODS:
        x = _core.as_array_or_lazy(inputs[0])
        options = {"axis": 0 if x.ndim else None, "out": out} | options
        result = _call_if_accepted(getattr(NDArray, _METHODS[ufunc, method]), [x], options)
    return result if out is None or result is NotImplemented else out


def _run_function(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """NumPy's dispatcher has already checked the arguments against its signature."""
    parameters = _parameters_of(function)
    given = dict(zip(parameters.by_position, args, strict=False), **kwargs)
    if not all(_is_whole(given[name]) for name in _WHOLE_NUMBERS & given.keys() if given[name] is not None):
        return NotImplemented
    leading = [given.pop(name) for name in parameters.leading if name in given]
    options = _without_defaults(given, parameters.defaults)
    out = options.get("out")
    if not (out is None or isinstance(out, NDArray | np.ndarray)):
        return NotImplemented
    result = _call_if_accepted(FUNCTIONS[function], leading, options)
    return result if out is None or result is NotImplemented else out


def call_ufunc(ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """`NDArray.__array_ufunc__`.

    A subclass of NumPy's array gets its turn by way of the fallback. Most of them end in `ndarray.__array_ufunc__`,
    which would decline as long as one of our arrays was among the operands.
    """
    for operand in (*inputs, *kwargs.get("out", ())):
        if hasattr(type(operand), "__array_ufunc__") and not isinstance(operand, NDArray | _core.Deferred | np.ndarray):
            return NotImplemented
    with suppress(_core.UnsupportedTypeError):
        if (result := _run_ufunc(ufunc, method, inputs, kwargs)) is not NotImplemented:
            return result
    name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
    return run_in_numpy(name, getattr(ufunc, method), inputs, kwargs)


def call_function(function: Any, types: Collection[type], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """`NDArray.__array_function__`."""
    if not all(issubclass(cls, NDArray | _core.Deferred | np.ndarray) for cls in types):
        return NotImplemented
    if function is np.empty_like and isinstance(kwargs.get("dtype"), list):
        # Dask asks for records in argmax. Given NumPy's it goes on with those; refused, it keeps our chunks.
        raise TypeError("empty_like: an NDArray cannot hold a structured dtype")
    if function in FUNCTIONS and all(cls in _PLAIN_TYPES or issubclass(cls, _core.Deferred) for cls in types):
        with suppress(_core.UnsupportedTypeError):
            if (result := _run_function(function, args, kwargs)) is not NotImplemented:
                return result
    return run_in_numpy(function.__name__, function, args, kwargs)
