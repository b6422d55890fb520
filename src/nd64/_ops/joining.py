"""Manipulation functions that build a new array from copies."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING

from nd64 import _core
from nd64._base.dtypes import int64, require_cast
from nd64._ops.blocks import blocks
from nd64._ops.indexing import take
from nd64._ops.searching import searchsorted
from nd64._ops.statistics import cumulative_sum
from nd64._ops.views import along, broadcast_shapes, expand_dims, reshape

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Axes, DType, DTypeLike, Out, Shape

__all__ = ["concat", "repeat", "roll", "stack", "tile"]


def _parts(operation: str, arrays: Sequence[ArrayLike]) -> list[NDArray]:
    parts = [_core.readable(x) for x in arrays]
    if not parts:
        raise ValueError(f"{operation}: needs at least one array")
    return parts


def _joined_dtype(parts: list[NDArray], out: Out, dtype: DTypeLike | None, casting: str) -> DType:
    dtypes = {x.dtype for x in parts}
    common = parts[0].dtype if len(dtypes) == 1 else _core.result_dtype("concat", *parts)
    if dtype is None and casting == "same_kind":
        return common
    if dtype is not None and out is not None:
        raise TypeError("concat: give out or dtype, not both")
    wanted = _core.dtype(dtype) if dtype is not None else common if out is None else out.dtype
    for own in dtypes:
        require_cast("concat", own, wanted, casting)
    return wanted


def concat(
    arrays: Sequence[ArrayLike],
    /,
    axis: int | None = 0,
    out: Out = None,
    *,
    dtype: DTypeLike | None = None,
    casting: str = "same_kind",
) -> NDArray:
    """Join arrays along an axis, or flattened if `axis` is None."""
    parts = _parts("concat", arrays)
    dtype = _joined_dtype(parts, out, dtype, casting)
    if axis is None:
        axis, lengths = 0, [x.size for x in parts]
        shape = [sum(lengths)]
    else:
        axis = _core.normalize_axis("concat", axis, parts[0].ndim)
        if len({(x.ndim, x.shape[:axis], x.shape[axis + 1 :]) for x in parts}) > 1:
            raise ValueError(f"concat: shapes {[x.shape for x in parts]} differ on an axis other than {axis}")
        lengths, shape = [x.shape[axis] for x in parts], list(parts[0].shape)
        shape[axis] = sum(lengths)
    result = _core.Result("concat", out, shape, dtype, parts)
    for x, length, end in zip(parts, lengths, itertools.accumulate(lengths), strict=True):
        _core.assign(reshape(result.array[along(axis, slice(end - length, end))], x.shape, copy=False), x)
    return result.done()


def stack(
    arrays: Sequence[ArrayLike],
    /,
    axis: int = 0,
    out: Out = None,
    *,
    dtype: DTypeLike | None = None,
    casting: str = "same_kind",
) -> NDArray:
    """Join arrays of one shape along a new axis."""
    parts = _parts("stack", arrays)
    if len({x.shape for x in parts}) > 1:
        raise ValueError(f"stack: shapes {[x.shape for x in parts]} are not all the same")
    axis = _core.normalize_axis("stack", axis, parts[0].ndim + 1)
    return concat([expand_dims(x, axis) for x in parts], axis, out, dtype=dtype, casting=casting)


def _fill_with_repeats(target: NDArray, x: NDArray, extents: Sequence[int], repeated: Sequence[bool]) -> None:
    """Split `target` into `extents`, and broadcast `x` along those that are `repeated`."""
    if target.size:  # axes of extent 1 are left out, to stay within the limit on rank
        axes = [(extent, repeats) for extent, repeats in zip(extents, repeated, strict=True) if extent != 1]
        source = reshape(x, [1 if repeats else extent for extent, repeats in axes])
        _core.assign(reshape(target, [extent for extent, _ in axes], copy=False), source)


def tile(x: ArrayLike, /, reps: Shape, *, out: Out = None) -> NDArray:
    """Repeat the whole array along each axis."""
    x, counts = _core.asarray(x), _core.parse_shape("tile", reps)
    if any(count < 0 for count in counts):
        raise ValueError(f"tile: repetitions {counts} must not be negative")
    pairs = list(itertools.zip_longest(counts[::-1], x.shape[::-1], fillvalue=1))[::-1]
    result = _core.Result("tile", out, [count * extent for count, extent in pairs], x.dtype, (x,))
    _fill_with_repeats(result.array, x, [extent for pair in pairs for extent in pair], [True, False] * len(pairs))
    return result.done()


def _sources_of(part: slice, ends: NDArray) -> NDArray:
    """For each position of the result, how many runs of repeats have ended by then."""
    first, last = searchsorted(ends, [part.start, part.stop - 1], side="right").tolist()
    endings = _core.empty("repeat", part.stop - part.start, int64, True)
    endings[0] = first
    _core.tally("repeat", endings, ends[first:last] - part.start, None, None)
    return cumulative_sum(endings, out=endings)


def repeat(x: ArrayLike, /, repeats: int | ArrayLike, axis: int | None = None, *, out: Out = None) -> NDArray:
    """Repeat each element along an axis, or of the flattened array, a number of times that may differ for each."""
    x, counts = _core.asarray(x), _core.asarray(repeats)
    if counts.size and counts.dtype.kind not in "biu":
        raise TypeError(f"repeat: repeats must be integers, not {counts.dtype}")
    if counts.size and (int(counts.min()) < 0 or float(counts.sum(dtype=float)) >= 2**63):
        raise ValueError("repeat: repeats must not be negative, and their sum must fit in int64")
    last = x.ndim - 1 if axis is None else _core.normalize_axis("repeat", axis, x.ndim)
    before, length, after = ((), x.size, ()) if axis is None else (x.shape[:last], x.shape[last], x.shape[last + 1 :])
    if counts.shape not in ((), (1,), (length,)):
        raise ValueError(f"repeat: repeats of shape {counts.shape} do not match {length} elements")

    total = length * int(counts) if counts.size == 1 else int(counts.sum())
    result = _core.Result("repeat", out, (*before, total, *after), x.dtype, (x, counts))
    if counts.size == 1:
        extents = (*x.shape[: last + 1], int(counts), *after)
        _fill_with_repeats(result.array, x, extents, [position == last + 1 for position in range(len(extents))])
    elif result.array.size:
        x, ends = reshape(x, (*before, length, *after)), cumulative_sum(counts, dtype=int64)
        for (part,) in blocks([total]):
            take(x, _sources_of(part, ends), axis=len(before), out=result.array[along(len(before), part)])
    return result.done()


def roll(x: ArrayLike, /, shift: int | Sequence[int], axis: Axes = None, *, out: Out = None) -> NDArray:
    """Shift elements along axes, or through the flattened array, bringing those that fall off back to the start."""
    x = _core.asarray(x)
    result = _core.Result("roll", out, x.shape, x.dtype, (x,), contiguous=axis is None)
    source, target = (reshape(x, -1), reshape(result.array, -1)) if axis is None else (x, result.array)
    shifts, axes = _core.parse_shape("roll", shift), _core.parse_shape("roll", 0 if axis is None else axis)
    (count,) = broadcast_shapes(len(shifts), len(axes))
    totals = [0] * source.ndim
    for i in range(count):
        totals[_core.normalize_axis("roll", axes[i % len(axes)], source.ndim)] += operator.index(
            shifts[i % len(shifts)]
        )

    moves = []
    for total, extent in zip(totals, source.shape, strict=True):
        step = total % max(extent, 1)
        whole = [(slice(None), slice(None))]
        moves.append([(slice(step, None), slice(-step)), (slice(step), slice(-step, None))] if step else whole)
    for corner in itertools.product(*moves):
        target[tuple(to for to, _ in corner)] = source[tuple(start for _, start in corner)]
    return result.done()
