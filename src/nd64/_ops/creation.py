"""Creation functions."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Literal

import numpy as np

from nd64 import _core
from nd64._base.device import check_device
from nd64._base.dtypes import float64
from nd64._base.order import order_for
from nd64._ops.blocks import blocks
from nd64._ops.conversion import asarray
from nd64._ops.elementwise import where
from nd64._ops.ranges import arange
from nd64._ops.views import broadcast_arrays, broadcast_to, diagonal, reshape

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Device, DTypeLike, Out, Shape

__all__ = [
    "empty", "empty_like", "eye", "full", "full_like", "meshgrid", "ones", "ones_like", "tril", "triu", "zeros",
    "zeros_like",
]  # fmt: skip


def _new(
    operation: str, shape: Shape, dtype: DTypeLike | None, order: str, device: Device | None, zeroed: bool = False
) -> NDArray:
    check_device(operation, device)
    dtype = float64 if dtype is None else dtype
    if order != "C" and order_for(order) == "F":
        return _core.empty(operation, _core.parse_shape(operation, shape)[::-1], dtype, zeroed).T
    return _core.empty(operation, shape, dtype, zeroed)


def empty(shape: Shape, dtype: DTypeLike | None = None, order: str = "C", *, device: Device | None = None) -> NDArray:
    """An array whose values are undefined; float64 by default."""
    return _new("empty", shape, dtype, order, device)


def zeros(shape: Shape, dtype: DTypeLike | None = None, order: str = "C", *, device: Device | None = None) -> NDArray:
    """An array of zeros; float64 by default. It costs neither memory nor disk until it is written."""
    return _new("zeros", shape, dtype, order, device, True)


def ones(shape: Shape, dtype: DTypeLike | None = None, order: str = "C", *, device: Device | None = None) -> NDArray:
    """An array of ones; float64 by default."""
    x = _new("ones", shape, dtype, order, device)
    _core.assign(x, 1)
    return x


def full(
    shape: Shape,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    order: str = "C",
    *,
    device: Device | None = None,
) -> NDArray:
    """An array filled with one value, whose dtype is the default."""
    value = asarray(fill_value, dtype=dtype)
    is_zero = value.ndim == 0 and not any(value.tobytes())
    x = _new("full", shape, value.dtype, order, device, is_zero)
    if not is_zero:
        _core.assign(x, value)
    return x


def _like(x: ArrayLike, shape: Shape | None, dtype: DTypeLike | None, order: str) -> tuple[Shape, DTypeLike, str]:
    model = x if isinstance(x, np.ndarray) else _core.as_array_or_lazy(x)
    return model.shape if shape is None else shape, model.dtype if dtype is None else dtype, order_for(order, model)


def empty_like(
    x: ArrayLike,
    /,
    dtype: DTypeLike | None = None,
    order: str = "K",
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: Device | None = None,
) -> NDArray:
    """`empty` with, by default, the shape and dtype of `x`."""
    shape, dtype, order = _like(x, shape, dtype, order)
    return empty(shape, dtype, order, device=device)


def zeros_like(
    x: ArrayLike,
    /,
    dtype: DTypeLike | None = None,
    order: str = "K",
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: Device | None = None,
) -> NDArray:
    """`zeros` with, by default, the shape and dtype of `x`."""
    shape, dtype, order = _like(x, shape, dtype, order)
    return zeros(shape, dtype, order, device=device)


def ones_like(
    x: ArrayLike,
    /,
    dtype: DTypeLike | None = None,
    order: str = "K",
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: Device | None = None,
) -> NDArray:
    """`ones` with, by default, the shape and dtype of `x`."""
    shape, dtype, order = _like(x, shape, dtype, order)
    return ones(shape, dtype, order, device=device)


def full_like(
    x: ArrayLike,
    /,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    order: str = "K",
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: Device | None = None,
) -> NDArray:
    """`full` with, by default, the shape and dtype of `x`."""
    shape, dtype, order = _like(x, shape, dtype, order)
    return full(shape, fill_value, dtype, order, device=device)


def eye(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike | None = None,
    order: str = "C",
    *,
    device: Device | None = None,
) -> NDArray:
    """An N by M matrix with ones on diagonal `k`, which is above the main one if positive; float64 by default."""
    x = zeros((N, N if M is None else M), dtype, order, device=device)
    _core.assign(diagonal(x, offset=k), 1)
    return x


def meshgrid(
    *arrays: ArrayLike, indexing: Literal["xy", "ij"] = "xy", sparse: bool = False, copy: bool = True
) -> tuple[NDArray, ...]:
    """Coordinate grids from coordinate vectors, which stay thin if `sparse`. "xy" swaps the first two axes."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f"meshgrid: indexing is 'xy' or 'ij', not {indexing!r}")
    axes = list(range(len(arrays)))
    if indexing == "xy":
        axes[:2] = axes[:2][::-1]
    lines = (
        reshape(x, [-1 if axis == own else 1 for axis in range(len(axes))]) for x, own in zip(arrays, axes, strict=True)
    )
    grids = lines if sparse else broadcast_arrays(*lines)
    return tuple(_core.copy(grid, None, True) if copy else grid for grid in grids)


def _triangle(operation: str, x: ArrayLike, k: int, upper: bool, out: Out) -> NDArray:
    x = _core.asarray(x)
    if x.ndim == 1:
        x = broadcast_to(x, x.shape * 2)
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


def tril(x: ArrayLike, /, k: int = 0, *, out: Out = None) -> NDArray:
    """A copy with zeros above diagonal `k` of each matrix."""
    return _triangle("tril", x, k, False, out)


def triu(x: ArrayLike, /, k: int = 0, *, out: Out = None) -> NDArray:
    """A copy with zeros below diagonal `k` of each matrix."""
    return _triangle("triu", x, k, True, out)
