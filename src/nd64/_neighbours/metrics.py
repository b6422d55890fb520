"""Each metric as a dot product that never understates how close two points are, and as an exact measure.

A point gets one more coordinate, so that a product alone gives the score. `slack` is that product's relative error.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Literal

from nd64._base.dtypes import finfo, float32, float64, result_type
from nd64._lazy.array import Lazy, lazy
from nd64._ops.creation import empty
from nd64._ops.elementwise import where
from nd64._ops.products import matmul
from nd64._ops.quantiles import median
from nd64.linalg import vector_norm

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, DType

_LONGEST_PLAIN_SUM = 256  # a product's error grows no further with its depth
_OTHER_ROUNDINGS = 10  # of the coordinates, of their norms and of the exact measure, in eps
_CENTRE_SAMPLE = 63


class OutOfRange(Exception):
    """A point is not finite, or its square would not be."""

    def __init__(self, row: int) -> None:
        self.row = row


class Metric(ABC):
    best: Literal["largest", "smallest"] = "smallest"

    def __init__(self, queries: NDArray, scoring: DType, own: DType) -> None:
        """`own` is a float dtype that holds every coordinate."""
        self._queries, self._info = queries, finfo(scoring)
        self._holding = result_type(scoring, own)
        columns = queries.shape[1] + 1
        self._slack = (min(columns, _LONGEST_PLAIN_SUM) + _OTHER_ROUNDINGS) * self._info.eps
        self._underflow = columns * self._info.smallest_normal

    def _place(self, target: NDArray, points: ArrayLike) -> NDArray:
        """Write all but the last coordinate, and return the norms."""
        target[:, :-1] = points
        norms = vector_norm(target[:, :-1], axis=1)
        if not (in_range := norms < math.sqrt(self._info.max) / 4).all():
            raise OutOfRange(int(in_range.argmin()))
        return norms

    @abstractmethod
    def place_queries(self, target: NDArray) -> None: ...

    @abstractmethod
    def place_base(self, target: NDArray, rows: NDArray) -> None: ...

    @abstractmethod
    def measure(self, queries: NDArray, candidates: NDArray) -> NDArray:
        """For queries (m, d) and their candidates (m, k, d)."""

    @abstractmethod
    def is_certain(self, measures: NDArray, scores: NDArray, tolerance: float) -> NDArray:
        """For each query, whether no point with at most that score can be as close as that measure.

        With a tolerance, the scores are float64, and a point may be closer by so small a share.
        """


class Dot(Metric):
    best = "largest"

    def _padded_norms(self, target: NDArray, points: NDArray) -> NDArray:
        return self._place(target, points) + math.sqrt(self._info.smallest_normal)  # for coordinates that underflowed

    def place_queries(self, target: NDArray) -> None:
        target[:, -1] = self._padded_norms(target, self._queries)

    def place_base(self, target: NDArray, rows: NDArray) -> None:
        target[:, -1] = self._padded_norms(target, rows) * self._slack

    def measure(self, queries: NDArray, candidates: NDArray) -> NDArray:
        return matmul(candidates, queries[..., None], dtype=float64)[..., 0]

    def is_certain(self, measures: NDArray, scores: NDArray, tolerance: float) -> NDArray:
        return (measures > scores + self._underflow) | (tolerance > 0)  # such scores are as good as the measures


class Euclidean(Metric):
    """The score is q.b - |b|**2 / 2, which cancels far from the origin. So the origin is put among the queries."""

    def _coordinates(self, x: NDArray) -> Lazy:
        return lazy(x).astype(self._holding)

    def _remoteness(self, x: NDArray) -> NDArray | float:
        """What a point adds to each of its squared distances."""
        return 0.0

    def _squared(self, measures: NDArray) -> NDArray:
        return measures**2

    def place_queries(self, target: NDArray) -> None:
        sample = self._queries[:: -(-len(self._queries) // _CENTRE_SAMPLE)]
        centre = median(self._coordinates(sample), axis=0)
        self._centre = where(abs(centre) < math.inf, centre, 0)  # so that the point at fault is the one named
        norms = self._place(target, self._coordinates(self._queries) - self._centre)
        self._own_terms = norms.astype(float64) ** 2 * (1 - self._slack) + self._remoteness(self._queries)
        target[:, -1] = 1

    def place_base(self, target: NDArray, rows: NDArray) -> None:
        norms = self._place(target, self._coordinates(rows) - self._centre)
        target[:, -1] = (norms**2 + self._remoteness(rows)) * ((self._slack - 1) / 2)

    def measure(self, queries: NDArray, candidates: NDArray) -> NDArray:
        return vector_norm(lazy(candidates) - queries.astype(float64)[:, None], axis=-1)

    def is_certain(self, measures: NDArray, scores: NDArray, tolerance: float) -> NDArray:
        least = self._own_terms - 2 * scores.astype(float64) - self._underflow
        return (self._squared(measures) * (1 - tolerance) < least) | ((measures == 0) & (tolerance > 0))


def _inverse_norms(x: NDArray) -> NDArray:
    """In float64, with the last axis kept. That of a zero vector is 0."""
    norms = vector_norm(x, axis=-1, keepdims=True, out=empty((*x.shape[:-1], 1), dtype=float64))
    return where(norms == 0, 0, where(norms < math.inf, 1 / norms, math.nan))


class Cosine(Euclidean):
    """1 - cos is half the squared distance of the unit vectors, which does not cancel at small angles."""

    def _coordinates(self, x: NDArray) -> Lazy:
        return lazy(x) * _inverse_norms(x)

    def _remoteness(self, x: NDArray) -> NDArray:
        """A zero vector is at a right angle to everything."""
        return (~x.any(axis=-1)).astype(float32)

    def _squared(self, measures: NDArray) -> NDArray:
        return 2 * measures

    def measure(self, queries: NDArray, candidates: NDArray) -> NDArray:
        own, others = _inverse_norms(queries), _inverse_norms(candidates)
        chords = vector_norm(lazy(candidates) * others - (queries * own)[:, None], axis=-1)
        return where((own != 0) & (others[..., 0] != 0), chords**2 / 2, 1)


METRICS: dict[str, type[Metric]] = {"euclidean": Euclidean, "cosine": Cosine, "dot": Dot}
