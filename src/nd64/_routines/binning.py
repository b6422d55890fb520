"""Finding the bins of values, in one dimension or in several."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

from nd64 import _core
from nd64._base.dtypes import float64, int64
from nd64._lazy.array import lazy
from nd64._ops.blocks import blocks
from nd64._ops.creation import meshgrid
from nd64._ops.histograms import bincount, histogram_bin_edges
from nd64._ops.searching import searchsorted
from nd64._ops.utility import diff
from nd64._routines.comparing import iscomplexobj
from nd64._routines.shapes import atleast_2d, ndim

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike

__all__ = ["digitize", "histogram2d", "histogramdd"]


def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False) -> NDArray:
    """The bin of each value. The edges ascend or descend, and a bin includes its lower one, unless `right`."""
    edges = _core.asarray(bins)
    if iscomplexobj(x):
        raise TypeError("digitize: complex numbers have no order")
    side: Literal["left", "right"] = "left" if right else "right"
    if edges.ndim == 1 and (edges[:-1] <= edges[1:]).all():
        return searchsorted(edges, x, side)
    if edges.ndim != 1 or not (edges[:-1] >= edges[1:]).all():
        raise ValueError("digitize: the edges must be a vector in ascending or descending order")
    return edges.size - searchsorted(edges[::-1], x, side)


def _cells(columns: Sequence[NDArray], edges: Sequence[NDArray]) -> NDArray:
    """The flat position of each point's cell, in a grid that has a bin more at either end of each axis."""
    cells = _core.empty("histogramdd", len(columns[0]), int64)
    for part in blocks(cells.shape):
        total = lazy(0)
        for column, own in zip(columns, edges, strict=True):
            total = total * (own.size + 1) + searchsorted(own, column[part], "right") - (lazy(column[part]) == own[-1])
        cells[part] = total
    return cells


def histogramdd(
    sample: Any, bins: Any = 10, range: Any = None, density: bool | None = None, weights: ArrayLike | None = None
) -> tuple[NDArray, list[NDArray]]:
    """`histogram` of points, which are the rows of a matrix or a sequence of coordinates. The counts are float64.

    `bins` and `range` have an entry for each coordinate, or `bins` is one number for all.
    """
    if hasattr(sample, "shape") or ndim(sample[0]) == 0:
        sample = atleast_2d(_core.readable(sample).T)
    columns = [_core.readable(column) for column in sample]
    each = bins if isinstance(bins, list | tuple) or ndim(bins) else [bins] * len(columns)
    limits = [None] * len(columns) if range is None else range
    if not len(columns) == len(each) == len(limits) or {x.shape for x in columns} != {columns[0].shape[:1]}:
        raise ValueError(
            f"histogramdd: {len(each)} sets of bins and {len(limits)} ranges "
            f"do not match coordinates of shapes {[x.shape for x in columns]}"
        )
    edges = [histogram_bin_edges(*one) for one in zip(columns, each, limits, strict=True)]
    grid = [own.size + 1 for own in edges]
    totals = (
        bincount(_cells(columns, edges), weights, math.prod(grid))
        .reshape(grid)[(slice(1, -1),) * len(grid)]
        .astype(float64)
    )
    if density:
        totals /= totals.sum()
        for widths in meshgrid(*map(diff, edges), indexing="ij", sparse=True):
            totals /= widths
    return totals, edges


def histogram2d(
    x: ArrayLike,
    y: ArrayLike,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[NDArray, NDArray, NDArray]:
    """`histogramdd` of two coordinates, and the edges of each. `bins` may also be one vector of edges for both."""
    is_pair = (isinstance(bins, list | tuple) or ndim(bins) > 0) and len(bins) == 2
    totals, (x_edges, y_edges) = histogramdd([x, y], bins if is_pair else [bins, bins], range, density, weights)
    return totals, x_edges, y_edges
