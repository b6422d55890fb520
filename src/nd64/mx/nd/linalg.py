"""MXNet's 17 `mx.nd.linalg` operators.

They take float32 or float64. Leading axes are a batch, which must be the same in every operand. op(X) is X,
or its transpose on request.
"""

import math
from typing import TypeAlias

import nd64 as nd

from .._array import NDArray, deliver, unwrap
from .._scope import refuse_other_names

# fmt: off
__all__ = [
    "det", "extractdiag", "extracttrian", "gelqf", "gemm", "gemm2", "inverse", "makediag", "maketrian",
    "potrf", "potri", "slogdet", "sumlogdiag", "syevd", "syrk", "trmm", "trsm",
]
# fmt: on

__getattr__ = refuse_other_names("mx.nd.linalg")

_Out: TypeAlias = NDArray | None
_Pair: TypeAlias = list[NDArray]


def _floats(operation: str, x: NDArray) -> nd.NDArray:
    values = unwrap(x)
    if values.dtype not in (nd.float32, nd.float64):
        raise TypeError(f"{operation}: needs float32 or float64, not {values.dtype}")
    return values


def _matrices(operation: str, *operands: NDArray, axis: int = -2) -> list[nd.NDArray]:
    """Checked operands, with the rows moved from `axis` to their usual place."""
    arrays = [_floats(operation, x) for x in operands]
    shapes = " and ".join(str(x.shape) for x in arrays)
    if any(x.ndim < 2 for x in arrays):
        raise ValueError(f"{operation}: needs matrices or stacks of them, not {shapes}")
    arrays = [nd.moveaxis(x, axis, -2) for x in arrays]
    if len({x.shape[:-2] for x in arrays}) > 1:
        raise ValueError(f"{operation}: shapes {shapes} differ in the batch axes")
    return arrays


def _square(operation: str, x: NDArray) -> nd.NDArray:
    (a,) = _matrices(operation, x)
    if a.shape[-2] != a.shape[-1]:
        raise ValueError(f"{operation}: needs square matrices, not shape {a.shape}")
    return a


def _deliver_pair(operation: str, first: nd.NDArray, second: nd.NDArray, out: _Pair | None) -> _Pair:
    return [deliver(operation, x, to) for x, to in zip((first, second), out or (None, None), strict=True)]


def gemm(
    A: NDArray,
    B: NDArray,
    C: NDArray,
    transpose_a: bool = False,
    transpose_b: bool = False,
    alpha: float = 1.0,
    beta: float = 1.0,
    axis: int = -2,
    out: _Out = None,
) -> NDArray:
    """`alpha * op(A) @ op(B) + beta * C`. `axis` holds the rows, and C has the shape of the result."""
    a, b, c = _matrices("gemm", A, B, C, axis=axis)
    if c.shape[-2:] != (a.shape[-1 if transpose_a else -2], b.shape[-2 if transpose_b else -1]):
        raise ValueError(f"gemm: C of shape {C.shape} does not match the product of {A.shape} and {B.shape}")
    product = nd.linalg.gemm(a, b, c, transpose_a, transpose_b, float(alpha), float(beta))
    return deliver("gemm", nd.moveaxis(product, -2, axis), out)


def gemm2(
    A: NDArray,
    B: NDArray,
    transpose_a: bool = False,
    transpose_b: bool = False,
    alpha: float = 1.0,
    axis: int = -2,
    out: _Out = None,
) -> NDArray:
    """`alpha * op(A) @ op(B)`. `axis` holds the rows."""
    a, b = _matrices("gemm2", A, B, axis=axis)
    product = nd.linalg.gemm(a, b, None, transpose_a, transpose_b, float(alpha))
    return deliver("gemm2", nd.moveaxis(product, -2, axis), out)


def syrk(A: NDArray, transpose: bool = False, alpha: float = 1.0, out: _Out = None) -> NDArray:
    """`alpha * A @ A.T`, or `alpha * A.T @ A` if `transpose`, with both triangles."""
    (a,) = _matrices("syrk", A)
    return deliver("syrk", nd.linalg.syrk(a, transpose, float(alpha)), out)


def trmm(
    A: NDArray,
    B: NDArray,
    transpose: bool = False,
    rightside: bool = False,
    lower: bool = True,
    alpha: float = 1.0,
    out: _Out = None,
) -> NDArray:
    """`alpha * op(A) @ B`, or `alpha * B @ op(A)` if `rightside`, for a triangular A."""
    a, b = _matrices("trmm", A, B)
    return deliver("trmm", nd.linalg.trmm(a, b, transpose, rightside, lower, float(alpha)), out)


def trsm(
    A: NDArray,
    B: NDArray,
    transpose: bool = False,
    rightside: bool = False,
    lower: bool = True,
    alpha: float = 1.0,
    out: _Out = None,
) -> NDArray:
    """The X with `op(A) @ X = alpha * B`, or `X @ op(A) = alpha * B` if `rightside`, for a triangular A."""
    a, b = _matrices("trsm", A, B)
    return deliver("trsm", nd.linalg.trsm(a, b, transpose, rightside, lower, float(alpha)), out)


def potrf(A: NDArray, lower: bool = True, out: _Out = None) -> NDArray:
    """The Cholesky factor, from the same triangle of A. The other triangle is zero."""
    a = _square("potrf", A)
    return deliver("potrf", nd.linalg.cholesky(a) if lower else nd.linalg.cholesky(a.mT).mT, out)


def potri(A: NDArray, lower: bool = True, out: _Out = None) -> NDArray:
    """The inverse of the matrix whose Cholesky factor is A."""
    a = _square("potri", A)
    identity = nd.broadcast_to(nd.eye(a.shape[-1], dtype=a.dtype), a.shape)
    return deliver("potri", nd.linalg.syrk(nd.linalg.trsm(a, identity, lower=lower), transpose=lower), out)


def gelqf(A: NDArray, out: _Pair | None = None) -> _Pair:
    """`[Q, L]` with `A = L @ Q`, where Q has orthonormal rows. A has no more rows than columns."""
    (a,) = _matrices("gelqf", A)
    if a.shape[-2] > a.shape[-1]:
        raise ValueError(f"gelqf: shape {a.shape} has more rows than columns")
    q, r = nd.linalg.qr(a.mT)
    return _deliver_pair("gelqf", q.mT, r.mT, out)


def syevd(A: NDArray, out: _Pair | None = None) -> _Pair:
    """`[U, L]` with `A = U.T @ diag(L) @ U`, from the lower triangle of A.

    The eigenvalues L ascend. Each row of U is an eigenvector, signed so that its first entry of largest
    magnitude is positive.
    """
    values, columns = nd.linalg.eigh(_square("syevd", A))
    rows = columns.mT
    if rows.size:
        rows *= nd.sign(nd.take_along_axis(rows, nd.argmax(abs(rows), axis=-1, keepdims=True)))
    return _deliver_pair("syevd", rows, values, out)


def inverse(A: NDArray, out: _Out = None) -> NDArray:
    """The inverse. `nd64.linalg.LinAlgError` if there is none."""
    return deliver("inverse", nd.linalg.inv(_square("inverse", A)), out)


def det(A: NDArray, out: _Out = None) -> NDArray:
    """The determinant."""
    return deliver("det", nd.linalg.det(_square("det", A)), out)


def slogdet(A: NDArray, out: _Pair | None = None) -> _Pair:
    """The determinant's sign and the log of its magnitude: 0 and -inf for a singular matrix."""
    sign, logarithm = nd.linalg.slogdet(_square("slogdet", A))
    return _deliver_pair("slogdet", sign, logarithm, out)


def sumlogdiag(A: NDArray, out: _Out = None) -> NDArray:
    """The sum of the logs of the diagonal."""
    return deliver("sumlogdiag", nd.log(_square("sumlogdiag", A).diagonal(0, -2, -1)).sum(-1), out)


def _square_with_diagonal(operation: str, A: NDArray, offset: int) -> nd.NDArray:
    a = _square(operation, A)
    if abs(offset) >= max(a.shape[-1], 1):
        raise ValueError(f"{operation}: shape {a.shape} has no diagonal {offset}")
    return a


def extractdiag(A: NDArray, offset: int = 0, out: _Out = None) -> NDArray:
    """A copy of a diagonal, which is above the main one if `offset` is positive."""
    a = _square_with_diagonal("extractdiag", A, offset)
    return deliver("extractdiag", a.diagonal(offset, -2, -1).copy(), out)


def makediag(A: NDArray, offset: int = 0, out: _Out = None) -> NDArray:
    """The square matrix that has A on that diagonal and zeros elsewhere."""
    a = _floats("makediag", A)
    side = a.shape[-1] + abs(offset)
    result = nd.zeros((*a.shape[:-1], side, side), dtype=a.dtype)
    result.diagonal(offset, -2, -1)[...] = a
    return deliver("makediag", result, out)


def _triangle(x: nd.NDArray, offset: int, lower: bool) -> tuple[nd.NDArray, nd.NDArray]:
    """A view of `x` in which the chosen triangle is the lower one, and the mask of that triangle."""
    is_lower = offset < 0 or (offset == 0 and lower)
    positions = nd.arange(x.shape[-1])
    return x if is_lower else x.mT, positions <= positions[:, None] - abs(offset)


def extracttrian(A: NDArray, offset: int = 0, lower: bool = True, out: _Out = None) -> NDArray:
    """A lower triangle packed row by row, or an upper one column by column.

    A positive `offset` means the upper one and a negative the lower, whatever `lower` is.
    """
    view, mask = _triangle(_square_with_diagonal("extracttrian", A, offset), offset, lower)
    return deliver("extracttrian", view[..., mask], out)


def maketrian(A: NDArray, offset: int = 0, lower: bool = True, out: _Out = None) -> NDArray:
    """The triangular matrix that `extracttrian` packs into A."""
    a = _floats("maketrian", A)
    rows = math.isqrt(2 * a.shape[-1])
    if rows * (rows + 1) // 2 != a.shape[-1]:
        raise ValueError(f"maketrian: {a.shape[-1]} values do not make a triangle")
    side = rows + abs(offset)
    result = nd.zeros((*a.shape[:-1], side, side), dtype=a.dtype)
    view, mask = _triangle(result, offset, lower)
    view[..., mask] = a
    return deliver("maketrian", result, out)
