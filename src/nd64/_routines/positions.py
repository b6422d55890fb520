"""NumPy's helpers that make and convert indices."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal

from nd64 import _core
from nd64._base.dtypes import bool_, int8, int64, is_inexact
from nd64._base.order import order_for
from nd64._ops.creation import meshgrid, ones, tril, triu
from nd64._ops.file_order import walkable
from nd64._ops.indexing import brought_in_range
from nd64._ops.joining import stack
from nd64._ops.ranges import arange
from nd64._ops.searching import nonzero, unravel
from nd64._ops.views import broadcast_to
from nd64._routines.fusing import deferred
from nd64._routines.shapes import atleast_1d, shape

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, DTypeLike, Shape

__all__ = [
    "argwhere", "diag_indices", "diag_indices_from", "flatnonzero", "fromfunction", "indices", "ix_", "mask_indices",
    "ravel_multi_index", "tril_indices", "tril_indices_from", "triu_indices", "triu_indices_from", "unravel_index",
]  # fmt: skip


def argwhere(a: ArrayLike) -> NDArray:
    """The positions of the non-zero elements, one to a row."""
    x = _core.asarray(a)
    return stack(nonzero(x)).T if x.ndim else _core.empty("argwhere", (int(bool(x)), 0), int64)


def flatnonzero(a: ArrayLike) -> NDArray:
    """The positions of the non-zero elements in the flattened array."""
    return _core.compress("flatnonzero", walkable(atleast_1d(_core.asarray(a))))


def ix_(*args: ArrayLike) -> tuple[NDArray, ...]:
    """Vectors of positions or bools, shaped so that together they index every combination."""
    vectors = [_core.asarray(x) for x in args]
    if any(x.ndim != 1 for x in vectors):
        raise ValueError(f"ix_: needs vectors, not shapes {[x.shape for x in vectors]}")
    positions = (nonzero(x)[0] if x.dtype == bool_ or x.size == 0 else x for x in vectors)
    return meshgrid(*positions, indexing="ij", sparse=True, copy=False)


def indices(dimensions: Shape, dtype: DTypeLike = int, sparse: bool = False) -> Any:
    """The position of every element along each axis, stacked; or if `sparse`, a tuple of thin arrays."""
    shape = _core.parse_shape("indices", dimensions)
    lines = meshgrid(*(arange(extent, dtype=dtype) for extent in shape), indexing="ij", sparse=sparse, copy=False)
    return lines if sparse else stack(lines) if lines else _core.empty("indices", 0, dtype)


def fromfunction(function: Callable[..., Any], shape: Shape, *, dtype: DTypeLike = float, **kwargs: Any) -> Any:
    """`function` of the arrays of positions along each axis."""
    return function(*indices(shape, dtype), **kwargs)


def diag_indices(n: int, ndim: int = 2) -> tuple[NDArray, ...]:
    """The index of the main diagonal."""
    return (arange(n),) * ndim


def diag_indices_from(arr: ArrayLike) -> tuple[NDArray, ...]:
    """`diag_indices` for an array whose axes have one length."""
    extents = shape(arr)
    if len(extents) < 2 or len(set(extents)) > 1:
        raise ValueError(f"diag_indices_from: needs two axes or more of one length, not shape {extents}")
    return diag_indices(extents[0], len(extents))


def mask_indices(n: int, mask_func: Callable[..., ArrayLike], k: int = 0) -> tuple[NDArray, ...]:
    """The index of what `mask_func(matrix, k)` leaves of a square matrix."""
    return nonzero(mask_func(ones((n, n), int8), k))


def _triangle_indices(triangle: Callable[..., NDArray], n: int, k: int, m: int | None) -> tuple[NDArray, ...]:
    """Picking from the two grids spares the divisions by which `nonzero` finds rows and columns."""
    mask = triangle(broadcast_to(True, (n, n if m is None else m)), k)
    return tuple(broadcast_to(line, mask.shape)[mask] for line in indices(mask.shape, int64, sparse=True))


def tril_indices(n: int, k: int = 0, m: int | None = None) -> tuple[NDArray, ...]:
    """The index of diagonal `k` and all below it, in an n by m matrix."""
    return _triangle_indices(tril, n, k, m)


def triu_indices(n: int, k: int = 0, m: int | None = None) -> tuple[NDArray, ...]:
    """The index of diagonal `k` and all above it, in an n by m matrix."""
    return _triangle_indices(triu, n, k, m)


def tril_indices_from(arr: ArrayLike, k: int = 0) -> tuple[NDArray, ...]:
    """`tril_indices` for a matrix."""
    rows, cols = shape(arr)
    return tril_indices(rows, k, cols)


def triu_indices_from(arr: ArrayLike, k: int = 0) -> tuple[NDArray, ...]:
    """`triu_indices` for a matrix."""
    rows, cols = shape(arr)
    return triu_indices(rows, k, cols)


def _within(operation: str, index: ArrayLike, extent: int, mode: str = "raise") -> NDArray:
    positions = _core.asarray(index)
    if positions.size and is_inexact(positions.dtype):
        raise TypeError(f"{operation}: needs integers, not {positions.dtype}")
    positions = brought_in_range(operation, positions, extent, mode)
    if positions.size and not 0 <= int(positions.min()) <= int(positions.max()) < extent:
        raise ValueError(f"{operation}: a position is out of bounds for size {extent}")
    return positions


def unravel_index(indices: ArrayLike, shape: Shape, order: Literal["C", "F"] = "C") -> tuple[NDArray, ...]:
    """Positions in a flattened array, as one array for each axis."""
    extents, step = _core.parse_shape("unravel_index", shape), -1 if order_for(order) == "F" else 1
    flat = _within("unravel_index", indices, math.prod(extents)).astype(int64)
    return unravel(flat, extents[::step])[::step][: len(extents)]


def ravel_multi_index(
    multi_index: Sequence[ArrayLike], dims: Shape, mode: str | Sequence[str] = "raise", order: Literal["C", "F"] = "C"
) -> NDArray:
    """The inverse of `unravel_index`. Along each axis, `mode` may "wrap" or "clip" what is out of range."""
    extents, step = _core.parse_shape("ravel_multi_index", dims), -1 if order_for(order) == "F" else 1
    if len(multi_index) != len(extents) or math.prod(extents) >= 2**63:
        raise ValueError(
            f"ravel_multi_index: {len(multi_index)} indices do not give int64 positions in shape {extents}"
        )
    modes = [mode] * len(extents) if isinstance(mode, str) else mode
    positions = deferred(*(_within("ravel_multi_index", *one) for one in zip(multi_index, extents, modes, strict=True)))
    flat = _core.asarray(0)
    for position, extent in zip(positions[::step], extents[::step], strict=True):
        flat = flat * extent + position.astype(int64)
    return _core.asarray(flat)
