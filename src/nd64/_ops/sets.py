"""Set functions. Unique values come out sorted; each NaN is distinct, and the two zeros are not."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from nd64 import _core
from nd64._base.dtypes import bool_, int64, is_inexact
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


def _starts_of_runs(ordered: NDArray) -> NDArray:
    is_start = _core.empty("unique", ordered.shape, bool_)
    is_start[:1] = True
    not_equal(ordered[1:], ordered[:-1], out=is_start[1:])
    return is_start


def unique_values(x: ArrayLike, /) -> NDArray:
    """The distinct values."""
    ordered = sort(reshape(x, -1))
    return ordered[_starts_of_runs(ordered)]


def unique_counts(x: ArrayLike, /) -> UniqueCounts:
    """The distinct values, and how often each occurs."""
    ordered = sort(reshape(x, -1))
    (starts,) = nonzero(_starts_of_runs(ordered))
    return UniqueCounts(ordered[starts], diff(starts, append=ordered.size))


def unique_all(x: ArrayLike, /) -> UniqueAll:
    """The distinct values, where each first occurs, the positions among them that rebuild `x`, and their counts."""
    x = _core.asarray(x)
    flat = reshape(x, -1)
    order = argsort(flat)
    is_start = _starts_of_runs(flat[order])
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


def isin(x1: ArrayLike, x2: ArrayLike, /, *, invert: bool = False, out: Out = None) -> NDArray:
    """Whether each element of `x1` equals some element of `x2`, or, with `invert`, none."""
    if isinstance(x1, float | complex) or isinstance(x2, float | complex):
        typed = [x if isinstance(x, float | complex) else _core.asarray(x) for x in (x1, x2)]
        dtype = _core.result_dtype("isin", *(x.dtype if hasattr(x, "dtype") else x for x in typed))
        x1, x2 = (_core.as_values(x, dtype) for x in typed)
    x, members = _core.asarray(x1), reshape(x2, -1)
    if not is_inexact(x.dtype) and not is_inexact(members.dtype) and x.dtype != members.dtype:
        narrowed = members.astype(x.dtype)  # promotion to float64 would merge large integers
        members = narrowed[narrowed == members]
    members = sort(members)
    result = _core.Result("isin", out, x.shape, bool_, (x,))
    if members.size == 0:
        _core.assign(result.array, invert)
    x, found = as_stored(x, result.array)
    for block in blocks(x.shape) if members.size else ():
        nearest = members[minimum(searchsorted(members, x[block]), members.size - 1)]
        (not_equal if invert else equal)(x[block], nearest, out=found[(*block, ...)])
    return result.done()
