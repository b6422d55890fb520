"""QR factorizations of any shape. Factors come in the working precision or in more."""

from __future__ import annotations

from typing import TYPE_CHECKING

from nd64 import _core
from nd64._ops.elementwise import conj, isfinite
from nd64._ops.products import matmul
from nd64.linalg._stacks import empty_columns, require_memory, set_identity, with_headroom
from nd64.linalg._tall import Shortening
from nd64.linalg._tiny import tiny_factors
from nd64.linalg._tree import is_oblong, is_tall

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import DType

SMALLEST_ON_POOL = 96 * 96  # elements, as in linalg/orthogonal.c


def _whole(operation: str, working: DType, x: NDArray, inner: int, triangle_only: bool) -> tuple[NDArray, NDArray]:
    *batch, m, n = x.shape
    if tiny := tiny_factors(operation, "qr", x, working, n, n):
        return tiny[0], tiny[1]
    advice = "; mode='reduced' needs less" if inner > n else ""
    require_memory(operation, x, m * max(n, inner) + inner * n, working, advice)
    a = empty_columns(operation, (*batch, m, max(n, inner)), working)
    r = empty_columns(operation, (*batch, inner, n), working)
    if n == 0:
        set_identity(a)
    else:
        _core.assign(a[..., :n], x)
        _core.run_on_matrices(operation, "qr", a, r, triangle_only=triangle_only)
    return a if inner >= n else _core.copy(a[..., :inner]), r


def _wide(operation: str, working: DType, x: NDArray) -> tuple[NDArray, NDArray]:
    """Q depends on the first columns alone, and the rest of R is a product."""
    m = x.shape[-2]
    q, square = _whole(operation, working, x[..., :m], m, triangle_only=False)
    r = empty_columns(operation, x.shape, working)
    r[..., :m] = square
    matmul(conj(q).mT, x[..., m:], out=r[..., m:])
    if is_oblong(x) and not isfinite(r.sum()):
        with_headroom(operation, x, working)  # which names NaN
    return q, r


def _is_wide(x: NDArray) -> bool:
    m, n = x.shape[-2:]
    return m < n and (m * n >= SMALLEST_ON_POOL or is_oblong(x))


def qr_factors(operation: str, working: DType, x: NDArray, complete: bool = False) -> tuple[NDArray, NDArray]:
    m, n = x.shape[-2:]
    if _is_wide(x):
        return _wide(operation, working, x)
    if complete or not is_tall(x):
        return _whole(operation, working, x, m if complete else min(m, n), triangle_only=False)
    step = Shortening(operation, working, x, empty_columns(operation, x.shape, working), head=True)
    q, r = _whole(operation, step.shorter.dtype, step.shorter, n, triangle_only=False)
    return step.expand(q), r / step.scale


def qr_triangle(operation: str, working: DType, x: NDArray) -> NDArray:
    if _is_wide(x):
        return _wide(operation, working, x)[1]
    if not is_tall(x):
        return _whole(operation, working, x, min(x.shape[-2:]), triangle_only=True)[1]
    step = Shortening(operation, working, x, head=True)
    return _whole(operation, step.shorter.dtype, step.shorter, x.shape[-1], triangle_only=True)[1] / step.scale
