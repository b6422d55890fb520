"""Counting values into bins. Counts are int64, and weights are added with compensation."""

from __future__ import annotations

import itertools
import math
import operator
from typing import TYPE_CHECKING

from nd64 import _core
from nd64._base.dtypes import float64, iinfo, inexact_dtype, int64, is_inexact, uint64
from nd64._ops.bin_widths import Rule, bin_count
from nd64._ops.blocks import BLOCK_ELEMENTS, blocks, squares
from nd64._ops.elementwise import imag, real, where
from nd64._ops.file_order import as_stored, walkable
from nd64._ops.ranges import linspace
from nd64._ops.searching import searchsorted
from nd64._ops.utility import diff
from nd64._runtime.progress import track

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike

__all__ = ["bincount", "histogram", "histogram_bin_edges"]

_EXACT_IN_FLOAT64 = 2**53
_SMALL_BLOCK = 1 << 16  # elements, which are under the size that the memory limit ever refuses


def _tally(operation: str, bins: int, x: NDArray, edges: NDArray | None, weights: NDArray | None) -> NDArray:
    """Counts, or for each bin a float64 weight and what rounding took from it."""
    totals = _core.empty(operation, bins if weights is None else (bins, 2), int64 if weights is None else float64, True)
    x, *others = as_stored(x) if weights is None else as_stored(x, weights)
    if not any(map(_core.is_blocky, (x, *others))):
        _core.tally(operation, totals, x, edges, walkable(others[0]) if others else None)
        return totals
    with track(operation, x.nbytes) as advance:
        for box in squares(x.shape, BLOCK_ELEMENTS if _core.memory_room() > 32 * BLOCK_ELEMENTS else _SMALL_BLOCK):
            _core.tally(operation, totals, x[box].copy(), edges, others[0][box].copy() if others else None)
            advance(x[box].nbytes)
    return totals


def _as_weights(operation: str, weights: ArrayLike | None, x: NDArray) -> NDArray | None:
    array = None if weights is None else _core.readable(weights)
    if array is not None and array.shape != x.shape:
        raise ValueError(f"{operation}: weights of shape {array.shape} do not match values of shape {x.shape}")
    return array


def _totals(operation: str, bins: int, x: NDArray, edges: NDArray | None, weights: NDArray | None) -> NDArray:
    if weights is None:
        return _tally(operation, bins, x, edges, None)
    if weights.dtype.kind == "c":
        reals, imaginaries = (_totals(operation, bins, x, edges, part(weights)) for part in (real, imag))
        return reals + 1j * imaginaries
    pairs = _tally(operation, bins, x, edges, weights)
    return pairs[:, 0] + pairs[:, 1]


def _whole_totals(bins: int, x: NDArray, edges: NDArray | None, weights: NDArray) -> NDArray:
    """Exact sums of integer weights, which wrap in 64 bits as other integer sums do."""
    if _is_wide(weights):
        high, low = (_whole_totals(bins, x, edges, half) for half in (weights >> 32, weights & 0xFFFFFFFF))
        return (high << 32) + low
    pairs = _tally("histogram", bins, x, edges, weights).astype(int64)
    return pairs[:, 0] + pairs[:, 1]


def _is_wide(x: NDArray) -> bool:
    """Whether it holds integers that float64 would round."""
    return x.dtype in (int64, uint64) and x.size > 0 and max(-int(x.min()), int(x.max())) > _EXACT_IN_FLOAT64


def bincount(x: ArrayLike, /, weights: ArrayLike | None = None, minlength: int = 0) -> NDArray:
    """How often each non-negative integer occurs in a vector, or the float64 sum of its weights."""
    x = _core.readable(x)
    if x.ndim != 1:
        raise ValueError(f"bincount: needs a vector, not shape {x.shape}")
    if x.size and is_inexact(x.dtype):
        raise TypeError(f"bincount: needs integers, not {x.dtype}")
    if operator.index(minlength) < 0 or (x.size and x.dtype.kind == "i" and x.min() < 0):
        raise ValueError("bincount: neither the values nor minlength may be negative")
    bins = max(minlength, int(x.max()) + 1 if x.size else 0)
    return _totals("bincount", bins, x, None, _as_weights("bincount", weights, x))


def _even_edges(x: NDArray, bins: int | str, limits: tuple[float, float] | None) -> NDArray:
    low, high = map(float, limits if limits is not None else (x.min(), x.max()) if x.size else (0, 1))
    if (isinstance(bins, int) and bins < 1) or not (math.isfinite(low) and math.isfinite(high) and low <= high):
        raise ValueError(f"histogram: cannot make {bins} bins over [{low}, {high}]")
    if low == high:
        low, high = low - 0.5, high + 0.5
    count = bin_count(bins, x, low, high) if isinstance(bins, str) else bins
    return linspace(low, high, count + 1, dtype=inexact_dtype(x.dtype))


def histogram_bin_edges(
    a: ArrayLike,
    bins: ArrayLike | Rule = 10,
    range: tuple[float, float] | None = None,
    weights: ArrayLike | None = None,
) -> NDArray:
    """The edges that `histogram` uses."""
    x = _core.readable(a)
    if x.dtype.kind == "c":
        raise TypeError("histogram: complex numbers have no order")
    if isinstance(bins, str):
        if weights is not None:
            raise TypeError(f"histogram: the rule {bins!r} takes no account of weights; give a number of bins")
        return _even_edges(x, bins, range)
    given = _core.asarray(bins)
    edges = _even_edges(x, operator.index(given), range) if given.ndim == 0 else given.copy()
    if edges.ndim != 1 or edges.size == 0 or not (edges[:-1] <= edges[1:]).all():
        raise ValueError("histogram: the edges must be a vector in ascending order")
    return edges


def _bins_of_integers(x: NDArray, edges: list[float]) -> NDArray:
    """The bin of each 64-bit integer, by exact comparisons. It is out of range for one that is in none."""
    lowest, highest = iinfo(x.dtype).min, iinfo(x.dtype).max
    *starts, last = (min(max(edge, lowest - 1), highest + 1) for edge in edges)
    starts = list(itertools.accumulate(starts, max))
    firsts = _core.as_values([max(math.ceil(start), lowest) for start in starts if start <= highest], x.dtype)
    x, bins = as_stored(x, whole := _core.copy(x, int64))
    for block in blocks(x.shape):
        bins[block] = where(x[block] <= math.floor(last), searchsorted(firsts, x[block], side="right") - 1, -1)
    return whole


def _as_number(value: float) -> float:
    number: float = _core.item(_core.asarray(value))
    return number


def _widths(edges: NDArray) -> NDArray:
    """Integer edges ascend, so their differences are right in uint64 even where they wrap."""
    return diff(edges.astype(float64 if is_inexact(edges.dtype) else uint64)).astype(float64, copy=False)


def histogram(
    a: ArrayLike,
    bins: ArrayLike | Rule = 10,
    range: tuple[float, float] | None = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[NDArray, NDArray]:
    """The count, weight or density in each bin, and the bins' edges.

    `bins` is a number of equal bins over `range`, which by default is that of the values, the name of a rule for
    that number, or ascending edges. Only the last bin includes its upper edge.
    """
    x = _core.readable(a)
    edges, weights = histogram_bin_edges(x, bins, range, weights), _as_weights("histogram", weights, x)
    wide_edges: NDArray | None = _core.copy(edges, float64, True)
    if x.dtype in (int64, uint64) and max(-float(edges[0]), float(edges[-1])) >= _EXACT_IN_FLOAT64:
        exact = edges.tolist()
        # Rounding an outer edge must not leave out the values at it.
        if isinstance(bins, str) or _core.asarray(bins).ndim == 0:
            exact[0], exact[-1] = (-math.inf, math.inf) if range is None else map(_as_number, range)
        x, wide_edges = _bins_of_integers(x, exact), None
    if density:
        totals = _totals("histogram", edges.size - 1, x, wide_edges, weights)
        return totals / _widths(edges) / totals.sum(), edges
    if weights is not None and not is_inexact(weights.dtype):
        return _whole_totals(edges.size - 1, x, wide_edges, weights), edges
    totals = _totals("histogram", edges.size - 1, x, wide_edges, weights)
    return totals if weights is None else totals.astype(weights.dtype, copy=False), edges
