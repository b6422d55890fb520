"""Eigenvalue, QR and singular value decompositions. The matrices that they return are column-major."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, NamedTuple, overload

from nd64 import _core
from nd64._base.dtypes import complex64, real_dtype
from nd64._ops.elementwise import conj
from nd64.linalg._qr import qr_factors, qr_triangle
from nd64.linalg._stacks import (
    as_square_matrices,
    as_streamed_matrices,
    copy_to_columns,
    dtypes_for,
    empty_columns,
    in_columns,
    real_result,
    require_lapack_size,
    require_memory,
)
from nd64.linalg._svd import reduced_triplets, singular_values, whole_triplets
from nd64.linalg._tiny import tiny_factors
from nd64.linalg._tree import doubled

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Out

_LARGEST_DOUBLED_EIGENPROBLEM = 512  # single precision would save little time, and lose the small eigenvalues


class EighResult(NamedTuple):
    """Real eigenvalues in ascending order, and orthonormal eigenvectors as columns."""

    eigenvalues: NDArray
    eigenvectors: NDArray


class EigResult(NamedTuple):
    """Complex eigenvalues in no particular order, and unit eigenvectors as columns."""

    eigenvalues: NDArray
    eigenvectors: NDArray


class QRResult(NamedTuple):
    """Q has orthonormal columns and R is upper triangular."""

    Q: NDArray
    R: NDArray


class SVDResult(NamedTuple):
    """The matrix is `(U * S) @ Vh`, with S in descending order."""

    U: NDArray
    S: NDArray
    Vh: NDArray


def _hermitian_eigen(operation: str, x: ArrayLike, triangle: str, vectors: bool) -> list[NDArray]:
    if triangle not in ("L", "U", "l", "u"):
        raise ValueError(f"{operation}: UPLO must be 'L' or 'U', not {triangle!r}")
    x = as_square_matrices(operation, x)
    dtype, working = dtypes_for(operation, x)
    upper = triangle in "Uu"
    if tiny := tiny_factors(operation, "eigh", x.mT if upper else x, dtype, 1, *[x.shape[-1]] * vectors):
        return [tiny[0][..., 0], *tiny[1:]]
    if x.shape[-1] <= _LARGEST_DOUBLED_EIGENPROBLEM:
        working = doubled(working)
    require_memory(operation, x, x.shape[-1] ** 2 * (3 if vectors else 1), working)
    if vectors or working.kind == "c":
        require_lapack_size(operation, x, x.shape[-1] ** 2)
    a = copy_to_columns(operation, x.mT if upper else x, working)
    if upper and working.kind == "c":
        conj(a, out=a)
    values = _core.empty(operation, x.shape[:-1], real_dtype(working))
    wanted = [a] if vectors else []
    _core.run_on_matrices(operation, "eigh", a, values[..., None], *wanted)
    return [real_result(values, dtype), *(in_columns(operation, part, dtype) for part in wanted)]


def eigh(x: ArrayLike, /, UPLO: Literal["L", "U"] = "L") -> EighResult:
    """The eigenvalues and eigenvectors of symmetric or Hermitian matrices.

    Only the triangle that `UPLO` names is read. LinAlgError if it holds NaN or infinity.
    """
    return EighResult(*_hermitian_eigen("eigh", x, UPLO, vectors=True))


def eigvalsh(x: ArrayLike, /, UPLO: Literal["L", "U"] = "L", *, out: Out = None) -> NDArray:
    """The eigenvalues of `eigh`, in less time and a third of the memory."""
    return _core.deliver("eigvalsh", _hermitian_eigen("eigvalsh", x, UPLO, vectors=False)[0], out)


def _general_eigen(operation: str, x: ArrayLike, vectors: bool) -> list[NDArray]:
    x = as_square_matrices(operation, x)
    _, working = dtypes_for(operation, x)
    dtype = _core.result_dtype(operation, working, complex64)
    copies = 1 if not vectors else 2 if dtype == working else 4
    require_memory(operation, x, x.shape[-1] ** 2 * copies, working)
    require_lapack_size(operation, x, x.shape[-1] ** 2)
    values = _core.empty(operation, x.shape[:-1], dtype)
    wanted = [empty_columns(operation, x.shape, dtype)] if vectors else []
    _core.run_on_matrices(operation, "eig", copy_to_columns(operation, x, working), values[..., None], *wanted)
    return [values, *wanted]


def eig(x: ArrayLike, /) -> EigResult:
    """The eigenvalues and right eigenvectors of square matrices, always complex.

    LinAlgError for NaN or infinity.
    """
    return EigResult(*_general_eigen("eig", x, vectors=True))


def eigvals(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """The eigenvalues of `eig`."""
    return _core.deliver("eigvals", _general_eigen("eigvals", x, vectors=False)[0], out)


@overload
def qr(x: ArrayLike, /, mode: Literal["reduced", "complete"] = "reduced") -> QRResult: ...
@overload
def qr(x: ArrayLike, /, mode: Literal["r"]) -> NDArray: ...
def qr(x: ArrayLike, /, mode: Literal["reduced", "complete", "r"] = "reduced") -> QRResult | NDArray:
    """The factors of `x = Q @ R`.

    Q has `min(rows, columns)` columns, or is square if `mode` is "complete". "r" gives R alone, in one pass.
    """
    if mode not in ("reduced", "complete", "r"):
        raise ValueError(f"qr: mode must be 'reduced', 'complete' or 'r', not {mode!r}")
    x = as_streamed_matrices("qr", x)
    dtype, working = dtypes_for("qr", x)
    if mode == "r":
        return in_columns("qr", qr_triangle("qr", working, x), dtype)
    return QRResult(*(in_columns("qr", part, dtype) for part in qr_factors("qr", working, x, mode == "complete")))


@overload
def svd(x: ArrayLike, /, full_matrices: bool = True, compute_uv: Literal[True] = True) -> SVDResult: ...
@overload
def svd(x: ArrayLike, /, full_matrices: bool = True, *, compute_uv: Literal[False]) -> NDArray: ...
def svd(x: ArrayLike, /, full_matrices: bool = True, compute_uv: bool = True) -> SVDResult | NDArray:
    """The singular value decomposition; without `compute_uv`, `svdvals`.

    U and Vh are square if `full_matrices`. LinAlgError for NaN or infinity.
    """
    if not compute_uv:
        return svdvals(x)
    x = as_streamed_matrices("svd", x)
    dtype, working = dtypes_for("svd", x)
    u, values, vh = whole_triplets("svd", working, x, True) if full_matrices else reduced_triplets("svd", working, x)
    return SVDResult(in_columns("svd", u, dtype), real_result(values, dtype), in_columns("svd", vh, dtype))


def svdvals(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """The singular values, in descending order."""
    x = as_streamed_matrices("svdvals", x)
    dtype, working = dtypes_for("svdvals", x)
    return _core.deliver("svdvals", real_result(singular_values("svdvals", working, x), dtype), out)
