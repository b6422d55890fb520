"""Creation functions."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Literal

import numpy as np

from nd64 import _core
from nd64._base.device import check_device
from nd64._base.dtypes import float64
from nd64._ops.blocks import blocks
from nd64._ops.conversion import asarray
from nd64._ops.elementwise import where
from nd64._ops.ranges import arange
from nd64._ops.views import broadcast_arrays, diagonal, reshape

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Device, DTypeLike, Out, Shape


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
    described = x if isinstance(x, np.ndarray) else _core.as_array_or_lazy(x)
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
