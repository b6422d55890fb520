"""The search: quick scores pick candidates, which are then measured exactly.

A score's error is bounded, so the last candidate's score shows whether a nearer point could have been missed. A query
for which one could goes round again, in float64 and with more candidates.
"""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Literal, NamedTuple

from nd64 import _core
from nd64._base.dtypes import finfo, float32, float64, inexact_dtype, int64
from nd64._lazy.streaming import streamed
from nd64._neighbours.metrics import METRICS, Metric, OutOfRange
from nd64._neighbours.scoring import against, among_themselves, block_bytes, repays_sharing
from nd64._ops.blocks import blocks
from nd64._ops.indexing import take, take_along_axis
from nd64._ops.joining import concat
from nd64._ops.ranges import arange
from nd64._ops.sorting import sort, top_k
from nd64._ops.views import is_same_view
from nd64._runtime.progress import track

if TYPE_CHECKING:
    from collections.abc import Callable

    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, DType

_MEASURED_AT_ONCE = 1 << 22  # coordinates
_BYTES_PER_CANDIDATE = 64  # over all the arrays that hold one
_FEWEST_SPARE = 8  # candidates beyond the k
_GROWTH = 8
_MOST_TIES = 512  # that are put in the order of their indices. Beyond, there is a tolerance
_FINEST_TOLERANCE = 2.0**-40


class Neighbours(NamedTuple):
    """The result of `knn`."""

    distances: NDArray
    indices: NDArray


class _Search:
    def __init__(self, queries: NDArray, base: NDArray, metric: type[Metric], found: Neighbours) -> None:
        self._queries, self._base, self._metric, self._found = queries, base, metric, found
        self._k = found.indices.shape[1]

    def _measure(self, metric: Metric, queries: NDArray, candidates: NDArray) -> NDArray:
        measures = _core.empty("knn", candidates.shape, float64)
        coordinates = min(_MEASURED_AT_ONCE, block_bytes() // self._base.itemsize)
        for box in blocks(candidates.shape, max(coordinates // max(queries.shape[1], 1), 1)):
            measures[box] = metric.measure(queries[box[0]], take(self._base, candidates[box], axis=0))
        return measures

    def _attempt(
        self, numbers: NDArray, scoring: DType, spare: int, is_shared: bool, advance: Callable[[int], None]
    ) -> NDArray:
        """Answer the queries with these numbers, and return the numbers of those that are still in doubt."""
        queries, count = take(self._queries, numbers, axis=0), min(self._k + spare, len(self._base))
        metric = self._metric(queries, scoring, self._found.distances.dtype)
        placed, source = _core.empty("knn", (len(queries), queries.shape[1] + 1), scoring), "queries"
        try:
            metric.place_queries(placed)
            source = "base"
            best = among_themselves if is_shared else against
            scores, candidates = best(metric, placed, self._base, count, advance)
        except OutOfRange as fault:
            if scoring == float32:
                return numbers
            row = fault.row if source == "base" else int(numbers[fault.row])
            raise ValueError(f"knn: row {row} of the {source} holds NaN, infinity or a value past 1e153") from None
        candidates = sort(candidates)
        measures, places = top_k(self._measure(metric, queries, candidates), self._k, mode=metric.best)
        self._found.distances[numbers], self._found.indices[numbers] = measures, take_along_axis(candidates, places)
        if count == len(self._base):
            return numbers[:0]
        is_lenient = scoring == float64 and spare >= _MOST_TIES
        tolerance = max(finfo(self._found.distances.dtype).eps, _FINEST_TOLERANCE) * is_lenient
        return numbers[~metric.is_certain(measures[:, -1], scores[:, -1], tolerance)]

    def _shares_products(self, spare: int, query_bytes: int) -> bool:
        """It takes all the queries at once."""
        fits = len(self._queries) * query_bytes <= _core.memory_room() // 2
        is_own_base = is_same_view(self._queries, self._base) and self._queries.dtype == self._base.dtype
        return fits and is_own_base and repays_sharing(self._base, self._k + spare)

    def run(self) -> None:
        scoring: DType = float32
        numbers, spare = arange(len(self._queries)), max(_FEWEST_SPARE, self._k // 16)
        while len(numbers):
            query_bytes = (self._k + spare) * _BYTES_PER_CANDIDATE + 2 * self._queries.shape[1] * scoring.itemsize
            is_shared = scoring == float32 and self._shares_products(spare, query_bytes)
            at_once = len(numbers) if is_shared else max(2 * block_bytes() // query_bytes, 1)
            batches = [numbers[box] for box in blocks(numbers.shape, at_once)]
            with track("knn", len(batches) * self._base.nbytes) as advance:
                numbers = concat([self._attempt(batch, scoring, spare, is_shared, advance) for batch in batches])
            scoring, spare = float64, spare * _GROWTH


def knn(
    queries: ArrayLike, base: ArrayLike, k: int, *, metric: Literal["euclidean", "cosine", "dot"] = "euclidean"
) -> Neighbours:
    """For each row of `queries`, the `k` nearest rows of `base`: their distances, nearest first, and int64 indices.

    The search is exact, however far from the origin the points lie. "cosine" gives 1 - cos, which is 1 for a zero
    vector, and "dot" gives the largest dot products. Either array may be lazy, or larger than memory.
    """
    is_own_base, base, k = queries is base, streamed(base, "rows"), operator.index(k)
    queries = base if is_own_base else streamed(queries, "rows")
    if metric not in METRICS:
        raise ValueError(f"knn: metric is 'euclidean', 'cosine' or 'dot', not {metric!r}")
    if base.ndim != 2 or queries.ndim not in (1, 2) or queries.shape[-1] != base.shape[1]:
        raise ValueError(f"knn: needs matrices with the same number of columns, not {queries.shape} and {base.shape}")
    if not 0 <= k <= len(base):
        raise ValueError(f"knn: k is {k}, but the base has {len(base)} rows")
    dtype = _core.result_dtype("knn", inexact_dtype(_core.result_dtype("knn", queries, base)), float32)
    if dtype.kind == "c":
        raise TypeError(f"knn: needs real values, not {dtype}")
    shape = (*queries.shape[:-1], k)
    found = Neighbours(_core.empty("knn", shape, dtype), _core.empty("knn", shape, int64))
    if found.indices.size:
        matrix, distances, indices = (x[None] if queries.ndim == 1 else x for x in (queries, *found))
        _Search(matrix, base, METRICS[metric], Neighbours(distances, indices)).run()
    return found
