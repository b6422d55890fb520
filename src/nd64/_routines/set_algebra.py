"""NumPy's `unique`, and the functions of two sets. Their results are sorted."""

from __future__ import annotations

import itertools
import math
from typing import TYPE_CHECKING, Any

from nd64 import _core
from nd64._base.dtypes import bool_, result_type
from nd64._ops.creation import empty_like, ones
from nd64._ops.elementwise import isnan, minimum, not_equal
from nd64._ops.indexing import take
from nd64._ops.joining import concat
from nd64._ops.ranges import arange
from nd64._ops.searching import nonzero, searchsorted
from nd64._ops.sets import isin, unique_all, unique_counts, unique_values
from nd64._ops.sorting import sort
from nd64._ops.statistics import cumulative_sum
from nd64._ops.utility import diff
from nd64._ops.views import moveaxis, ravel, reshape
from nd64._routines.fusing import deferred
from nd64._routines.ordering import lexsort

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike

__all__ = ["intersect1d", "setdiff1d", "setxor1d", "union1d", "unique"]


def _unique_vector(x: NDArray, positions: bool, counts: bool, equal_nan: bool) -> list[Any]:
    """The fields of `unique_all`, with None for those that are not asked for."""
    found: list[Any] = list(unique_all(x)) if positions else [None] * 4
    if not positions:
        found[0], found[3] = unique_counts(x) if counts else (unique_values(x), None)
    values, first, inverse, totals = found
    if not (equal_nan and values.size and isnan(values[-1])):
        return found
    end = int(isnan(values).argmax()) + 1  # NaN sorts last
    if totals is not None:
        totals[end - 1] = totals[end - 1 :].sum()
    return [
        values[:end],
        first[:end] if positions else None,
        minimum(inverse, end - 1) if positions else None,
        totals[:end] if counts else None,
    ]


def _unique_slices(x: NDArray, axis: int) -> list[Any]:
    slices = moveaxis(x, axis, 0)
    rows = reshape(slices, (len(slices), math.prod(slices.shape[1:])))
    order = lexsort(rows.T[::-1]) if rows.size else arange(len(rows))
    ordered, is_start = rows[order], ones(len(rows), bool_)
    not_equal(*deferred(ordered[1:], ordered[:-1])).any(1, is_start[1:])
    (starts,), inverse = nonzero(is_start), empty_like(order)
    inverse[order] = cumulative_sum(is_start) - 1
    return [take(x, order[starts], axis), order[starts], inverse, diff(starts, append=len(rows))]


def unique(
    ar: ArrayLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """The distinct values, or slices along an axis; on request, in a tuple with the other fields of `unique_all`."""
    x = _core.asarray(ar)
    if axis is None or _core.normalize_axis("unique", axis, x.ndim) + x.ndim == 1:
        values, *others = _unique_vector(x, return_index or return_inverse, return_counts, equal_nan)
    else:
        values, *others = _unique_slices(x, axis)
    asked = tuple(itertools.compress(others, (return_index, return_inverse, return_counts)))
    return (values, *asked) if asked else values


def union1d(ar1: ArrayLike, ar2: ArrayLike) -> NDArray:
    """The values that are in either."""
    values: NDArray = unique(concat([ar1, ar2], None))
    return values


def intersect1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False, return_indices: bool = False) -> Any:
    """The values that are in both; with `return_indices`, also where each first occurs in either."""
    if not return_indices:
        both = sort(concat([x if assume_unique else unique_values(x) for x in (ar1, ar2)], None))
        return both[1:][both[1:] == both[:-1]]
    first, second = unique_all(ar1), unique_all(ar2)
    shared = isin(first.values, second.values)
    values = first.values[shared].astype(result_type(first.values, second.values), copy=False)
    return values, first.indices[shared], second.indices[searchsorted(second.values, values)]


def setdiff1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> NDArray:
    """The values of `ar1` that are not in `ar2`. With `assume_unique` they stay in their order."""
    values: NDArray = ravel(ar1) if assume_unique else unique(ar1)
    return values[isin(values, ar2, invert=True)]


def setxor1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> NDArray:
    """The values that are in just one of the two."""
    values, counts = unique_counts(concat([x if assume_unique else unique(x) for x in (ar1, ar2)], None))
    return values[counts == 1]
