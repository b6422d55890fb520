"""NumPy's ways to join arrays, and to add and remove parts of one."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from nd64 import _core
from nd64._base.dtypes import bool_, int64, is_inexact
from nd64._ops.conversion import array
from nd64._ops.creation import ones
from nd64._ops.indexing import take
from nd64._ops.joining import concat
from nd64._ops.ranges import arange
from nd64._ops.searching import nonzero
from nd64._ops.sorting import argsort
from nd64._ops.views import along, array_and_axis, broadcast_to, moveaxis, ravel, reshape
from nd64._routines.shapes import atleast_1d, atleast_2d, atleast_3d

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, DTypeLike, Shape

__all__ = ["block", "column_stack", "delete", "dstack", "hstack", "insert", "resize", "vstack"]


def vstack(tup: Sequence[ArrayLike], *, dtype: DTypeLike | None = None, casting: str = "same_kind") -> NDArray:
    """Join the rows of matrices and vectors."""
    return concat([atleast_2d(x) for x in tup], 0, dtype=dtype, casting=casting)


def hstack(tup: Sequence[ArrayLike], *, dtype: DTypeLike | None = None, casting: str = "same_kind") -> NDArray:
    """Join the columns of matrices, or vectors end to end."""
    parts = [atleast_1d(x) for x in tup]
    return concat(parts, int(any(x.ndim > 1 for x in parts)), dtype=dtype, casting=casting)


def dstack(tup: Sequence[ArrayLike]) -> NDArray:
    """Join along the third axis."""
    return concat([atleast_3d(x) for x in tup], 2)


def column_stack(tup: Sequence[ArrayLike]) -> NDArray:
    """Join the columns of matrices, with each vector as a column."""
    return concat([x if x.ndim > 1 else atleast_2d(x).T for x in map(_core.as_array_or_lazy, tup)], 1)


def _leaves(nest: Any, depth: int = 0) -> Iterator[tuple[NDArray, int]]:
    if isinstance(nest, tuple) or (isinstance(nest, list) and not nest):
        raise (TypeError if nest != [] else ValueError)("block: the arrays go in lists, and none of those may be empty")
    if isinstance(nest, list):
        for item in nest:
            yield from _leaves(item, depth + 1)
    else:
        yield _core.readable(nest), depth


def _arranged(nest: Any, leaves: Iterator[NDArray], axis: int) -> tuple[list[int], list[tuple[list[int], NDArray]]]:
    """The shape of the blocks once they are joined from `axis` on, and the corner at which each then lies."""
    if not isinstance(nest, list):
        x = next(leaves)
        return list(x.shape), [([0] * x.ndim, x)]
    parts, length = [_arranged(item, leaves, axis + 1) for item in nest], 0
    if len({(*shape[:axis], *shape[axis + 1 :]) for shape, _ in parts}) > 1:
        raise ValueError(f"block: shapes {[tuple(shape) for shape, _ in parts]} differ on an axis other than {axis}")
    for shape, placed in parts:
        for corner, _ in placed:
            corner[axis] += length
        length += shape[axis]
    return [*shape[:axis], length, *shape[axis + 1 :]], [one for _, placed in parts for one in placed]


def block(arrays: Sequence[Any]) -> NDArray:
    """Assemble nested lists of arrays, the innermost along the last axis. Each element is copied once."""
    leaves, depths = zip(*_leaves(arrays), strict=True)
    if len(set(depths)) > 1:
        raise ValueError(f"block: the arrays lie at different depths, {sorted(set(depths))}")
    ndim = max(depths[0], *(x.ndim for x in leaves))
    shape, placed = _arranged(arrays, (x[(None,) * (ndim - x.ndim)] for x in leaves), ndim - depths[0])
    result = _core.empty("block", shape, _core.result_dtype("block", *leaves))
    for corner, x in placed:
        result[tuple(slice(start, start + extent) for start, extent in zip(corner, x.shape, strict=True))] = x
    return result


_SHORTEST_COPIED_RUN = 4096  # elements; for shorter ones, on average, an index is quicker than a loop


def _all_but(positions: ArrayLike | slice, length: int) -> NDArray:
    kept = ones(length, bool_)
    kept[positions] = False
    return kept


def delete(arr: ArrayLike, obj: ArrayLike | slice, axis: int | None = None) -> NDArray:
    """A copy without the positions that `obj` indexes along an axis, or in the flattened array."""
    x, axis = array_and_axis("delete", arr, axis)
    length = x.shape[axis]
    if isinstance(obj, int | np.integer) and -length <= obj < length:
        obj = slice(obj % length, obj % length + 1)
    if isinstance(obj, slice) and (gone := range(length)[obj]).step == 1:
        return concat([x[along(axis, slice(gone.start))], x[along(axis, slice(gone.start + len(gone), None))]], axis)
    kept = _all_but(obj, length)
    return x[kept] if x.ndim == 1 else take(x, nonzero(kept)[0], axis)


def insert(arr: ArrayLike, obj: ArrayLike | slice, values: ArrayLike, axis: int | None = None) -> NDArray:
    """A copy with `values` before the positions `obj` along an axis, or in the flattened array."""
    x, axis = array_and_axis("insert", arr, axis)
    length = x.shape[axis]
    places = arange(*obj.indices(length)) if isinstance(obj, slice) else _core.asarray(obj)
    places = nonzero(places)[0] if places.dtype == bool_ else places
    if places.ndim > 1 or (places.size and is_inexact(places.dtype)):
        raise ValueError(f"insert: needs an integer or a vector of them, not {places.dtype} of shape {places.shape}")
    places = places.astype(int64)
    if (abs(places) > length).any():
        raise IndexError(f"insert: a position in {places} is out of bounds for axis {axis} with size {length}")
    places += (places < 0) * length
    if places.size == 1:
        added, at = array(values, x.dtype, copy=None, ndmin=x.ndim), int(places)
        added = added if places.ndim else moveaxis(added, 0, axis)
        added = broadcast_to(added, (*x.shape[:axis], added.shape[axis], *x.shape[axis + 1 :]))
        return concat([x[along(axis, slice(at))], added, x[along(axis, slice(at, None))]], axis)
    places[argsort(places)] += arange(places.size)
    result = _core.empty("insert", (*x.shape[:axis], length + places.size, *x.shape[axis + 1 :]), x.dtype)
    result[(*[slice(None)] * axis, places)] = values
    if places.size * _SHORTEST_COPIED_RUN > x.size:
        result[(*[slice(None)] * axis, _all_but(places, result.shape[axis]))] = x
        return result
    for skipped, (before, after) in enumerate(itertools.pairwise([-1, *sorted(places.tolist()), result.shape[axis]])):
        result[along(axis, slice(before + 1, after))] = x[along(axis, slice(before + 1 - skipped, after - skipped))]
    return result


def resize(a: ArrayLike, new_shape: Shape) -> NDArray:
    """A new array, filled with the elements of `a` over and over; with zeros, if it has none."""
    source = ravel(a)
    result = _core.empty("resize", new_shape, source.dtype, source.size == 0)
    if source.size:
        target, whole = ravel(result), result.size - result.size % source.size
        reshape(target[:whole], (whole // source.size, source.size))[...] = source
        target[whole:] = source[: result.size - whole]
    return result
