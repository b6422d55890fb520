"""Eigenvalue, QR and singular value decompositions. The matrices that they return are column-major."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, NamedTuple

from nd64 import _core
from nd64._base.dtypes import complex64, real_dtype
from nd64._ops.elementwise import conj
from nd64.linalg._stacks import (
    LAPACK_LIMIT,
    as_matrices,
    as_square_matrices,
    copy_to_columns,
    dtypes_for,
    empty_columns,
    narrowed,
    require_lapack_size,
    require_memory,
    set_identity,
)
from nd64.linalg._tall import Shortening, is_oblong, is_tall, prepared, shortened

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Out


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
    require_memory(operation, x, x.shape[-1] ** 2 * (3 if vectors else 1), working)
    if vectors or working.kind == "c":
        require_lapack_size(operation, x, x.shape[-1] ** 2)
    upper = triangle in "Uu"
    a = copy_to_columns(operation, x.mT if upper else x, working)
    if upper and working.kind == "c":
        conj(a, out=a)
    values = _core.empty(operation, x.shape[:-1], real_dtype(working))
    wanted = [a] if vectors else []
    _core.run_on_matrices(operation, "eigh", a, values[..., None], *wanted)
    return [narrowed(part, dtype) for part in (values, *wanted)]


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


def qr(x: ArrayLike, /, *, mode: Literal["reduced", "complete"] = "reduced") -> QRResult:
    """The factors of `x = Q @ R`.

    Q has `min(rows, columns)` columns, or is square if `mode` is "complete".
    """
    if mode not in ("reduced", "complete"):
        raise ValueError(f"qr: mode must be 'reduced' or 'complete', not {mode!r}")
    x = as_matrices("qr", x)
    dtype, working = dtypes_for("qr", x)
    *batch, m, n = x.shape
    if mode == "reduced" and m * n >= LAPACK_LIMIT and is_tall(x):
        step = Shortening("qr", working, x)
        q, r = qr(step.shorter)
        return QRResult(narrowed(step.expand(q), dtype), narrowed(r, dtype))
    inner = m if mode == "complete" else min(m, n)
    advice = "; mode='reduced' needs less" if inner > n else ""
    require_memory("qr", x, m * max(n, inner) + inner * n, working, advice)
    require_lapack_size("qr", x, m * max(n, inner), advice)
    a, r = (empty_columns("qr", (*batch, m, max(n, inner)), working), empty_columns("qr", (*batch, inner, n), working))
    if n == 0:
        set_identity(a)
    else:
        _core.assign(a[..., :n], x)
        _core.run_on_matrices("qr", "qr", a, r)
    q = a if inner >= n else _core.copy(a[..., :inner])
    return QRResult(narrowed(q, dtype), narrowed(r, dtype))


def bounded_singular_values(operation: str, x: NDArray) -> NDArray:
    """In the working precision. An oblong `x` has been `prepared`."""
    _, working = dtypes_for(operation, x)
    x = x if x.shape[-2] >= x.shape[-1] else x.mT  # LAPACK is faster down columns than along rows
    while is_tall(x):
        (x,) = shortened(operation, working, x)
    *batch, m, n = x.shape
    require_memory(operation, x, m * n, working)
    require_lapack_size(operation, x, m * n)
    values = _core.empty(operation, (*batch, n), real_dtype(working))
    _core.run_on_matrices(operation, "svd", copy_to_columns(operation, x, working), values[..., None])
    return values


def singular_values(operation: str, x: NDArray) -> NDArray:
    """In the working precision."""
    if not is_oblong(x):
        return bounded_singular_values(operation, x)
    x, scale = prepared(operation, x, dtypes_for(operation, x)[1])
    return bounded_singular_values(operation, x) / scale


def reduced_triplets(operation: str, x: NDArray) -> SVDResult:
    """In the working precision, and as accurate at any length. `x` has been `prepared`."""
    if not is_oblong(x):
        return _whole_triplets(operation, x, full_matrices=False)
    if is_tall(x.mT):
        u, values, vh = reduced_triplets(operation, x.mT)
        return SVDResult(vh.mT, values, u.mT)
    step = Shortening(operation, dtypes_for(operation, x)[1], x)
    u, values, vh = reduced_triplets(operation, step.shorter)
    return SVDResult(step.expand(u), values, vh)


def _whole_triplets(operation: str, x: NDArray, full_matrices: bool) -> SVDResult:
    _, working = dtypes_for(operation, x)
    *batch, m, n = x.shape
    k = min(m, n)
    left, right = (m, n) if full_matrices else (k, k)
    advice = "; full_matrices=False needs less" if left != right else ""
    require_memory(operation, x, m * n + m * left + right * n + 3 * k * k, working, advice)
    require_lapack_size(operation, x, max(m * n, m * left, right * n), advice)
    u, vh = (
        empty_columns(operation, (*batch, m, left), working),
        empty_columns(operation, (*batch, right, n), working),
    )
    values = _core.empty(operation, (*batch, k), real_dtype(working))
    if k == 0:
        set_identity(u)
        set_identity(vh)
    _core.run_on_matrices(operation, "svd", copy_to_columns(operation, x, working), values[..., None], u, vh)
    return SVDResult(u, values, vh)


def svd(x: ArrayLike, /, *, full_matrices: bool = True) -> SVDResult:
    """The singular value decomposition.

    U and Vh are square if `full_matrices`. LinAlgError for NaN or infinity.
    """
    x = as_matrices("svd", x)
    dtype, working = dtypes_for("svd", x)
    if full_matrices or x.shape[-2] * x.shape[-1] < LAPACK_LIMIT or not is_oblong(x):
        u, values, vh = _whole_triplets("svd", x, full_matrices)  # whose vectors have the signs that NumPy's have
    else:
        x, scale = prepared("svd", x, working)
        u, values, vh = reduced_triplets("svd", x)
        values /= scale
    return SVDResult(*(narrowed(part, dtype) for part in (u, values, vh)))


def svdvals(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """The singular values, in descending order."""
    x = as_matrices("svdvals", x)
    return _core.deliver("svdvals", narrowed(singular_values("svdvals", x), dtypes_for("svdvals", x)[0]), out)
