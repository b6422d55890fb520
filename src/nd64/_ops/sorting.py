"""Sorting functions. NaN counts as the largest value, and every sort is stable, whatever its `kind`."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Literal, NamedTuple

from nd64 import _core
from nd64._base.dtypes import bool_, iinfo, int32, int64, is_inexact
from nd64._ops.blocks import BLOCK_ELEMENTS, blocks
from nd64._ops.elementwise import imag, isnan, real
from nd64._ops.indexing import take_along_axis
from nd64._ops.views import along, array_and_axis, moveaxis

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Out

__all__ = ["argsort", "sort", "top_k"]

_LONGEST_SHORTLIST = 1 << 16  # the most values that `top_k` keeps as it passes; for more, it sorts the line
_SHORTEST_WASTEFUL_STEP = 32  # bytes; from here on, a cache line holds at most two of a line's elements
_COUNTED_AT_ONCE = 4 * BLOCK_ELEMENTS  # bounds the widened copy of signed values
_FEWEST_COUNTED_PER_VALUE = 256  # counting ends with a Python step for each value of the dtype, which must pay off


class TopK(NamedTuple):
    """The result of `top_k`."""

    values: NDArray
    indices: NDArray


def _lines_last(x: NDArray, axis: int) -> NDArray:
    """`x` with `axis` last, and transposed in memory if reading a line would use only a sliver of what is fetched."""
    lines = moveaxis(x, axis, -1)
    step = abs(lines.strides[-1])
    crossed = any(
        0 < abs(stride) < step and extent > 1 for stride, extent in zip(lines.strides, lines.shape, strict=True)
    )
    return _core.copy(lines, None, True) if crossed and step >= _SHORTEST_WASTEFUL_STEP else lines


def _complex_order(lines: NDArray, descending: bool) -> NDArray:
    """Stable sorts from the least significant key to the most. As in NumPy, values with a NaN go last."""
    order = argsort(imag(lines), descending=descending)
    has_nan = isnan(lines)
    for key in (real(lines), has_nan) if has_nan.any() else (real(lines),):
        order = take_along_axis(order, argsort(take_along_axis(key, order), descending=descending))
    return order


def _counting_sort(target: NDArray, line: NDArray, descending: bool) -> None:
    """A long line of small integers needs no keys at all."""
    lowest, highest = (0, 1) if line.dtype == bool_ else (iinfo(line).min, iinfo(line).max)
    counts = _core.empty("sort", highest - lowest + 1, int64, True)
    for block in blocks(line.shape, _COUNTED_AT_ONCE):
        _core.tally("sort", counts, line[block].astype(int32) - lowest if lowest else line[block], None, None)
    target, start = target[::-1] if descending else target, 0
    for value, count in enumerate(counts.tolist(), lowest):
        if count:
            target[start : start + count] = value
            start += count


def sort(
    x: ArrayLike,
    /,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
    out: Out = None,
) -> NDArray:
    """A sorted copy. Along any axis but the last, it needs two temporaries of the same size, which may spill."""
    x, axis = array_and_axis("sort", x, axis)
    if x.dtype.kind == "c":
        return take_along_axis(x, argsort(x, axis=axis, descending=descending), axis=axis, out=out)
    keys = _core.key_dtype(x.dtype)
    direct = axis == x.ndim - 1 and keys == x.dtype
    result = _core.Result("sort", out, x.shape, x.dtype, (x,), exact=direct, contiguous=direct)
    lines, target = _lines_last(x, axis), moveaxis(result.array, axis, -1)
    if direct:
        _core.sort(target, lines, descending)
    elif keys != x.dtype and not is_inexact(x.dtype) and x.shape[axis] >= _FEWEST_COUNTED_PER_VALUE << 8 * x.itemsize:
        for line in blocks(lines.shape[:-1], 1):
            _counting_sort(target[line].reshape(-1, copy=False), lines[line].reshape(-1), descending)
    else:
        ordered = _core.empty("sort", lines.shape, keys)
        _core.sort(ordered, lines, descending)
        del lines  # a spilled copy need not reach the disk
        _core.assign(target, ordered)
    return result.done()


def argsort(
    x: ArrayLike,
    /,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
    out: Out = None,
) -> NDArray:
    """The int64 positions that sort `x` along an axis. Equal values stay in their order, descending too."""
    x, axis = array_and_axis("argsort", x, axis)
    direct = axis == x.ndim - 1
    result = _core.Result("argsort", out, x.shape, int64, (x,), exact=direct, contiguous=direct)
    lines, target = _lines_last(x, axis), moveaxis(result.array, axis, -1)
    if x.dtype.kind == "c":
        order = _complex_order(lines, descending)
    else:
        order = target if direct else _core.empty("argsort", target.shape, int64)
        _core.argsort(order, lines, descending)
    _core.assign(target, order)
    return result.done()


def _select_best(best: TopK, lines: NDArray, descending: bool) -> None:
    """Where lines are too few for the threads, the best of their segments meet in a second round."""
    batch, k = lines.shape[:-1], best.values.shape[-1]
    if (segments := _core.top_k_segments(lines, k)) == 1:
        _core.top_k(best.values[..., None, :], best.indices[..., None, :], lines, descending)
        return
    values, positions = (_core.empty("top_k", (*batch, segments, k), dtype) for dtype in (lines.dtype, int64))
    _core.top_k(values, positions, lines, descending)
    _select_best(best, values.reshape(*batch, -1), descending)
    take_along_axis(positions.reshape(*batch, -1), best.indices, out=best.indices)


def top_k(x: ArrayLike, /, k: int, *, axis: int = -1, mode: Literal["largest", "smallest"] = "largest") -> TopK:
    """The `k` largest or smallest values along an axis, best first, and their int64 positions.

    Of equal values the earlier comes first. Up to k = 65536 this takes one pass and no full-size temporary.
    """
    x, k = _core.as_array_or_lazy(x), operator.index(k)
    axis = _core.normalize_axis("top_k", axis, x.ndim)
    if mode not in ("largest", "smallest"):
        raise ValueError(f"top_k: mode is 'largest' or 'smallest', not {mode!r}")
    if not 0 <= k <= x.shape[axis]:
        raise ValueError(f"top_k: k is {k}, but axis {axis} has {x.shape[axis]} elements")
    if k > _LONGEST_SHORTLIST or x.dtype.kind == "c" or x.ndim == _core.MOST_AXES:
        x = _core.asarray(x)
        indices = argsort(x, axis=axis, descending=mode == "largest")[along(axis, slice(k))].copy()
        return TopK(take_along_axis(x, indices, axis=axis), indices)
    shape = (*x.shape[:axis], k, *x.shape[axis + 1 :])
    best = TopK(_core.empty("top_k", shape, x.dtype), _core.empty("top_k", shape, int64))
    if best.values.size:
        values, indices, lines = (moveaxis(one, axis, -1) for one in (*best, _core.readable(x)))
        _select_best(TopK(values, indices), lines, mode == "largest")
    return best
