"""Cholesky, LU and triangular matrices: the work that is blocked over nd64's own threads."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Literal, NamedTuple

from nd64 import _core
from nd64._base.dtypes import int64, is_inexact, real_dtype
from nd64._ops.creation import eye
from nd64._ops.elementwise import multiply
from nd64._ops.products import matmul, scaling_dtype
from nd64.linalg._stacks import (
    as_matrices,
    as_square_matrices,
    common_batch,
    copy_to_columns,
    dtypes_for,
    narrowed,
    set_identity,
)
from nd64.linalg._tiny import is_tiny_stack, tiny_result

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


def _factor_cholesky(operation: str, x: NDArray, dtypes: tuple[DType, DType], upper: bool, out: Out) -> NDArray:
    will_spill = out is None and x.ndim == 2 and x.nbytes > _core.memory_room()
    if will_spill and x.dtype == dtypes[1] and _core.is_matrix_stack(x):  # so each page is written once, or never
        factor = _core.empty(operation, x.shape, x.dtype, True)
        _core.run_on_matrices(operation, "cholesky", *(part.mT if upper else part for part in (factor, x)))
        return factor
    result = _InPlaceResult(operation, out, x.shape, dtypes)
    _core.assign(result.work, x)
    _core.run_on_matrices(operation, "cholesky", result.work.mT if upper else result.work)
    return result.done()


def cholesky(x: ArrayLike, /, *, upper: bool = False, out: Out = None) -> NDArray:
    """The lower factor L of `x = L @ L.conj().T`, or its conjugate transpose if `upper`.

    Only that triangle of `x` is read, and `out` may be `x`. LinAlgError unless `x` is positive definite.
    """
    x = as_square_matrices("cholesky", x)
    dtypes = dtypes_for("cholesky", x)
    if (factor := tiny_result("cholesky", "cholesky", x.shape, dtypes[0], x.mT if upper else x)) is not None:
        return _core.deliver("cholesky", _core.copy(factor.mT, None, True) if upper else factor, out)
    return _factor_cholesky("cholesky", x, dtypes, upper, out)


def _lu_operands(operation: str, x: NDArray, working: DType) -> tuple[NDArray, NDArray]:
    return copy_to_columns(operation, x, working), _core.empty(operation, (*x.shape[:-1], 1), int64)


def _factor_lu(operation: str, x: NDArray, working: DType) -> tuple[NDArray, NDArray]:
    factors, pivots = _lu_operands(operation, x, working)
    _core.run_on_matrices(operation, "lu", factors, pivots)
    return factors, pivots


def _as_sides(operation: str, a: NDArray, sides: NDArray) -> tuple[NDArray, tuple[int, ...]]:
    """The right-hand sides as matrices, and the shape of the solution."""
    b = sides[:, None] if sides.ndim == 1 else sides
    if b.ndim == 0 or b.shape[-2] != a.shape[-1]:
        raise ValueError(
            f"{operation}: matrices of shape {a.shape} do not fit a right-hand side of shape {sides.shape}"
        )
    return b, common_batch(operation, a, b) + sides.shape[-2:]


def _usable(operation: str, a: NDArray, working: DType) -> NDArray:
    """Triangles where they lie, if the core can read them there."""
    return a if a.dtype == working and _core.is_matrix_stack(a) else copy_to_columns(operation, a.mT, working).mT


def _solve_factored(
    operation: str, method: str, sides: NDArray, dtypes: tuple[DType, DType], out: Out, *factors: NDArray
) -> NDArray:
    result = _InPlaceResult(operation, out, _as_sides(operation, factors[0], sides)[1], dtypes, *factors)
    _core.assign(result.work, sides)
    _core.run_on_matrices(operation, method, result.work[..., None] if sides.ndim == 1 else result.work, *factors)
    return result.done()


def solve(x1: ArrayLike, x2: ArrayLike, /, *, assume_a: Literal["gen", "pos"] = "gen", out: Out = None) -> NDArray:
    """The x of `x1 @ x = x2`, over stacks that broadcast. `x2` is a vector only if it has a single axis.

    `out` may be `x2`. LinAlgError if `x1` is singular. With `assume_a="pos"` it must be positive definite, only its
    lower triangle is read, and the work is halved.
    """
    if assume_a not in ("gen", "pos"):
        raise ValueError(f"solve: assume_a must be 'gen' or 'pos', not {assume_a!r}")
    a, sides = as_square_matrices("solve", x1), _core.asarray(x2)
    b, shape = _as_sides("solve", a, sides)
    _, working = dtypes = dtypes_for("solve", a, b)
    if assume_a == "pos":
        factor = _factor_cholesky("solve", a, (working, working), False, None)
        return _solve_factored("solve", "cholesky_solve", sides, dtypes, out, factor)
    if (x := tiny_result("solve", "solve", (*shape, 1) if sides.ndim == 1 else shape, dtypes[0], a, b)) is not None:
        return _core.deliver("solve", x[..., 0] if sides.ndim == 1 else x, out)
    return _solve_factored("solve", "lu_solve", sides, dtypes, out, *_factor_lu("solve", a, working))


def cho_solve(factor: ArrayLike, b: ArrayLike, /, *, out: Out = None) -> NDArray:
    """`solve`, given the lower `factor` that `cholesky` returns. Only that triangle is read."""
    if isinstance(factor, tuple) and len(factor) == 2 and isinstance(factor[1], bool):
        raise TypeError("cho_solve: needs the lower factor alone, not SciPy's pair of a factor and a flag")
    lower, sides = as_square_matrices("cho_solve", factor), _core.asarray(b)
    dtypes = dtypes_for("cho_solve", lower, _as_sides("cho_solve", lower, sides)[0])
    return _solve_factored("cho_solve", "cholesky_solve", sides, dtypes, out, _usable("cho_solve", lower, dtypes[1]))


def _invert(operation: str, x: NDArray, out: Out) -> NDArray:
    dtypes = dtypes_for(operation, x)
    if is_tiny_stack(x, dtypes[0]):
        inverse = tiny_result(operation, "solve", x.shape, dtypes[0], x, eye(x.shape[-1]))
        if inverse is not None:
            return _core.deliver(operation, inverse, out)
    result = _InPlaceResult(operation, out, x.shape, dtypes)
    factors = _factor_lu(operation, x, dtypes[1])
    set_identity(result.work)
    _core.run_on_matrices(operation, "lu_invert", result.work, *factors)
    return result.done()


def inv(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """The inverse of each matrix. `out` may be `x`. LinAlgError if one is singular."""
    return _invert("inv", as_square_matrices("inv", x), out)


def _determinant(operation: str, x: ArrayLike, logarithm: bool) -> list[NDArray]:
    x = as_square_matrices(operation, x)
    dtype, working = dtypes_for(operation, x)
    if not logarithm and (found := tiny_result(operation, "determinant", (*x.shape[:-2], 1, 1), dtype, x)) is not None:
        return [found[..., 0, 0]]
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


def matrix_power(x: ArrayLike, /, n: int, *, out: Out = None) -> NDArray:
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
    a, given = as_square_matrices(operation, a), _core.asarray(b)
    as_matrix = (..., None, slice(None)) if rightside else (..., None)
    b = given[as_matrix] if given.ndim == 1 else as_matrices(operation, given)
    if a.shape[-1] != b.shape[-1 if rightside else -2]:
        side = "right" if rightside else "left"
        raise ValueError(f"{operation}: shape {a.shape} does not fit on the {side} of shape {given.shape}")
    alpha = _core.item(_core.asarray(alpha))
    _, working = dtypes = dtypes_for(operation, a, b, alpha)
    result = _InPlaceResult(operation, out, common_batch(operation, a, b) + given.shape[-2:], dtypes, a)
    a, work = _usable(operation, a, working), result.work[as_matrix] if given.ndim == 1 else result.work
    _core.assign(work, b)
    if alpha != 1:
        multiply(work, _core.as_values(alpha, scaling_dtype(operation, working, alpha)), out=work)
    if bool(transpose) != bool(rightside):  # x @ a is the transpose of a.T @ x.T
        a, lower = a.mT, not lower
    _core.run_on_matrices(operation, operation, work.mT if rightside else work, a, lower=lower)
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
    `b` may be a vector, and `out` may be `b`. LinAlgError if there is a zero on the diagonal.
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
