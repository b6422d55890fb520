"""Cholesky, LU and triangular matrices: the work that is blocked over nd64's own threads."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, NamedTuple

from nd64 import _core
from nd64._base.dtypes import int64, is_inexact, real_dtype
from nd64._ops.elementwise import multiply
from nd64._ops.products import matmul, scaling_dtype
from nd64.linalg._stacks import (
    as_matrices,
    as_square_matrices,
    common_batch,
    copy_to_columns,
    dtypes_for,
    narrowed,
    require_memory,
    set_identity,
)

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, DType, Out


class SlogdetResult(NamedTuple):
    """The determinant is `sign * exp(logabsdet)`."""

    sign: NDArray
    logabsdet: NDArray


class _InPlaceResult:
    """A result that is computed in place in `work`: `out` itself, if BLAS can use that."""

    def __init__(
        self, operation: str, out: Out, shape: tuple[int, ...], dtypes: tuple[DType, DType], *reading: NDArray
    ) -> None:
        dtype, working = dtypes
        self._result = _core.Result(operation, out, shape, dtype, reading, exact=True, contiguous=True)
        self.work = self._result.array if dtype == working else _core.empty(operation, shape, working)

    def done(self) -> NDArray:
        _core.assign(self._result.array, self.work)
        return self._result.done()


def cholesky(x: ArrayLike, /, *, upper: bool = False, out: Out = None) -> NDArray:
    """The lower factor L of `x = L @ L.conj().T`, or its conjugate transpose if `upper`.

    Only that triangle of `x` is read, and `out` may be `x`. LinAlgError unless `x` is positive definite.
    """
    x = as_square_matrices("cholesky", x)
    dtypes = dtypes_for("cholesky", x)
    if out is None:
        require_memory("cholesky", x, x.shape[-1] ** 2, dtypes[1])
    result = _InPlaceResult("cholesky", out, x.shape, dtypes)
    _core.assign(result.work, x)
    _core.run_on_matrices("cholesky", "cholesky", result.work.mT if upper else result.work)
    return result.done()


def _lu_operands(operation: str, x: NDArray, working: DType) -> tuple[NDArray, NDArray]:
    return copy_to_columns(operation, x, working), _core.empty(operation, (*x.shape[:-1], 1), int64)


def _factor_lu(operation: str, x: NDArray, working: DType) -> tuple[NDArray, NDArray]:
    factors, pivots = _lu_operands(operation, x, working)
    _core.run_on_matrices(operation, "lu", factors, pivots)
    return factors, pivots


def solve(x1: ArrayLike, x2: ArrayLike, /, *, out: Out = None) -> NDArray:
    """The x of `x1 @ x = x2`, over stacks that broadcast. `x2` is a vector only if it has a single axis.

    `out` may be `x2`. LinAlgError if `x1` is singular.
    """
    a, x2 = as_square_matrices("solve", x1), _core.asarray(x2)
    n, is_vector = a.shape[-1], x2.ndim == 1
    b = x2[:, None] if is_vector else x2
    if b.ndim == 0 or b.shape[-2] != n:
        raise ValueError(f"solve: matrices of shape {a.shape} do not fit a right-hand side of shape {x2.shape}")
    dtypes = dtypes_for("solve", a, b)
    require_memory("solve", a, n * (n + (b.shape[-1] if out is None else 0)), dtypes[1])
    result = _InPlaceResult("solve", out, common_batch("solve", a, b) + x2.shape[-2:], dtypes)
    factors = _factor_lu("solve", a, dtypes[1])
    _core.assign(result.work, x2)
    _core.run_on_matrices("solve", "lu_solve", result.work[..., None] if is_vector else result.work, *factors)
    return result.done()


def _invert(operation: str, x: NDArray, out: Out) -> NDArray:
    dtypes = dtypes_for(operation, x)
    require_memory(operation, x, x.shape[-1] ** 2 * (2 if out is None else 1), dtypes[1])
    result = _InPlaceResult(operation, out, x.shape, dtypes)
    factors = _factor_lu(operation, x, dtypes[1])
    set_identity(result.work)
    _core.run_on_matrices(operation, "lu_solve", result.work, *factors)
    return result.done()


def inv(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """The inverse of each matrix. `out` may be `x`. LinAlgError if one is singular."""
    return _invert("inv", as_square_matrices("inv", x), out)


def _determinant(operation: str, x: ArrayLike, logarithm: bool) -> list[NDArray]:
    x = as_square_matrices(operation, x)
    dtype, working = dtypes_for(operation, x)
    require_memory(operation, x, x.shape[-1] ** 2, working)
    parts = [_core.empty(operation, x.shape[:-2], own) for own in (working, real_dtype(working))[: 1 + logarithm]]
    value, *rest = (part[..., None, None] for part in parts)
    _core.run_on_matrices(operation, "determinant", value, *_lu_operands(operation, x, working), *rest)
    return [narrowed(part, dtype) for part in parts]


def det(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """The determinant of each matrix. It overflows or underflows only if the true value does."""
    return _core.deliver("det", _determinant("det", x, logarithm=False)[0], out)


def slogdet(x: ArrayLike, /) -> SlogdetResult:
    """The sign of each determinant and the logarithm of its magnitude; 0 and -inf for a singular matrix."""
    return SlogdetResult(*_determinant("slogdet", x, logarithm=True))


def matrix_power(x: ArrayLike, n: int, /, *, out: Out = None) -> NDArray:
    """Each matrix to an integer power, by repeated squaring. A negative power inverts first."""
    x = as_square_matrices("matrix_power", x)
    try:
        n = operator.index(n)
    except TypeError:
        raise TypeError(f"matrix_power: the exponent must be an integer, not {n!r}") from None
    if abs(n) > 1 and is_inexact(x.dtype) and x.itemsize < 4:  # a lower power could overflow a small float
        dtype, working = dtypes_for("matrix_power", x)
        return _core.deliver("matrix_power", narrowed(matrix_power(_core.copy(x, working), n), dtype), out)
    if n < 0:
        x, n = _invert("matrix_power", x, None), -n
    if n <= 1:
        result = _core.Result("matrix_power", out, x.shape, x.dtype)
        if n == 0:
            set_identity(result.array)
        else:
            _core.assign(result.array, x)
        return result.done()
    power = x
    for bit in f"{n:b}"[1:]:
        power = matmul(power, power)
        if bit == "1":
            power = matmul(power, x)
    return _core.deliver("matrix_power", power, out)


def _apply_triangle(
    operation: str, a: ArrayLike, b: ArrayLike, transpose: bool, rightside: bool, lower: bool, alpha: complex, out: Out
) -> NDArray:
    a, b = as_square_matrices(operation, a), as_matrices(operation, b)
    if a.shape[-1] != b.shape[-1 if rightside else -2]:
        side = "right" if rightside else "left"
        raise ValueError(f"{operation}: shape {a.shape} does not fit on the {side} of shape {b.shape}")
    alpha = _core.item(_core.asarray(alpha))
    _, working = dtypes = dtypes_for(operation, a, b, alpha)
    usable = a.dtype == working and _core.is_matrix_stack(a)
    new_elements = (0 if usable else a.shape[-1] ** 2) + (b.shape[-2] * b.shape[-1] if out is None else 0)
    require_memory(operation, a, new_elements, working)
    result = _InPlaceResult(operation, out, common_batch(operation, a, b) + b.shape[-2:], dtypes, a)
    if not usable:
        a = copy_to_columns(operation, a.mT, working).mT
    _core.assign(result.work, b)
    if alpha != 1:
        multiply(result.work, _core.as_values(alpha, scaling_dtype(operation, working, alpha)), out=result.work)
    if bool(transpose) != bool(rightside):  # x @ a is the transpose of a.T @ x.T
        a, lower = a.mT, not lower
    _core.run_on_matrices(operation, operation, result.work.mT if rightside else result.work, a, lower=lower)
    return result.done()


def trsm(
    a: ArrayLike,
    b: ArrayLike,
    transpose: bool = False,
    rightside: bool = False,
    lower: bool = True,
    alpha: complex = 1.0,
    *,
    out: Out = None,
) -> NDArray:
    """The x of `op(a) @ x = alpha * b`, or of `x @ op(a) = alpha * b` if `rightside`; stacks broadcast.

    Only the `lower` or upper triangle of `a` is read, and op transposes it on request, without conjugating.
    `out` may be `b`. LinAlgError if there is a zero on the diagonal.
    """
    return _apply_triangle("trsm", a, b, transpose, rightside, lower, alpha, out)


def trmm(
    a: ArrayLike,
    b: ArrayLike,
    transpose: bool = False,
    rightside: bool = False,
    lower: bool = True,
    alpha: complex = 1.0,
    *,
    out: Out = None,
) -> NDArray:
    """`alpha * op(a) @ b`, or `alpha * b @ op(a)` if `rightside`, for a triangular `a`.

    The rest is as in `trsm`.
    """
    return _apply_triangle("trmm", a, b, transpose, rightside, lower, alpha, out)
