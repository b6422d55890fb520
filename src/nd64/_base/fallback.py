"""Leaving a call to NumPy, which then works on views of our arrays."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from nd64 import _core
from nd64._base.array import NDArray
from nd64._runtime.settings import format_size

_LARGE_BYTES = 16 << 20  # below both of these, what NumPy allocates is not worth a warning
_LARGE_SHARE_OF_LIMIT = 1 / 4

_READING_NO_VALUES = {
    "array2string", "array_repr", "array_split", "array_str", "atleast_1d", "atleast_2d", "atleast_3d",
    "broadcast_arrays", "can_cast", "common_type", "einsum_path", "frombuffer", "may_share_memory", "min_scalar_type",
    "result_type", "shares_memory", "split",
}  # fmt: skip
_WRITING_THEIR_FIRST = {"at", "copyto", "fill_diagonal", "place", "put", "put_along_axis", "putmask"}
_CLEARING_MASKS = {"append", "column_stack", "concatenate", "dstack", "hstack", "stack", "vstack"}


class FallbackWarning(UserWarning):
    """A call on large arrays was left to NumPy, so nd64's memory limit and accuracy do not hold for it."""

    __module__ = "nd64"


def can_hold(dtype: Any) -> bool:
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


def _computed(value: Any) -> Any:
    return value.compute() if isinstance(value, _core.Deferred) else value


def _listed(value: Any) -> Iterable[Any]:
    return value if isinstance(value, tuple) else (value,)


def _arrays_in(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        if isinstance(value, list | tuple):
            yield from _arrays_in(value)
        elif isinstance(value, NDArray | np.ndarray):
            yield value


def _warn_if_large(name: str, arrays: Iterable[Any]) -> bool:
    size = sum(x.nbytes for x in arrays)
    if size < min(_LARGE_BYTES, _LARGE_SHARE_OF_LIMIT * _core.memory_limit()):
        return False
    message = (
        f"{name}: nd64 lacks this function, or one of these arguments or dtypes, so NumPy works on "
        f"{format_size(size)} without nd64's memory limit and accuracy"
    )
    warnings.warn(message, FallbackWarning, stacklevel=5)  # the caller of NumPy's function
    return True


def _refuse_masks(name: str, arrays: Iterable[Any]) -> None:
    for x in arrays:
        _core.refuse_masked(name, x)


def run_in_numpy(name: str, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Call `function` on views, and return as ours the arrays that it makes."""
    written_first = function.__name__ in _WRITING_THEIR_FIRST
    if any(isinstance(x, _core.Deferred) for x in [*args[: int(written_first)], *_listed(kwargs.get("out"))]):
        raise TypeError(f"{name}: a Lazy cannot be written to")
    args, kwargs = _map_nested(_computed, args), {key: _map_nested(_computed, value) for key, value in kwargs.items()}
    arrays, outputs = list(_arrays_in([*args, *kwargs.values()])), list(_arrays_in([kwargs.get("out")]))
    written = list(_arrays_in(args[:1])) if written_first else outputs
    if not all(x.flags.writeable for x in written):  # `ufunc.at` does not look
        raise ValueError(f"{name}: the array being written to is read-only")
    if function.__name__ in _CLEARING_MASKS or any(isinstance(x, NDArray) for x in written):
        _refuse_masks(name, arrays)
    is_settled = function.__name__ in _READING_NO_VALUES or _warn_if_large(name, arrays)
    originals: dict[int, Any] = {id(out): out for out in outputs}
    made: list[NDArray] = []

    def to_numpy(value: Any) -> Any:
        if not isinstance(value, NDArray):
            return value
        view = np.asarray(value)
        originals[id(view)] = value
        return view

    def from_numpy(value: Any) -> Any:
        if id(value) in originals:
            return originals[id(value)]
        if type(value) is not np.ndarray or not can_hold(value.dtype):
            return value
        made.append(_core.asarray(value))
        return made[-1]

    args, kwargs = _map_nested(to_numpy, args), {key: _map_nested(to_numpy, value) for key, value in kwargs.items()}
    result = _map_nested(from_numpy, function(*args, **kwargs))
    if made:  # a function that heeds masks returns masked arrays
        _refuse_masks(name, arrays)
    if not is_settled:
        _warn_if_large(name, made)
    return result
