"""Singular value decompositions of any shape. Factors come in the working precision or in more, and in either order."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeAlias

from numpy.linalg import LinAlgError

from nd64 import _core
from nd64._base.dtypes import real_dtype
from nd64._ops.products import matmul
from nd64.linalg._qr import SMALLEST_ON_POOL, qr_factors, qr_triangle
from nd64.linalg._stacks import copy_to_columns, empty_columns, require_memory, set_identity, with_headroom
from nd64.linalg._tall import Shortening
from nd64.linalg._tiny import tiny_factors
from nd64.linalg._tree import is_tall

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import DType

Triplets: TypeAlias = "tuple[NDArray, NDArray, NDArray]"


def _decompose(operation: str, working: DType, x: NDArray, *results: NDArray) -> None:
    try:
        _core.run_on_matrices(operation, "svd", copy_to_columns(operation, x, working), *results)
    except LinAlgError as failure:
        if "did not converge" not in str(failure):
            raise
        _core.run_on_matrices(operation, "patient_svd", copy_to_columns(operation, x, working), *results)


def _repays_qr(x: NDArray, columns_of_u: int) -> bool:
    m, n = x.shape[-2:]
    return m >= 2 * n > 0 and m * columns_of_u >= SMALLEST_ON_POOL


def _whole_values(operation: str, working: DType, x: NDArray) -> NDArray:
    *batch, _, n = x.shape
    if tiny := tiny_factors(operation, "svd", x, working, 1):
        return tiny[0][..., 0]
    values = _core.empty(operation, (*batch, n), real_dtype(working))
    _decompose(operation, working, qr_triangle(operation, working, x) if _repays_qr(x, n) else x, values[..., None])
    return values


def scaled_values(operation: str, working: DType, x: NDArray) -> tuple[NDArray, float]:
    """The singular values times a power of two under which they do not overflow, and that power."""
    x = x if x.shape[-2] >= x.shape[-1] else x.mT
    if is_tall(x):
        step = Shortening(operation, working, x)
        return _whole_values(operation, step.shorter.dtype, step.shorter), step.scale
    require_memory(operation, x, x.shape[-2] * x.shape[-1], working)
    x, scale = with_headroom(operation, x, working)
    return _whole_values(operation, working, x), scale


def singular_values(operation: str, working: DType, x: NDArray) -> NDArray:
    values, scale = scaled_values(operation, working, x)
    return values if scale == 1 else values / scale


def whole_triplets(operation: str, working: DType, x: NDArray, full: bool = False) -> Triplets:
    """Of a matrix that fits in memory."""
    *batch, m, n = x.shape
    if tiny := tiny_factors(operation, "svd", x, working, 1, n, n):
        return tiny[1], tiny[0][..., 0], tiny[2]
    k = min(m, n)
    left, right = (m, n) if full else (k, k)
    advice = "; full_matrices=False needs less" if left != right else ""
    require_memory(operation, x, m * n + m * left + right * n + 3 * k * k, working, advice)
    if m < n and right * n >= SMALLEST_ON_POOL:
        u, values, vh = whole_triplets(operation, working, x.mT, full)
        return vh.mT, values, u.mT
    if _repays_qr(x, left):
        x, scale = with_headroom(operation, x, working)
        q, r = qr_factors(operation, working, x, complete=full)
        u, values, vh = whole_triplets(operation, working, r[..., :n, :])
        matmul(q[..., :n], u, out=q[..., :n])
        return q, values / scale, vh
    u, vh = empty_columns(operation, (*batch, m, left), working), empty_columns(operation, (*batch, right, n), working)
    values = _core.empty(operation, (*batch, k), real_dtype(working))
    if k == 0:
        set_identity(u)
        set_identity(vh)
    _decompose(operation, working, x, values[..., None], u, vh)
    return u, values, vh


def _tall_triplets(operation: str, working: DType, x: NDArray, u: NDArray) -> Triplets:
    # The head is worth its cost only where LAPACK will have the small matrix, and so give the vectors NumPy's signs.
    step = Shortening(operation, working, x, u, head=x.shape[-1] ** 2 < SMALLEST_ON_POOL // 2)
    small, values, vh = whole_triplets(operation, step.shorter.dtype, step.shorter)
    return step.expand(small), values / step.scale, vh


def reduced_triplets(operation: str, working: DType, x: NDArray) -> Triplets:
    if is_tall(x):
        return _tall_triplets(operation, working, x, empty_columns(operation, x.shape, working))
    if not is_tall(x.mT):
        return whole_triplets(operation, working, x)
    u, values, vh = _tall_triplets(operation, working, x.mT, empty_columns(operation, x.shape, working).mT)
    return vh.mT, values, u.mT
