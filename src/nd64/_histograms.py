"""Counting values into bins. Counts are int64, and weights are added with compensation."""

from __future__ import annotations

import math
import operator
from typing import TYPE_CHECKING

from nd64 import _core
from nd64._dtypes import float64, inexact_dtype, int64, is_inexact
from nd64._elementwise import imag, real
from nd64._ranges import linspace
from nd64._utility import diff

if TYPE_CHECKING:
    from nd64._array import NDArray
    from nd64._typing import ArrayLike


def _tally(operation: str, bins: int, x: NDArray, edges: NDArray | None, weights: ArrayLike | None) -> NDArray:
    if weights is None:
        counts = _core.empty(operation, bins, int64, True)
        _core.tally(operation, counts, x, edges, None)
        return counts
    weights = _core.asarray(weights)
    if weights.shape != x.shape:
        raise ValueError(f"{operation}: weights of shape {weights.shape} do not match values of shape {x.shape}")
    if weights.dtype.kind == "c":
        return _tally(operation, bins, x, edges, real(weights)) + 1j * _tally(operation, bins, x, edges, imag(weights))
    pairs = _core.empty(operation, (bins, 2), float64, True)
    _core.tally(operation, pairs, x, edges, weights)
    return pairs[:, 0] + pairs[:, 1]


def bincount(x: ArrayLike, /, weights: ArrayLike | None = None, minlength: int = 0) -> NDArray:
    """How often each non-negative integer occurs in a vector, or the float64 sum of its weights."""
    x = _core.asarray(x)
    if x.ndim != 1:
        raise ValueError(f"bincount: needs a vector, not shape {x.shape}")
    if x.size and is_inexact(x.dtype):
        raise TypeError(f"bincount: needs integers, not {x.dtype}")
    if operator.index(minlength) < 0 or (x.size and x.dtype.kind == "i" and x.min() < 0):
        raise ValueError("bincount: neither the values nor minlength may be negative")
    return _tally("bincount", max(minlength, int(x.max()) + 1 if x.size else 0), x, None, weights)


def _even_edges(x: NDArray, bins: int, limits: tuple[float, float] | None) -> NDArray:
    low, high = map(float, limits if limits is not None else (x.min(), x.max()) if x.size else (0, 1))
    if bins < 1 or not (math.isfinite(low) and math.isfinite(high) and low <= high):
        raise ValueError(f"histogram: cannot make {bins} bins over [{low}, {high}]")
    if low == high:
        low, high = low - 0.5, high + 0.5
    return linspace(low, high, bins + 1, dtype=inexact_dtype(x.dtype))


def histogram(
    a: ArrayLike,
    bins: int | ArrayLike = 10,
    range: tuple[float, float] | None = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[NDArray, NDArray]:
    """The count, weight or density in each bin, and the bins' edges.

    `bins` is a number of equal bins over `range`, which by default is that of the values, or ascending edges. Only
    the last bin includes its upper edge.
    """
    x = _core.asarray(a)
    if x.dtype.kind == "c" or isinstance(bins, str):
        raise TypeError("histogram: needs real values, and a number of bins or their edges")
    edges = _core.asarray(bins)
    edges = _even_edges(x, operator.index(edges), range) if edges.ndim == 0 else edges.copy()
    if edges.ndim != 1 or edges.size == 0 or not (edges[:-1] <= edges[1:]).all():
        raise ValueError("histogram: the edges must be a vector in ascending order")
    wide_edges = _core.copy(edges, float64, True)
    totals = _tally("histogram", edges.size - 1, x, wide_edges, weights)
    if density:
        return totals / diff(wide_edges) / totals.sum(), edges
    if weights is not None:
        dtype = _core.asarray(weights).dtype
        totals = totals.astype(dtype if is_inexact(dtype) else int64, copy=False)
    return totals, edges
