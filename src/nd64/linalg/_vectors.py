"""The outer and cross products, and the trace."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from nd64 import _core
from nd64._base.dtypes import finfo, float32, is_inexact
from nd64._ops.blocks import blocks
from nd64._ops.conversion import astype
from nd64._ops.elementwise import isfinite, multiply, subtract
from nd64._ops.statistics import sum
from nd64._ops.views import broadcast_shapes, broadcast_to, diagonal, moveaxis
from nd64.linalg._stacks import as_matrices

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, DTypeLike, Out

_CROSSED_AT_ONCE = 1 << 17  # vectors; bounds the temporaries


def outer(x1: ArrayLike, x2: ArrayLike, /, *, out: Out = None) -> NDArray:
    """The matrix of `x1[i] * x2[j]`, for two vectors."""
    x1, x2 = _core.asarray(x1), _core.asarray(x2)
    if x1.ndim != 1 or x2.ndim != 1:
        raise ValueError(f"outer: needs two vectors, not shapes {x1.shape} and {x2.shape}")
    return multiply(x1[:, None], x2, out=out)


def _write_cross(w: NDArray, u: NDArray, v: NDArray) -> None:
    for i, j, k in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
        subtract(u[..., j] * v[..., k], u[..., k] * v[..., j], out=w[..., i])


def _write_float_cross(w: NDArray, u: NDArray, v: NDArray) -> None:
    """Two products can overflow though their difference fits. Those are done again from factors scaled down."""
    working = float32 if w.itemsize < 4 else w.dtype
    u, v = astype(u, working, copy=False), astype(v, working, copy=False)
    _write_cross(w, u, v)
    if not isfinite(w).all():
        unit, rescaled = 2.0 ** (math.frexp(finfo(working).max)[1] // 2 + 2), _core.empty("cross", w.shape, working)
        _write_cross(rescaled, u / unit, v / unit)
        _core.apply("where", w, isfinite(w), w, rescaled * unit * unit)


def cross(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1, out: Out = None) -> NDArray:
    """The cross product of the vectors of three elements along an axis. The other axes broadcast."""
    x1, x2 = _core.asarray(x1), _core.asarray(x2)
    a, b = (moveaxis(x, _core.normalize_axis("cross", axis, x.ndim), -1) for x in (x1, x2))
    try:
        *batch, length = broadcast_shapes(a.shape, b.shape)
    except ValueError:
        raise ValueError(f"cross: shapes {x1.shape} and {x2.shape} do not broadcast") from None
    if a.shape[-1] != 3 or b.shape[-1] != 3:
        raise ValueError(f"cross: axis {axis} of shapes {x1.shape} and {x2.shape} must have 3 elements")
    at = axis % (len(batch) + 1)
    dtype = _core.result_dtype("cross", a, b)
    result = _core.Result("cross", out, (*batch[:at], length, *batch[at:]), dtype, (a, b), exact=True)
    a, b, target = broadcast_to(a, (*batch, 3)), broadcast_to(b, (*batch, 3)), moveaxis(result.array, at, -1)
    for box in blocks(batch, _CROSSED_AT_ONCE):
        (_write_float_cross if is_inexact(dtype) else _write_cross)(target[box], a[box], b[box])
    return result.done()


def trace(x: ArrayLike, /, *, offset: int = 0, dtype: DTypeLike | None = None, out: Out = None) -> NDArray:
    """The sum of a diagonal of each matrix, with the dtypes of `sum`.

    A positive offset is above the main one.
    """
    return sum(diagonal(as_matrices("trace", x), offset=offset), axis=-1, dtype=dtype, out=out)
