"""Searching functions. Positions are always int64."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from nd64 import _core
from nd64._base.dtypes import bool_, iinfo, int64, is_inexact, uint64
from nd64._ops.blocks import blocks
from nd64._ops.elementwise import floor_divide, where
from nd64._ops.file_order import as_stored, walkable

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Axes, Out

__all__ = ["argmax", "argmin", "count_nonzero", "nonzero", "searchsorted"]


def argmax(x: ArrayLike, /, axis: int | None = None, out: Out = None, *, keepdims: bool = False) -> NDArray:
    """The position of the first largest value, or of the first NaN, along an axis or in the flattened array."""
    return _core.reduce("argmax", x, axis, keepdims, None, out)


def argmin(x: ArrayLike, /, axis: int | None = None, out: Out = None, *, keepdims: bool = False) -> NDArray:
    """The position of the first smallest value, or of the first NaN, along an axis or in the flattened array."""
    return _core.reduce("argmin", x, axis, keepdims, None, out)


def count_nonzero(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False, out: Out = None) -> NDArray:
    """The number of elements that are not zero."""
    return _core.reduce("count_nonzero", x, axis, keepdims, None, out)


def nonzero(x: ArrayLike, /) -> tuple[NDArray, ...]:
    """The positions of the non-zero elements, in C order, as one array for each axis."""
    x = _core.asarray(x)
    if x.ndim == 0:
        raise ValueError("nonzero: a 0-d array has no positions")
    return unravel(_core.compress("nonzero", walkable(x)), x.shape)


def unravel(flat: NDArray, shape: tuple[int, ...]) -> tuple[NDArray, ...]:
    """Turn flat positions into one array for each axis, the first of which is `flat` itself, overwritten."""
    inner = []
    for extent in shape[:0:-1]:
        inner.append(flat % extent)
        floor_divide(flat, extent, out=flat)
    return (flat, *inner[::-1])


def _search(found: NDArray, haystack: NDArray, values: NDArray, right: bool) -> None:
    dtype = _core.result_dtype("searchsorted", haystack, values)
    if not is_inexact(dtype) or is_inexact(haystack.dtype) or is_inexact(values.dtype):
        _core.search_sorted(found, haystack, values, dtype, right)
        return
    # uint64 and a signed type promote to float64, which would merge neighbours.
    if haystack.dtype == uint64:
        _core.search_sorted(found, haystack, values, uint64, right)
        where(values < 0, 0, found, out=found)
    else:
        _core.search_sorted(found, haystack, values, int64, right)
        where(values > iinfo(int64).max, haystack.size, found, out=found)


def _search_in_order(found: NDArray, haystack: NDArray, values: NDArray, right: bool) -> None:
    """Ascending values make one pass over a long file."""
    values, found = as_stored(values, found)
    for block in blocks(values.shape):
        part = values[block].ravel()
        order, positions = part.argsort(), _core.empty("searchsorted", part.size, int64)
        _search(positions, haystack, part[order], right)
        positions[order] = positions
        found[block] = positions.reshape(values[block].shape)


def searchsorted(
    x1: ArrayLike,
    /,
    v: ArrayLike,
    side: Literal["left", "right"] = "left",
    sorter: ArrayLike | None = None,
    *,
    out: Out = None,
) -> NDArray:
    """Where each of `v` would go in the ascending vector `x1`: before equal values, or after them if "right".

    `sorter` gives the positions that sort `x1`, if it is not sorted.
    """
    haystack, values = _core.asarray(x1), _core.asarray(v)
    if haystack.ndim != 1:
        raise ValueError(f"searchsorted: the sorted array must be a vector, not of shape {haystack.shape}")
    if side not in ("left", "right"):
        raise ValueError(f"searchsorted: side is 'left' or 'right', not {side!r}")
    if sorter is not None:
        order = _core.asarray(sorter)
        if order.shape != haystack.shape or order.dtype == bool_:
            raise ValueError(
                f"searchsorted: a sorter of {order.dtype} and shape {order.shape} cannot sort shape {haystack.shape}"
            )
        haystack = haystack[order]
    result = _core.Result("searchsorted", out, values.shape, int64, (haystack, values), exact=True)
    search = _search_in_order if _core.is_long_file(haystack) and values.size > 1 else _search
    search(result.array, haystack, values, side == "right")
    return result.done()
