"""Rank, the pseudo-inverse and least squares, which all disregard the smallest singular values."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

from numpy.linalg import LinAlgError

from nd64 import _core
from nd64._base.dtypes import finfo, int64, real_dtype
from nd64._ops.elementwise import conj, divide, multiply
from nd64._ops.products import gemm
from nd64._ops.searching import count_nonzero
from nd64._ops.views import broadcast_shapes
from nd64.linalg._decompositions import bounded_singular_values, reduced_triplets
from nd64.linalg._norms import vector_norm
from nd64.linalg._stacks import (
    as_matrices,
    copy_to_columns,
    dtypes_for,
    empty_columns,
    narrowed,
    require_lapack_size,
    require_memory,
    with_headroom,
)
from nd64.linalg._tall import Shortening, is_tall, prepared, shortened

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, DType, Out

_LONGEST_COUNTED_SIDE = 128  # the error of a product stops growing at 128 eps, so the cutoff does too


class LstsqResult(NamedTuple):
    """`residuals` are the squared distances, and are empty unless the matrix is tall and of full rank."""

    solution: NDArray
    residuals: NDArray
    rank: NDArray
    singular_values: NDArray


def _default_cutoff(x: NDArray, working: DType) -> float:
    """The standard's is the long side times eps, which in float32 reaches 1 at 8 million rows."""
    short, long = sorted(x.shape[-2:])
    return max(short, min(long, _LONGEST_COUNTED_SIDE)) * finfo(working).eps


def _significant(operation: str, x: NDArray, values: NDArray, rtol: ArrayLike | None) -> NDArray:
    tolerance = _core.asarray(_default_cutoff(x, values.dtype) if rtol is None else rtol)
    try:
        broadcast_shapes(tolerance.shape, x.shape[:-2])
    except ValueError:
        raise ValueError(f"{operation}: rtol of shape {tolerance.shape} does not fit shape {x.shape}") from None
    return values > values[..., :1] * tolerance[..., None]


def matrix_rank(x: ArrayLike, /, *, rtol: ArrayLike | None = None, out: Out = None) -> NDArray:
    """How many singular values exceed `rtol` times the largest.

    The default is `max(rows, columns) * eps`, but the longer side counts for at most 128, or the shorter if more.
    """
    x = as_matrices("matrix_rank", x)
    x, _ = prepared("matrix_rank", x, dtypes_for("matrix_rank", x)[1])
    values = bounded_singular_values("matrix_rank", x)
    return count_nonzero(_significant("matrix_rank", x, values, rtol), axis=-1, out=out)


def pinv(x: ArrayLike, /, *, rtol: ArrayLike | None = None, out: Out = None) -> NDArray:
    """The Moore-Penrose pseudo-inverse, from the singular values that `matrix_rank` counts."""
    x = as_matrices("pinv", x)
    dtype, working = dtypes_for("pinv", x)
    x, scale = prepared("pinv", x, working)
    u, values, vh = reduced_triplets("pinv", x)
    divisors = _core.apply("where", None, _significant("pinv", x, values, rtol), values, math.inf)
    scaled = divide(vh, divisors[..., None])
    shape = (*scaled.shape[:-2], x.shape[-1], x.shape[-2])
    result = _core.Result("pinv", out, shape, dtype)
    gemm(scaled.mT, u.mT, alpha=scale, out=result.array)
    if u.dtype.kind == "c":
        conj(result.array, out=result.array)
    return result.done()


def _minimize(a: NDArray, b: NDArray, cutoff: float, working: DType) -> tuple[NDArray, NDArray, NDArray]:
    """The solution, the rank and the singular values."""
    while is_tall(a):
        a, b = shortened("lstsq", working, a, b)
    if is_tall(a.mT):  # a = shorter.T @ Q.T, so the shortest solution is made of the columns of conj(Q)
        step = Shortening("lstsq", working, a.mT)
        solution, rank, values = _minimize(step.shorter.mT, b, cutoff, working)
        return conj(step.expand(conj(solution))), rank, values
    (m, n), sides = a.shape, b.shape[1]
    padded_shape = (max(m, n), max(sides, 1))  # LAPACK refuses an empty right-hand side
    require_memory("lstsq", a, m * n + math.prod(padded_shape), working)
    require_lapack_size("lstsq", a, max(m * n, math.prod(padded_shape)))
    padded = empty_columns("lstsq", padded_shape, working)
    _core.assign(padded, False)
    _core.assign(padded[:m, :sides], b)
    values, rank = _core.empty("lstsq", min(m, n), real_dtype(working)), _core.empty("lstsq", (), int64, True)
    _core.run_on_matrices(
        "lstsq", "lstsq", copy_to_columns("lstsq", a, working), padded, values[:, None], rank[None, None], cutoff=cutoff
    )
    return padded[:n, :sides], rank, values


def lstsq(a: ArrayLike, b: ArrayLike, rcond: float | None = None) -> LstsqResult:
    """The shortest x that minimises the length of `a @ x - b`, for a single matrix, as in NumPy.

    Singular values up to `rcond` times the largest count as zero; the default is that of `matrix_rank`.
    LinAlgError for NaN or infinity.
    """
    a, b = _core.asarray(a), _core.asarray(b)
    if a.ndim != 2 or b.ndim not in (1, 2) or len(a) != len(b):
        raise LinAlgError(f"lstsq: needs a matrix and a right-hand side of as many rows, not {a.shape} and {b.shape}")
    dtype, working = dtypes_for("lstsq", a, b)
    a, a_scale = prepared("lstsq", a, working)
    columns = b if b.ndim == 2 else b[:, None]
    columns, b_scale = with_headroom("lstsq", columns, working, "has NaN or infinity on its right-hand side")
    solution, rank, values = _minimize(a, columns, _default_cutoff(a, working) if rcond is None else rcond, working)
    if a.shape[0] > a.shape[1] == int(rank):
        distances = vector_norm(gemm(a, solution, columns, alpha=-1), axis=0)
    else:
        distances = _core.empty("lstsq", 0, values.dtype)
    if a_scale != 1 or b_scale != 1:
        solution, distances, values = solution * (a_scale / b_scale), distances / b_scale, values / a_scale
    solution = _core.copy(solution if b.ndim == 2 else solution[:, 0], dtype, True)
    return LstsqResult(solution, narrowed(multiply(distances, distances), dtype), rank, narrowed(values, dtype))
