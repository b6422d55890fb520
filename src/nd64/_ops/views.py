"""Manipulation functions that return views."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING

from nd64 import _core
from nd64._base.order import order_for
from nd64._ops.file_order import as_stored

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Axes, DTypeLike, Shape

__all__ = [
    "broadcast_arrays", "broadcast_shapes", "broadcast_to", "expand_dims", "flip", "matrix_transpose", "moveaxis",
    "permute_dims", "ravel", "reshape", "squeeze", "transpose", "unstack",
]  # fmt: skip


def along(axis: int, key: int | slice) -> tuple[int | slice, ...]:
    """An index that applies `key` to one axis."""
    return (*(slice(None),) * axis, key)


def broadcast_shapes(*shapes: Shape) -> tuple[int, ...]:
    """The shape that the given ones broadcast to. ValueError if they do not."""
    parsed = [_core.parse_shape("broadcast_shapes", shape) for shape in shapes]
    result = [1] * max(map(len, parsed), default=0)
    for shape in parsed:
        for axis, extent in enumerate(shape, len(result) - len(shape)):
            if extent < 0 or (extent != 1 and result[axis] not in (1, extent)):
                raise ValueError(f"shapes {' and '.join(map(str, parsed))} do not broadcast together")
            if extent != 1:
                result[axis] = extent
    return tuple(result)


def broadcast_to(x: ArrayLike, /, shape: Shape) -> NDArray:
    """A read-only view of `x` repeated to fill `shape`."""
    x, shape = _core.as_array_or_lazy(x), _core.parse_shape("broadcast_to", shape)
    lead = len(shape) - x.ndim
    if lead < 0 or any(own not in (1, wanted) for own, wanted in zip(x.shape, shape[lead:], strict=True)):
        raise ValueError(f"broadcast_to: cannot broadcast shape {x.shape} to {shape}")
    if isinstance(x, _core.Deferred):
        return x._broadcast(shape)
    strides = [0] * lead + [0 if extent == 1 else stride for extent, stride in zip(x.shape, x.strides, strict=True)]
    return _core.strided(x, shape, strides, 0, None, False)


def broadcast_arrays(*arrays: ArrayLike) -> tuple[NDArray, ...]:
    """The arrays at their common shape. Those that had to grow are read-only views."""
    converted = [_core.as_array_or_lazy(x) for x in arrays]
    shape = broadcast_shapes(*(x.shape for x in converted))
    return tuple(x if x.shape == shape else broadcast_to(x, shape) for x in converted)


def reshape(x: ArrayLike, /, shape: Shape, order: str | None = "C", *, copy: bool | None = None) -> NDArray:
    """The same elements, taken and placed in `order`, in a new shape, one extent of which may be -1.

    The result is a view if the layout allows. `copy=True` always copies; `copy=False` raises ValueError instead.
    """
    x, shape = _core.asarray(x), _core.parse_shape("reshape", shape)
    if order != "C" and (letter := order_for(order or "C", x)) != "C":
        if letter == "K":
            raise ValueError("reshape: order is 'C', 'F' or 'A', not 'K'")
        return reshape(x.T, shape[::-1], copy=copy).T
    if -1 in shape:
        known = -math.prod(shape)
        if shape.count(-1) > 1 or known <= 0 or x.size % known:
            raise ValueError(f"reshape: cannot give shape {shape} to an array of shape {x.shape}")
        shape = tuple(x.size // known if extent == -1 else extent for extent in shape)
    view = _core.reshaped(x, shape)
    if view is not None and not copy:
        return view
    if copy is False:
        raise ValueError(f"reshape: shape {x.shape} with strides {x.strides} cannot become {shape} without a copy")
    return reshape(_core.copy(x, None, True), shape)


def ravel(a: ArrayLike, order: str | None = "C") -> NDArray:
    """The elements as a vector; a view if the layout allows."""
    x = _core.asarray(a)
    return reshape(as_stored(x)[0], -1) if order_for(order or "C", x) == "K" else reshape(x, -1, order)


def array_and_axis(operation: str, x: ArrayLike, axis: int | None) -> tuple[NDArray, int]:
    """The array and its axis counted from the front; for no axis, the flattened array and its only one."""
    x = reshape(x, -1) if axis is None else _core.asarray(x)
    return x, _core.normalize_axis(operation, axis or 0, x.ndim)


def expand_dims(x: ArrayLike, /, axis: int | Sequence[int] = 0) -> NDArray:
    """A view with new axes of extent 1 at the given positions of the result."""
    x = _core.as_array_or_lazy(x)
    ndim = x.ndim + (len(axis) if isinstance(axis, Sequence) else 1)
    new = _core.normalize_axes("expand_dims", axis, ndim)
    return x[(*(None if position in new else slice(None) for position in range(ndim)), ...)]


def squeeze(x: ArrayLike, /, axis: Axes = None) -> NDArray:
    """A view without the given axes, which must have extent 1; by default, without all such axes."""
    x = _core.as_array_or_lazy(x)
    axes = _core.normalize_axes("squeeze", axis, x.ndim)
    if axis is not None and any(x.shape[one] != 1 for one in axes):
        raise ValueError(f"squeeze: axis {axis} of shape {x.shape} does not have extent 1")
    return x[(*(0 if extent == 1 and one in axes else slice(None) for one, extent in enumerate(x.shape)), ...)]


def flip(x: ArrayLike, /, axis: Axes = None) -> NDArray:
    """A view with the given axes, or all of them, reversed."""
    x = _core.as_array_or_lazy(x)
    axes = _core.normalize_axes("flip", axis, x.ndim)
    return x[(*(slice(None, None, -1 if one in axes else 1) for one in range(x.ndim)), ...)]


def permute_dims(x: ArrayLike, /, axes: Sequence[int]) -> NDArray:
    """A view whose axis i is axis `axes[i]` of `x`."""
    return _core.permute(_core.as_array_or_lazy(x), axes)


def transpose(x: ArrayLike, /, axes: Sequence[int] | None = None) -> NDArray:
    """`permute_dims`, which by default reverses the axes."""
    x = _core.as_array_or_lazy(x)
    return _core.permute(x, range(x.ndim - 1, -1, -1) if axes is None else axes)


def matrix_transpose(x: ArrayLike, /) -> NDArray:
    """A view with the last two axes swapped."""
    x = _core.as_array_or_lazy(x)
    if x.ndim < 2:
        raise ValueError(f"matrix_transpose: needs a matrix or a stack of them, not shape {x.shape}")
    return _core.permute(x, (*range(x.ndim - 2), -1, -2))


def moveaxis(x: ArrayLike, /, source: int | Sequence[int], destination: int | Sequence[int]) -> NDArray:
    """A view with some axes moved, and the others in their old order."""
    x = _core.as_array_or_lazy(x)
    moved = _core.normalize_axes("moveaxis", source, x.ndim)
    places = _core.normalize_axes("moveaxis", destination, x.ndim)
    if len(moved) != len(places):
        raise ValueError(f"moveaxis: source {source} and destination {destination} differ in length")
    order = [axis for axis in range(x.ndim) if axis not in moved]
    for place, axis in sorted(zip(places, moved, strict=True)):
        order.insert(place, axis)
    return _core.permute(x, order)


def unstack(x: ArrayLike, /, *, axis: int = 0) -> tuple[NDArray, ...]:
    """Views of each position along an axis."""
    x = _core.as_array_or_lazy(x)
    axis = _core.normalize_axis("unstack", axis, x.ndim)
    return tuple(x[(*along(axis, position), ...)] for position in range(x.shape[axis]))


def diagonal(x: ArrayLike, /, *, offset: int = 0) -> NDArray:
    """A view of a diagonal of each matrix, which is above the main one if `offset` is positive."""
    x, offset = _core.asarray(x), operator.index(offset)
    if x.ndim < 2:
        raise ValueError(f"diagonal: needs a matrix or a stack of them, not shape {x.shape}")
    corner = x[..., max(-offset, 0) :, max(offset, 0) :]
    return _core.strided(corner, (*x.shape[:-2], min(corner.shape[-2:])), (*x.strides[:-2], sum(x.strides[-2:])))


def reinterpret(x: _core.Array, dtype: DTypeLike) -> NDArray:
    """A view of the same bytes as another dtype. If the item size differs, the last axis must be contiguous."""
    dtype = _core.dtype(dtype)
    if dtype.itemsize == x.itemsize:
        return _core.strided(x, x.shape, x.strides, 0, dtype)
    contiguous = x.ndim > 0 and (x.strides[-1] == x.itemsize or x.shape[-1] == 1 or x.size == 0)
    if not contiguous or x.shape[-1] * x.itemsize % dtype.itemsize:
        raise ValueError(f"view: {x.dtype} of shape {x.shape} and strides {x.strides} cannot be seen as {dtype}")
    shape = (*x.shape[:-1], x.shape[-1] * x.itemsize // dtype.itemsize)
    return _core.strided(x, shape, (*x.strides[:-1], dtype.itemsize), 0, dtype)


def is_same_view(a: NDArray, b: NDArray) -> bool:
    """Whether both have each element at the same address."""
    return (a.shape, a.strides, a.itemsize, _core.address(a)) == (b.shape, b.strides, b.itemsize, _core.address(b))
