"""NumPy's partial sorts, and its sort by several keys."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from nd64 import _core
from nd64._base.dtypes import complex64, complex128, int64
from nd64._ops.indexing import take_along_axis
from nd64._ops.sorting import argsort, sort
from nd64._ops.views import array_and_axis, moveaxis, ravel
from nd64._routines.lending import change_parts, map_parts

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike

__all__ = ["argpartition", "lexsort", "partition", "sort_complex"]


_LONGEST_SELECTED_LINE = 1 << 24  # NumPy takes a line whole, and heeds no Ctrl-C meanwhile
_SHORTEST_SELECTED_LINE = 64  # shorter ones sort faster than it selects


def _partly_sorted(
    operation: str, whole_sort: Callable[..., NDArray], a: ArrayLike, kth: ArrayLike, axis: int | None
) -> NDArray:
    """NumPy's selection, a few lines at a time. Where it does not serve, a sorted line is partitioned everywhere."""
    (x, axis), ranks = array_and_axis(operation, a, axis), ravel(kth)
    length = x.shape[axis]
    if ranks.size and ranks.dtype.kind not in "iu":
        raise TypeError(f"{operation}: kth must be integers, not {ranks.dtype}")
    if x.size and not ((-length <= ranks) & (ranks < length)).all():
        raise ValueError(f"{operation}: kth {ranks} is out of bounds for axis {axis} with size {length}")
    longest = min(_LONGEST_SELECTED_LINE, _core.memory_room() // (32 * _core.threads()))
    if ranks.size != 1 or x.dtype != _core.key_dtype(x.dtype) or not _SHORTEST_SELECTED_LINE <= length <= longest:
        return whole_sort(x, axis)
    if whole_sort is sort:
        result = x.copy("C")
        change_parts(operation, lambda lines: lines.partition(int(ranks)), moveaxis(result, axis, -1), whole=1)
        return result
    result = _core.empty(operation, x.shape, int64)
    select = functools.partial(np.argpartition, kth=int(ranks))
    map_parts(operation, select, moveaxis(x, axis, -1), moveaxis(result, axis, -1), whole=1)
    return result


def partition(a: ArrayLike, kth: ArrayLike, axis: int | None = -1, kind: str = "introselect") -> NDArray:
    """A copy that has at `kth` what a sorted one would, with nothing larger before it and nothing smaller after."""
    return _partly_sorted("partition", sort, a, kth, axis)


def argpartition(a: ArrayLike, kth: ArrayLike, axis: int | None = -1, kind: str = "introselect") -> NDArray:
    """The positions that `partition` a line."""
    return _partly_sorted("argpartition", argsort, a, kth, axis)


def lexsort(keys: Sequence[ArrayLike] | NDArray, axis: int = -1) -> NDArray:
    """The positions that sort by the last key, then by the one before it, and so on."""
    arrays = [_core.asarray(key) for key in keys]
    if len({key.shape for key in arrays}) != 1:
        raise ValueError("lexsort: needs one key or more, all of one shape")
    order = argsort(arrays[0], axis)
    for key in arrays[1:]:
        order = take_along_axis(order, argsort(take_along_axis(key, order, axis), axis), axis)
    return order


def sort_complex(a: ArrayLike) -> NDArray:
    """`sort`, as complex numbers."""
    x = sort(a)
    is_small = x.dtype.kind in "iu" and x.itemsize <= 2
    return x if x.dtype.kind == "c" else x.astype(complex64 if is_small else complex128)
