"""NumPy's special matrices, and its products beside `matmul`."""

from __future__ import annotations

import itertools
import math
from typing import TYPE_CHECKING

from nd64 import _core, linalg
from nd64._base.dtypes import int64, result_type
from nd64._ops.creation import eye, ones, tril
from nd64._ops.elementwise import conj, multiply
from nd64._ops.products import matmul, tensordot, vecdot
from nd64._ops.ranges import arange
from nd64._ops.statistics import cumulative_prod
from nd64._ops.views import broadcast_to, expand_dims, matrix_transpose, moveaxis, ravel
from nd64._routines.choosing import put
from nd64._routines.copies import writable
from nd64._routines.stacking import resize

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, DTypeLike, Out

__all__ = [
    "cross", "diag", "diagflat", "fill_diagonal", "identity", "inner", "kron", "matvec", "outer", "trace", "tri",
    "vander", "vdot", "vecmat",
]  # fmt: skip

_FEWEST_SHARING_A_ROW = 8


def identity(n: int, dtype: DTypeLike | None = None) -> NDArray:
    """The square matrix with ones on its diagonal."""
    return eye(n, dtype=dtype)


def diagflat(v: ArrayLike, k: int = 0) -> NDArray:
    """The square matrix with the elements of `v` on diagonal `k`."""
    values = ravel(v)
    result = _core.empty("diag", (values.size + abs(k),) * 2, values.dtype, True)
    result.diagonal(k)[...] = values
    return result


def diag(v: ArrayLike, k: int = 0) -> NDArray:
    """A view of diagonal `k` of a matrix, or the matrix with a vector there."""
    x = _core.asarray(v)
    if x.ndim not in (1, 2):
        raise ValueError(f"diag: needs a vector or a matrix, not shape {x.shape}")
    return x.diagonal(k) if x.ndim == 2 else diagflat(x, k)


def fill_diagonal(a: NDArray, val: ArrayLike, wrap: bool = False) -> None:
    """Set the main diagonal to the values of `val`, over and over. With `wrap`, a tall matrix starts it again."""
    x = writable("fill_diagonal", a)
    if x.ndim < 2 or (x.ndim > 2 and len(set(x.shape)) > 1):
        raise ValueError(f"fill_diagonal: needs a matrix, or more axes of one length, not shape {x.shape}")
    if (values := _core.as_values(val, x.dtype)).size and wrap and x.ndim == 2:
        put(x, arange(0, x.size, x.shape[1] + 1), values)
    elif values.size:
        _core.strided(x, [min(x.shape)], [sum(x.strides)])[...] = resize(values, min(x.shape))


def trace(
    a: ArrayLike, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: DTypeLike | None = None, out: Out = None
) -> NDArray:
    """The sum of a diagonal across two axes."""
    return _core.asarray(a).trace(offset, axis1, axis2, dtype, out)


def tri(N: int, M: int | None = None, k: int = 0, dtype: DTypeLike = float) -> NDArray:
    """An N by M matrix with ones on diagonal `k` and below it."""
    return tril(broadcast_to(ones((), dtype), (N, N if M is None else M)), k)


def vander(x: ArrayLike, N: int | None = None, increasing: bool = False) -> NDArray:
    """The first N powers of a vector as columns, by default from the highest to 0."""
    values = _core.asarray(x)
    if values.ndim != 1:
        raise ValueError(f"vander: needs a vector, not shape {values.shape}")
    result = _core.empty("vander", (values.size, values.size if N is None else N), result_type(values, int64))
    powers = result if increasing else result[:, ::-1]
    powers[:, :1] = 1
    cumulative_prod(broadcast_to(values[:, None], powers[:, 1:].shape), axis=1, dtype=result.dtype, out=powers[:, 1:])
    return result


def outer(a: ArrayLike, b: ArrayLike, out: Out = None) -> NDArray:
    """The matrix of products of the elements of two flattened arrays."""
    return multiply.outer(ravel(a), ravel(b), out)


def kron(a: ArrayLike, b: ArrayLike) -> NDArray:
    """The Kronecker product: a copy of `b` in place of each element of `a`, times that element."""
    x, y = _core.asarray(a), _core.asarray(b)
    pairs = list(itertools.zip_longest(x.shape[::-1], y.shape[::-1], fillvalue=1))[::-1]
    x, y = x.reshape([n for own, _ in pairs for n in (own, 1)]), y.reshape([n for _, own in pairs for n in (1, own)])
    shape = [n for pair in pairs for n in pair]
    if len(pairs) > 1 and min(pairs[-2]) >= _FEWEST_SHARING_A_ROW:  # long rows repay a copy of each factor
        x, y = (broadcast_to(one, (*one.shape[:-2], *pairs[-1])).copy() for one in (x, y))
    return multiply(x, y, _core.empty("kron", shape, result_type(x, y))).reshape([math.prod(pair) for pair in pairs])


def inner(a: ArrayLike, b: ArrayLike, /) -> NDArray:
    """The sum of products along the last axis of each."""
    x, y = _core.readable(a), _core.readable(b)
    return tensordot(x, y, (-1, -1)) if x.ndim and y.ndim else multiply(x, y)


def vdot(a: ArrayLike, b: ArrayLike, /) -> NDArray:
    """The sum of `conj(a) * b` over the flattened arrays."""
    return vecdot(ravel(a), ravel(b))


def matvec(x1: ArrayLike, x2: ArrayLike, /, out: Out = None) -> NDArray:
    """Matrices times vectors, over stacks that broadcast."""
    matrices = matrix_transpose(_core.readable(x1)).mT
    return _core.deliver("matvec", matmul(matrices, expand_dims(_core.readable(x2), -1))[..., 0], out)


def vecmat(x1: ArrayLike, x2: ArrayLike, /, out: Out = None) -> NDArray:
    """Conjugated vectors times matrices, over stacks that broadcast."""
    vectors = _core.readable(x1)
    return matvec(matrix_transpose(x2), conj(vectors) if vectors.dtype.kind == "c" else vectors, out)


def cross(
    a: ArrayLike, b: ArrayLike, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None
) -> NDArray:
    """The cross product of vectors of three elements. `axis` stands for all three of the others."""
    first, second, third = (axisa, axisb, axisc) if axis is None else (axis,) * 3
    return moveaxis(linalg.cross(moveaxis(a, first, -1), moveaxis(b, second, -1)), -1, third)
