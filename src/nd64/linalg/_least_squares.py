"""Rank, the pseudo-inverse and least squares, which all disregard the smallest singular values."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

from numpy.linalg import LinAlgError

from nd64 import _core
from nd64._dtypes import finfo, int64, real_dtype
from nd64._elementwise import conj, divide, multiply
from nd64._products import matmul
from nd64._searching import count_nonzero
from nd64._views import broadcast_shapes
from nd64.linalg._decompositions import singular_triplets, singular_values
from nd64.linalg._norms import vector_norm
from nd64.linalg._stacks import (
    as_matrices,
    copy_to_columns,
    dtypes_for,
    empty_columns,
    narrowed,
    require_lapack_size,
    require_memory,
)

if TYPE_CHECKING:
    from nd64._array import NDArray
    from nd64._typing import ArrayLike, Out


class LstsqResult(NamedTuple):
    """`residuals` are the squared distances, and are empty unless the matrix is tall and of full rank."""

    solution: NDArray
    residuals: NDArray
    rank: NDArray
    singular_values: NDArray


def _significant(operation: str, x: NDArray, values: NDArray, rtol: ArrayLike | None) -> NDArray:
    tolerance = _core.asarray(max(x.shape[-2:]) * finfo(values.dtype).eps if rtol is None else rtol)
    try:
        broadcast_shapes(tolerance.shape, x.shape[:-2])
    except ValueError:
        raise ValueError(f"{operation}: rtol of shape {tolerance.shape} does not fit shape {x.shape}") from None
    return values > values[..., :1] * tolerance[..., None]


def matrix_rank(x: ArrayLike, /, *, rtol: ArrayLike | None = None, out: Out = None) -> NDArray:
    """How many singular values exceed `rtol` times the largest. The default is `max(rows, columns) * eps`."""
    x = as_matrices("matrix_rank", x)
    return count_nonzero(_significant("matrix_rank", x, singular_values("matrix_rank", x), rtol), axis=-1, out=out)


def pinv(x: ArrayLike, /, *, rtol: ArrayLike | None = None, out: Out = None) -> NDArray:
    """The Moore-Penrose pseudo-inverse, from the singular values that `matrix_rank` counts."""
    x = as_matrices("pinv", x)
    u, values, vh = singular_triplets("pinv", x, full_matrices=False)
    divisors = _core.apply("where", None, _significant("pinv", x, values, rtol), values, math.inf)
    scaled = divide(vh, divisors[..., None])
    shape = (*scaled.shape[:-2], x.shape[-1], x.shape[-2])
    result = _core.Result("pinv", out, shape, dtypes_for("pinv", x)[0])
    matmul(scaled.mT, u.mT, out=result.array)
    if u.dtype.kind == "c":
        conj(result.array, out=result.array)
    return result.done()


def lstsq(a: ArrayLike, b: ArrayLike, rcond: float | None = None) -> LstsqResult:
    """The shortest x that minimises the length of `a @ x - b`, for a single matrix, as in NumPy.

    Singular values up to `rcond` times the largest count as zero; the default is `max(rows, columns) * eps`.
    LinAlgError for NaN or infinity.
    """
    a, b = _core.asarray(a), _core.asarray(b)
    if a.ndim != 2 or b.ndim not in (1, 2) or len(a) != len(b):
        raise LinAlgError(f"lstsq: needs a matrix and a right-hand side of as many rows, not {a.shape} and {b.shape}")
    dtype, working = dtypes_for("lstsq", a, b)
    (m, n), columns = a.shape, b if b.ndim == 2 else b[:, None]
    sides = columns.shape[1]
    padded_shape = (max(m, n), max(sides, 1))  # LAPACK refuses an empty right-hand side
    require_memory("lstsq", a, m * n + math.prod(padded_shape), working)
    require_lapack_size("lstsq", a, max(m * n, math.prod(padded_shape)))
    padded = empty_columns("lstsq", padded_shape, working)
    _core.assign(padded, False)
    _core.assign(padded[:m, :sides], columns)
    values, rank = _core.empty("lstsq", min(m, n), real_dtype(working)), _core.empty("lstsq", (), int64, True)
    cutoff = max(m, n) * finfo(working).eps if rcond is None else rcond
    _core.run_on_matrices(
        "lstsq", "lstsq", copy_to_columns("lstsq", a, working), padded, values[:, None], rank[None, None], cutoff=cutoff
    )
    distances = vector_norm(padded[n:, : sides if m > n == int(rank) else 0], axis=0)
    solution = _core.copy(padded[:n, :sides] if b.ndim == 2 else padded[:n, 0], dtype, True)
    return LstsqResult(solution, narrowed(multiply(distances, distances), dtype), rank, narrowed(values, dtype))
