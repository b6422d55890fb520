"""The leading singular triplets, by Golub and Kahan's bidiagonalization in blocks, with thick restarts.

Orthonormal bases grow on both sides so that `x @ right = left @ small`. A round reads the matrix twice.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from nd64 import _core
from nd64._base.dtypes import finfo, float32, real_dtype
from nd64._lazy.streaming import is_fetched
from nd64._ops.creation import eye
from nd64._ops.elementwise import conj
from nd64._ops.joining import concat
from nd64._ops.products import gemm, matmul
from nd64.linalg._norms import vector_norm
from nd64.linalg._qr import qr_factors
from nd64.linalg._stacks import adjoint, empty_columns
from nd64.linalg._svd import Triplets, whole_triplets
from nd64.linalg._tree import doubled

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import DType

# A residual may be this share of its own singular value, plus the rounding error of the largest.
_SINGLE_TOLERANCE, _DOUBLE_TOLERANCE = 2.0**-12, 2.0**-22
_ROUNDINGS = 16

MOST_BLOCKS = 6  # in a basis
_KEPT_BLOCKS = 2


def block_size(k: int, working: DType) -> int:
    """At least k, or copies of a repeated value could be missed. The products cost the same up to a whole vector."""
    lanes = 64 // working.itemsize
    return -(-(k + 2) // lanes) * lanes


class Operator:
    """A matrix, less an `offset` from each row. Taking that from the products instead spares a lazy pass."""

    def __init__(self, x: NDArray, offset: NDArray | None = None) -> None:
        self.shape, self._x, self._offset = x.shape, _core.readable(x, "lengthwise"), offset
        self.is_fetched = is_fetched(x)

    def times(self, v: NDArray) -> NDArray:
        y = gemm(v.T, self._x.T, dtype=v.dtype).T
        return y if self._offset is None else y - matmul(self._offset, v)

    def adjoint_times(self, u: NDArray) -> NDArray:
        weights = conj(u).T
        z = gemm(weights, self._x, dtype=u.dtype)
        return conj(z if self._offset is None else z - weights.sum(axis=1, keepdims=True) * self._offset).T


class _Estimate(NamedTuple):
    u: NDArray
    values: NDArray
    vh: NDArray
    excess: float  # the worst residual, as a multiple of what is allowed


def _polished(q: NDArray) -> NDArray:
    """A step of Newton's towards orthonormal columns, from which the restarts would otherwise drift."""
    return gemm(q, gemm(adjoint(q), q) - eye(q.shape[1], dtype=q.dtype), q, alpha=-0.5)


class _Bases:
    def __init__(self, operation: str, working: DType, x: Operator, k: int, seed: int) -> None:
        from nd64.random import default_rng  # NumPy's generators take as long to import as all of linalg

        self._operation, self._working, self._x, self._k = operation, working, x, k
        self._random, self._block = default_rng(seed), block_size(k, working)
        most = MOST_BLOCKS * self._block
        self._left = empty_columns(operation, (x.shape[0], most), working)
        self._right = empty_columns(operation, (x.shape[1], most + self._block), working)
        self._small, self._size = _core.empty(operation, (most, most), doubled(working), True), 0

    def _noise(self, rows: int) -> NDArray:
        return self._random.uniform(-1, 1, (self._block, rows), dtype=real_dtype(self._working)).T

    def _append(self, basis: NDArray, size: int, block: NDArray) -> NDArray:
        """Extends a basis to span `block`, and returns the block's coordinates in it."""
        old, new = basis[:, :size], basis[:, size : size + self._block]
        coordinates = gemm(adjoint(old), block)
        rest = gemm(old, coordinates, block, alpha=-1)
        # Noise of the size of rounding supplies the directions that are missing once the matrix has no more.
        typical = float(vector_norm(block)) / math.sqrt(block.size)
        rest += self._noise(len(basis)) * (typical * finfo(self._working).eps or 1)
        q, _ = qr_factors(self._operation, self._working, rest)
        new[...] = qr_factors(self._operation, self._working, gemm(old, gemm(adjoint(old), q), q, alpha=-1))[0]
        return concat([coordinates, gemm(adjoint(new), block)])

    def _restart(self, estimate: _Estimate) -> None:
        size, kept = self._size, _KEPT_BLOCKS * self._block
        self._left[:, :kept], values, self._right[:, :kept] = self.triplets(estimate, kept)
        self._right[:, kept : kept + self._block] = self._right[:, size : size + self._block]
        self._small[:kept, :kept], self._size = values * eye(kept), kept

    def estimates(self) -> Iterator[_Estimate]:
        info, k = finfo(self._working), self._k
        tolerance = _SINGLE_TOLERANCE if info.dtype == float32 else _DOUBLE_TOLERANCE
        self._right[:, : self._block] = qr_factors(self._operation, self._working, self._noise(len(self._right)))[0]
        while True:
            last, self._size = self._size, self._size + self._block
            new, size = slice(last, self._size), self._size
            self._small[new, :last] = 0
            self._small[:size, new] = self._append(self._left, last, self._x.times(self._right[:, new]))
            coupling = self._append(self._right, size, self._x.adjoint_times(self._left[:, new]))[size:]
            u, values, vh = whole_triplets(self._operation, self._small.dtype, self._small[:size, :size])
            allowed = tolerance * values[:k] + (_ROUNDINGS * info.eps * float(values[0]) or 1)
            excess = float((vector_norm(matmul(coupling, u[new, :k]), axis=0) / allowed).max())
            yield (estimate := _Estimate(u, values, vh, excess))
            if size == len(self._small):
                self._restart(estimate)

    def triplets(self, estimate: _Estimate, count: int) -> Triplets:
        """With the vectors of both sides as columns."""
        u, vh = estimate.u[:, :count].astype(self._working), estimate.vh[:count].astype(self._working)
        left, right = self._left[:, : self._size], self._right[:, : self._size]
        return _polished(matmul(left, u)), estimate.values[:count], _polished(gemm(right, adjoint(vh)))


def iterated_triplets(
    operation: str, working: DType, x: Operator, k: int, seed: int, is_worthwhile: Callable[[int, float], bool]
) -> Triplets | None:
    """None as soon as the rounds so far, and an estimate of those to come, are not worthwhile."""
    bases, before = _Bases(operation, working, x, k, seed), math.inf
    for rounds, estimate in enumerate(bases.estimates(), 1):
        if estimate.excess <= 1:
            u, values, v = bases.triplets(estimate, k)
            return u, values, conj(v).T
        gain = math.log(before / estimate.excess)
        if not is_worthwhile(rounds, math.log(estimate.excess) / gain if gain > 0 else math.inf):
            break
        before = estimate.excess
    return None
