"""Rank, the pseudo-inverse and least squares, which all disregard the smallest singular values."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

from numpy.linalg import LinAlgError

from nd64 import _core
from nd64._base.dtypes import finfo, int64
from nd64._ops.elementwise import conj
from nd64._ops.products import gemm
from nd64._ops.searching import count_nonzero
from nd64._ops.views import broadcast_shapes, broadcast_to
from nd64.linalg._minimizing import Minimum, Penalty, minimize
from nd64.linalg._stacks import (
    as_streamed_matrices,
    dtypes_for,
    empty_columns,
    in_columns,
    real_result,
    require_memory,
    unread_or_array,
    with_headroom,
)
from nd64.linalg._svd import scaled_values, whole_triplets
from nd64.linalg._tall import Shortening
from nd64.linalg._tree import is_oblong, is_tall

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, DType, Out, Shaped

_LONGEST_COUNTED_SIDE = 128  # the error of a product stops growing at 128 eps, so the cutoff does too


class LstsqResult(NamedTuple):
    """`residuals` are the squared distances, and are empty unless the matrix is tall and of full rank."""

    solution: NDArray
    residuals: NDArray
    rank: NDArray
    singular_values: NDArray


def default_cutoff(shape: tuple[int, ...], working: DType) -> float:
    """The standard's is the long side times eps, which in float32 reaches 1 at 8 million rows."""
    short, long = sorted(shape[-2:])
    return max(short, min(long, _LONGEST_COUNTED_SIDE)) * finfo(working).eps


def _tolerances(operation: str, x: NDArray, working: DType, rtol: ArrayLike | None, other: ArrayLike | None) -> NDArray:
    if rtol is not None and other is not None:
        raise ValueError(f"{operation}: give one tolerance, not two")
    rtol = other if rtol is None else rtol
    tolerance = _core.asarray(default_cutoff(x.shape, working) if rtol is None else rtol)
    try:
        broadcast_shapes(tolerance.shape, x.shape[:-2])
    except ValueError:
        raise ValueError(f"{operation}: rtol of shape {tolerance.shape} does not fit shape {x.shape}") from None
    return tolerance[..., None]


def matrix_rank(
    x: ArrayLike, /, tol: ArrayLike | None = None, *, rtol: ArrayLike | None = None, out: Out = None
) -> NDArray:
    """How many singular values exceed `rtol` times the largest, or else exceed `tol`.

    The default is `max(rows, columns) * eps`, but the longer side counts for at most 128, or the shorter if more.
    """
    x = as_streamed_matrices("matrix_rank", x)
    _, working = dtypes_for("matrix_rank", x)
    tolerances = _tolerances("matrix_rank", x, working, rtol, tol)
    values, scale = scaled_values("matrix_rank", working, x)
    return count_nonzero(values > (values[..., :1] if tol is None else scale) * tolerances, axis=-1, out=out)


def _inverse_adjoint(x: NDArray, working: DType, tolerances: NDArray, scale: float) -> NDArray:
    u, values, vh = whole_triplets("pinv", working, x)
    divisors = _core.apply("where", None, values > values[..., :1] * tolerances, values, math.inf)
    return gemm(u, vh / divisors[..., None], alpha=scale)


def pinv(x: ArrayLike, /, rcond: ArrayLike | None = None, *, rtol: ArrayLike | None = None, out: Out = None) -> NDArray:
    """The Moore-Penrose pseudo-inverse, from the singular values that `matrix_rank` counts. `rcond` is `rtol`."""
    x = as_streamed_matrices("pinv", x)
    dtype, working = dtypes_for("pinv", x)
    tolerances = _tolerances("pinv", x, working, rtol, rcond)
    if is_oblong(x):
        x = broadcast_to(x, (*broadcast_shapes(tolerances.shape[:-1], x.shape[:-2]), *x.shape[-2:]))
        adjoint = empty_columns("pinv", x.shape, working)
        tall, room = (x, adjoint) if is_tall(x) else (x.mT, adjoint.mT)
        step = Shortening("pinv", working, tall, room)
        step.expand(_inverse_adjoint(step.shorter, step.shorter.dtype, tolerances, step.scale))
    else:
        require_memory("pinv", x, 3 * x.shape[-2] * x.shape[-1], working)
        x, scale = with_headroom("pinv", x, working)
        adjoint = _inverse_adjoint(x, working, tolerances, scale)
    if working.kind == "c":
        conj(adjoint, out=adjoint)
    return _core.deliver("pinv", in_columns("pinv", adjoint, dtype).mT, out)


def check_problem(a: Shaped, b: Shaped, working: DType, rcond: float | None, ridge: float) -> Penalty:
    if len(a.shape) != 2 or len(b.shape) not in (1, 2) or a.shape[0] != b.shape[0]:
        raise LinAlgError(f"lstsq: needs a matrix and a right-hand side of as many rows, not {a.shape} and {b.shape}")
    if not 0 <= ridge < math.inf:
        raise ValueError(f"lstsq: ridge must be finite and not negative, but is {ridge}")
    if rcond is None:
        rcond = default_cutoff(a.shape, working)
    return Penalty(float(rcond) if 0 < rcond < 1 else finfo(working).eps / 2, math.sqrt(ridge))  # as LAPACK takes it


def as_result(found: Minimum, a_shape: tuple[int, ...], b_shape: tuple[int, ...], dtype: DType) -> LstsqResult:
    sides = math.prod(b_shape[1:])
    solution = found.solution[:, :sides] if b_shape[1:] else found.solution[:, 0]
    if found.distances is not None and a_shape[0] > a_shape[1] == found.rank:
        residuals = found.distances[:sides] * found.distances[:sides]
    else:
        residuals = found.values[:0]
    rank = _core.copy(_core.asarray(found.rank), int64)
    solution = (
        solution.astype(dtype, copy=False) if _core.is_contiguous(solution) else _core.copy(solution, dtype, True)
    )
    return LstsqResult(solution, real_result(residuals, dtype), rank, real_result(found.values, dtype))


def as_sides(b: NDArray) -> NDArray:
    """A matrix with at least one column."""
    return b[:, None] if b.ndim == 1 else b if b.shape[1] else broadcast_to(False, (len(b), 1))


def lstsq(a: ArrayLike, b: ArrayLike, rcond: float | None = None, *, ridge: float = 0.0) -> LstsqResult:
    """The shortest x that minimises `norm(a @ x - b) ** 2 + ridge * norm(x) ** 2`, for a single matrix, as in NumPy.

    Singular values up to `rcond` times the largest count as zero; the default is that of `matrix_rank`. The other
    results leave the ridge out. LinAlgError for NaN or infinity.
    """
    a, b = unread_or_array(a), unread_or_array(b)
    dtype, working = dtypes_for("lstsq", a, b)
    penalty = check_problem(a, b, working, rcond, ridge)
    return as_result(minimize(working, a, as_sides(b), penalty), a.shape, b.shape, dtype)
