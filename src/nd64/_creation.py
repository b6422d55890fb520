"""Creation functions."""

from __future__ import annotations

import math
import operator
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from nd64 import _core
from nd64._blocks import blocks
from nd64._device import check_device
from nd64._dtypes import bool_, complex128, float64, int64, is_inexact
from nd64._elementwise import floor, imag, real, where
from nd64._views import broadcast_arrays, diagonal, reshape

if TYPE_CHECKING:
    from nd64._array import NDArray
    from nd64._typing import ArrayLike, Device, DTypeLike, Out, Shape

_PYTHON_VALUES = (bool, int, float, complex, list, tuple, range)


def asarray(
    obj: Any, /, *, dtype: DTypeLike | None = None, device: Device | None = None, copy: bool | None = None
) -> NDArray:
    """Make an array of `obj`, sharing its memory where that is possible.

    `copy=True` always copies. `copy=False` raises ValueError if a copy is needed: for Python values, another dtype,
    or the other byte order.
    """
    check_device("asarray", device)
    if type(obj) in _PYTHON_VALUES:
        if copy is False:
            raise ValueError(f"asarray: a Python {type(obj).__name__} cannot become an array without a copy")
        return _core.asarray(obj) if dtype is None else _core.as_values(obj, dtype)
    if not isinstance(obj, _core.Array):
        obj = np.asarray(memoryview(obj) if isinstance(obj, bytes) else obj)
    foreign = not obj.dtype.isnative
    cast = dtype is not None and _core.dtype(dtype) != _core.dtype(obj.dtype)
    if copy is False and (foreign or cast):
        raise ValueError(
            f"asarray: {obj.dtype} cannot become {_core.dtype(obj.dtype if dtype is None else dtype)} without a copy"
        )
    x = _core.asarray(obj)
    return _core.copy(x, dtype) if cast or (copy and not foreign) else x


def array(obj: Any, dtype: DTypeLike | None = None) -> NDArray:
    """Make an array that is a copy of `obj`. Past the memory limit, blocks of zeros in it take no disk space."""
    return asarray(obj, dtype=dtype, copy=True)


def from_dlpack(x: Any, /, *, device: Device | None = None, copy: bool | None = None) -> NDArray:
    """View another library's array through DLPack, or copy it if `copy` is true."""
    check_device("from_dlpack", device)
    try:
        capsule = x.__dlpack__(max_version=(1, 0), dl_device=device and (1, 0), copy=None if copy else copy)
    except TypeError:  # a producer from before DLPack 1.0
        capsule = x.__dlpack__()
    view = _core.from_dlpack(capsule)
    return _core.copy(view) if copy else view


def empty(shape: Shape, *, dtype: DTypeLike | None = None, device: Device | None = None) -> NDArray:
    """An array whose values are undefined; float64 by default."""
    check_device("empty", device)
    return _core.empty("empty", shape, float64 if dtype is None else dtype)


def zeros(shape: Shape, *, dtype: DTypeLike | None = None, device: Device | None = None) -> NDArray:
    """An array of zeros; float64 by default. It costs neither memory nor disk until it is written."""
    check_device("zeros", device)
    return _core.empty("zeros", shape, float64 if dtype is None else dtype, True)


def ones(shape: Shape, *, dtype: DTypeLike | None = None, device: Device | None = None) -> NDArray:
    """An array of ones; float64 by default."""
    check_device("ones", device)
    x = _core.empty("ones", shape, float64 if dtype is None else dtype)
    _core.assign(x, 1)
    return x


def full(
    shape: Shape, fill_value: ArrayLike, *, dtype: DTypeLike | None = None, device: Device | None = None
) -> NDArray:
    """An array filled with one value, whose dtype is the default."""
    check_device("full", device)
    value = asarray(fill_value, dtype=dtype)
    is_zero = value.ndim == 0 and not any(value.tobytes())
    x = _core.empty("full", shape, value.dtype, is_zero)
    if not is_zero:
        _core.assign(x, value)
    return x


def _shape_and_dtype(x: ArrayLike, dtype: DTypeLike | None) -> tuple[tuple[int, ...], DTypeLike]:
    described = x if isinstance(x, np.ndarray) else _core.asarray(x)
    return described.shape, described.dtype if dtype is None else dtype


def empty_like(x: ArrayLike, /, *, dtype: DTypeLike | None = None, device: Device | None = None) -> NDArray:
    """`empty` with the shape and, by default, the dtype of `x`."""
    shape, dtype = _shape_and_dtype(x, dtype)
    return empty(shape, dtype=dtype, device=device)


def zeros_like(x: ArrayLike, /, *, dtype: DTypeLike | None = None, device: Device | None = None) -> NDArray:
    """`zeros` with the shape and, by default, the dtype of `x`."""
    shape, dtype = _shape_and_dtype(x, dtype)
    return zeros(shape, dtype=dtype, device=device)


def ones_like(x: ArrayLike, /, *, dtype: DTypeLike | None = None, device: Device | None = None) -> NDArray:
    """`ones` with the shape and, by default, the dtype of `x`."""
    shape, dtype = _shape_and_dtype(x, dtype)
    return ones(shape, dtype=dtype, device=device)


def full_like(
    x: ArrayLike, /, fill_value: ArrayLike, *, dtype: DTypeLike | None = None, device: Device | None = None
) -> NDArray:
    """`full` with the shape and, by default, the dtype of `x`."""
    shape, dtype = _shape_and_dtype(x, dtype)
    return full(shape, fill_value, dtype=dtype, device=device)


def _as_number(value: Any) -> Any:
    return int(value) if isinstance(value, int) else _core.item(_core.asarray(value))


def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float = 1,
    *,
    dtype: DTypeLike | None = None,
    device: Device | None = None,
    out: Out = None,
) -> NDArray:
    """Evenly spaced values in [start, stop); int64 if all three arguments are integers, and otherwise float64.

    Each value is computed from its position, so errors do not build up.
    """
    check_device("arange", device)
    start, stop, step = map(_as_number, (0, start, step) if stop is None else (start, stop, step))
    assert stop is not None
    whole = all(isinstance(value, int) for value in (start, stop, step))
    if step == 0 or not (whole or math.isfinite((stop - start) / step)):
        raise ValueError(f"arange: cannot count from {start} to {stop} in steps of {step}")
    count = max(0, int(-((start - stop) // step)) if whole else math.ceil((stop - start) / step))
    dtype = _core.dtype((int64 if whole else float64) if dtype is None else dtype)
    result = _core.Result("arange", out, count, dtype, exact=True)
    if is_inexact(dtype) or dtype == bool_:
        start, step = float(start), float(step)
    elif count:
        start, step = int(start), int(start + step) - int(start)  # as NumPy steps through integers
        _core.as_values([start, start + (count - 1) * step], dtype)  # raises if an end does not fit
    _core.fill_ramp("arange", result.array, start, step)
    return result.done()


def _fill_evenly(line: NDArray, start: float, stop: float, intervals: int) -> None:
    step = (stop - start) / intervals if intervals > 0 else 0.0
    if math.isinf(step) and intervals > 1:  # the difference overflowed
        step = stop / intervals - start / intervals
    _core.fill_ramp("linspace", line, start, step)
    line[:1] = start
    line[max(intervals, 1) :] = stop


def linspace(
    start: complex,
    stop: complex,
    /,
    num: int,
    *,
    dtype: DTypeLike | None = None,
    device: Device | None = None,
    endpoint: bool = True,
    out: Out = None,
) -> NDArray:
    """`num` evenly spaced values from `start` to `stop`; float64 or complex128 by default."""
    check_device("linspace", device)
    start, stop = _as_number(start), _as_number(stop)
    natural = complex128 if isinstance(start + stop, complex) else float64
    dtype = _core.dtype(natural if dtype is None else dtype)
    result = _core.Result("linspace", out, num, dtype, exact=True)
    line = result.array if is_inexact(dtype) else empty(num)
    _fill_evenly(real(line), float(start.real), float(stop.real), num - endpoint)
    if dtype.kind == "c":
        _fill_evenly(imag(line), float(start.imag), float(stop.imag), num - endpoint)
    if not is_inexact(dtype):
        _core.assign(result.array, floor(line, out=line))
    return result.done()


def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    *,
    k: int = 0,
    dtype: DTypeLike | None = None,
    device: Device | None = None,
) -> NDArray:
    """A matrix with ones on diagonal `k`, which is above the main one if positive; float64 by default."""
    x = zeros((n_rows, n_rows if n_cols is None else n_cols), dtype=dtype, device=device)
    _core.assign(diagonal(x, offset=k), 1)
    return x


def meshgrid(*arrays: ArrayLike, indexing: Literal["xy", "ij"] = "xy") -> tuple[NDArray, ...]:
    """Coordinate grids from coordinate vectors, as new arrays. "xy" swaps the first two axes."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f"meshgrid: indexing is 'xy' or 'ij', not {indexing!r}")
    axes = list(range(len(arrays)))
    if indexing == "xy":
        axes[:2] = axes[:2][::-1]
    lines = (
        reshape(x, [-1 if axis == own else 1 for axis in range(len(axes))]) for x, own in zip(arrays, axes, strict=True)
    )
    return tuple(_core.copy(grid, None, True) for grid in broadcast_arrays(*lines))


def _triangle(operation: str, x: ArrayLike, k: int, upper: bool, out: Out) -> NDArray:
    x = _core.asarray(x)
    if x.ndim < 2:
        raise ValueError(f"{operation}: needs a matrix or a stack of them, not shape {x.shape}")
    result = _core.Result(operation, out, x.shape, x.dtype, (x,))
    rows, cols = x.shape[-2:]
    k = max(-rows - 1, min(operator.index(k), cols + 1))
    for down, across in blocks((rows, cols)) if x.size else ():
        # Whether an element stays depends only on column - row, so one line of flags serves the whole block.
        height, width = down.stop - down.start, across.stop - across.start
        offsets = arange(across.start - down.stop + 1, across.stop - down.start)
        keep = _core.strided(offsets >= k if upper else offsets <= k, (height, width), (-1, 1), height - 1)
        where(keep, x[..., down, across], False, out=result.array[..., down, across])
    return result.done()


def tril(x: ArrayLike, /, *, k: int = 0, out: Out = None) -> NDArray:
    """A copy with zeros above diagonal `k` of each matrix."""
    return _triangle("tril", x, k, False, out)


def triu(x: ArrayLike, /, *, k: int = 0, out: Out = None) -> NDArray:
    """A copy with zeros below diagonal `k` of each matrix."""
    return _triangle("triu", x, k, True, out)
