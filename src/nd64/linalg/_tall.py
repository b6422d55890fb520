"""Shortening a tall matrix, so that its factors follow from those of a small one."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from numpy.linalg import LinAlgError

from nd64 import _core
from nd64._base.dtypes import finfo
from nd64._ops.creation import eye
from nd64._ops.joining import concat
from nd64._ops.products import matmul, syrk
from nd64._ops.views import diagonal
from nd64.linalg._stacks import with_headroom
from nd64.linalg._systems import cholesky, trsm
from nd64.linalg._tree import TreeBasis, core_dtype, rows_per_chunk, triangle

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import DType

# Of the Gram matrix of the columns at unit length. Q loses orthogonality in inverse proportion to the least eigenvalue.
_LEAST_SAFE_EIGENVALUE = 1 / 8
_SAMPLED_ROWS_PER_COLUMN = 8  # such a sample has about half the least eigenvalue, or more


def has_headroom(small: NDArray) -> bool:
    """Whether all is finite, and the singular values will be."""
    return float(abs(small).max()) < finfo(small.dtype).max / (16 * small.shape[-1])


def _safe_gram(x: NDArray, working: DType, least_eigenvalue: float) -> NDArray | None:
    rows, columns = x.shape[-2:]
    gram = syrk(x, transpose=True, dtype=working).astype(core_dtype(columns, working), copy=False)
    squares, reach = diagonal(gram), math.sqrt(finfo(working).max)
    if not rows / reach < float(squares.min()) <= float(squares.max()) < reach:
        return None
    try:
        cholesky(gram - least_eigenvalue * squares[..., None] * eye(columns, dtype=gram.dtype))
    except LinAlgError:
        return None
    return gram


class _CholeskyBasis:
    """`x = Q @ r` by one Gram matrix and one product, in half the arithmetic of the tree."""

    def __init__(self, x: NDArray, q: NDArray, gram: NDArray) -> None:
        self._x, self._q, self.r = x, q, cholesky(gram, upper=True)

    def expand(self, y: NDArray) -> None:
        matmul(self._x, trsm(self.r, y, lower=False).astype(self._q.dtype), out=self._q)


def _basis(operation: str, x: NDArray, q: NDArray, chunk_rows: int) -> TreeBasis | _CholeskyBasis:
    """The quick way is tried on a sample first, so that it costs little where it would not do."""
    sample = x[..., : _SAMPLED_ROWS_PER_COLUMN * x.shape[-1], :]
    is_promising = q.dtype.kind == "f" and _safe_gram(sample, q.dtype, _LEAST_SAFE_EIGENVALUE / 4) is not None
    gram = _safe_gram(x, q.dtype, _LEAST_SAFE_EIGENVALUE) if is_promising else None
    return TreeBasis(operation, x, q, chunk_rows) if gram is None else _CholeskyBasis(x, q, gram)


class Shortening:
    """`x * scale = Q @ shorter`. The scale is a power of two, which is 1 unless something would overflow.

    Q has orthonormal columns. It is kept if there is `room`, an array of the shape of `x`.

    With `head`, the first rows of `x` pass into `shorter` as they are. They alone decide the signs that Householder's
    method gives, so the factors of `shorter` have the signs that LAPACK would give those of `x`.
    """

    def __init__(
        self, operation: str, working: DType, x: NDArray, room: NDArray | None = None, head: bool = False
    ) -> None:
        self._operation, self._working, self._room = operation, working, room
        rows, columns = x.shape[-2:]
        self._chunk_rows = rows_per_chunk(rows - columns * head, columns)
        left_over = (rows - columns * head) % self._chunk_rows
        self._head = columns * head + (left_over if left_over < columns else 0)  # too few for a chunk to have a Q
        self.shorter, self.scale = self._shorten(x), 1.0
        if not has_headroom(self.shorter):
            x, self.scale = with_headroom(operation, x, working)
            self.shorter = self._shorten(x)

    def _shorten(self, x: NDArray) -> NDArray:
        x = _core.readable(x, "lengthwise")
        head, body = x[..., : self._head, :], x[..., self._head :, :]
        if self._room is None:
            r = triangle(self._operation, self._working, body)
        else:
            self._basis = _basis(self._operation, body, self._room[..., self._head :, :], self._chunk_rows)
            r = self._basis.r
        return concat([head.astype(r.dtype), r], axis=-2) if self._head else r

    def expand(self, y: NDArray) -> NDArray:
        """`Q @ y`, in the room, for a `y` of the shape of `shorter`. It can be called once."""
        assert self._room is not None
        self._room[..., : self._head, :] = y[..., : self._head, :]
        self._basis.expand(y[..., self._head :, :])
        return self._room
