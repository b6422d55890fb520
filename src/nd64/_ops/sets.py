"""Set functions. Unique values come out sorted; each NaN is distinct, and the two zeros are not."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from nd64 import _core
from nd64._base import namespace
from nd64._base.dtypes import bool_, int64, is_inexact, uint64
from nd64._ops.blocks import blocks
from nd64._ops.elementwise import equal, minimum, not_equal
from nd64._ops.file_order import as_stored
from nd64._ops.searching import nonzero, searchsorted
from nd64._ops.sorting import argsort, sort
from nd64._ops.statistics import cumulative_sum
from nd64._ops.utility import diff
from nd64._ops.views import reshape

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Out

__all__ = ["isin", "unique_all", "unique_counts", "unique_inverse", "unique_values"]

_LARGEST_TABLE = 16 << 20  # flags; so many stay resident under any memory limit
_MOST_COMPARED_BYTES = 192  # of members; up to here, comparing with each beats looking up
_FEWEST_FUSED = 1 << 16  # elements, which repay building an expression


class UniqueAll(NamedTuple):
    """The result of `unique_all`."""

    values: NDArray
    indices: NDArray
    inverse_indices: NDArray
    counts: NDArray


class UniqueCounts(NamedTuple):
    """The result of `unique_counts`."""

    values: NDArray
    counts: NDArray


class UniqueInverse(NamedTuple):
    """The result of `unique_inverse`."""

    values: NDArray
    inverse_indices: NDArray


def starts_of_runs(ordered: NDArray) -> NDArray:
    is_start = _core.empty("unique", ordered.shape, bool_)
    is_start[:1] = True
    not_equal(ordered[1:], ordered[:-1], out=is_start[1:])
    return is_start


def unique_values(x: ArrayLike, /) -> NDArray:
    """The distinct values."""
    ordered = sort(reshape(x, -1))
    return ordered[starts_of_runs(ordered)]


def unique_counts(x: ArrayLike, /) -> UniqueCounts:
    """The distinct values, and how often each occurs."""
    ordered = sort(reshape(x, -1))
    (starts,) = nonzero(starts_of_runs(ordered))
    return UniqueCounts(ordered[starts], diff(starts, append=ordered.size))


def unique_all(x: ArrayLike, /) -> UniqueAll:
    """The distinct values, where each first occurs, the positions among them that rebuild `x`, and their counts."""
    x = _core.asarray(x)
    flat = reshape(x, -1)
    order = argsort(flat)
    is_start = starts_of_runs(flat[order])
    (starts,) = nonzero(is_start)
    is_start[:1] = False
    inverse = _core.empty("unique", flat.shape, int64)
    inverse[order] = cumulative_sum(is_start)
    first = order[starts]
    return UniqueAll(flat[first], first, reshape(inverse, x.shape), diff(starts, append=x.size))


def unique_inverse(x: ArrayLike, /) -> UniqueInverse:
    """The distinct values, and the positions among them that rebuild `x`."""
    values, _, inverse, _ = unique_all(x)
    return UniqueInverse(values, inverse)


def _test_by_search(members: NDArray) -> Callable[[NDArray], NDArray]:
    ordered = sort(members)
    return lambda x: equal(x, ordered[minimum(searchsorted(ordered, x), ordered.size - 1)])


def _test_by_table(members: NDArray, lowest: int, highest: int) -> Callable[[NDArray], NDArray]:
    """The table's last flag stands for every value outside it, which the unsigned difference puts beyond the rest."""

    def offsets(x: NDArray) -> NDArray:
        return minimum((x - lowest).view(f"u{x.itemsize}").astype(uint64, copy=False), highest - lowest + 1)

    table = _core.empty("isin", highest - lowest + 2, bool_, True)
    for block in blocks(members.shape):
        table[offsets(members[block])] = True
    return lambda x: table[offsets(x)]


def _membership_test(x: NDArray, members: NDArray) -> Callable[[NDArray], NDArray]:
    if x.dtype.kind in "iu" and members.dtype == x.dtype:
        lowest, highest = int(members.min()), int(members.max())
        if highest - lowest < min(_LARGEST_TABLE, x.nbytes + members.nbytes):
            return _test_by_table(members, lowest, highest)
    return _test_by_search(members)


def isin(
    x1: ArrayLike,
    x2: ArrayLike,
    /,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: str | None = None,
    out: Out = None,
) -> NDArray:
    """Whether each element of `x1` equals some element of `x2`, or, with `invert`, none. The hints are not needed."""
    if isinstance(x1, float | complex) or isinstance(x2, float | complex):
        typed = [x if isinstance(x, float | complex) else _core.asarray(x) for x in (x1, x2)]
        dtype = _core.result_dtype("isin", *(x.dtype if hasattr(x, "dtype") else x for x in typed))
        x1, x2 = (_core.as_values(x, dtype) for x in typed)
    x, members = _core.asarray(x1), reshape(x2, -1)
    if not is_inexact(x.dtype) and not is_inexact(members.dtype) and x.dtype != members.dtype:
        narrowed = members.astype(x.dtype)  # promotion to float64 would merge large integers
        members = narrowed[narrowed == members]
    result = _core.Result("isin", out, x.shape, bool_, (x, members))
    if members.size == 0:
        _core.assign(result.array, invert)
        return result.done()
    if members.size * x.itemsize <= _MOST_COMPARED_BYTES and x.size >= _FEWEST_FUSED:
        z = namespace.lazy(x)
        found = functools.reduce(operator.or_, (z == member for member in members))
        _core.assign(result.array, ~found if invert else found)
        return result.done()
    is_member = _membership_test(x, members)
    x, found = as_stored(x, result.array)
    for block in blocks(x.shape):
        not_equal(is_member(x[(*block, ...)]), bool(invert), out=found[(*block, ...)])
    return result.done()
