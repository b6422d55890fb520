"""Norms. None overflows or underflows unless its result does, or needs more than a block of scratch."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from numpy.linalg import LinAlgError

from nd64 import _core
from nd64._base.dtypes import complex128, float64, inexact_dtype, real_dtype
from nd64._ops.blocks import BLOCK_ELEMENTS, blocks
from nd64._ops.conversion import astype
from nd64._ops.creation import eye
from nd64._ops.views import along, moveaxis, reshape
from nd64.linalg._stacks import as_matrices, as_square_matrices, as_streamed_matrices, dtypes_for
from nd64.linalg._svd import scaled_values, singular_values
from nd64.linalg._systems import inv, slogdet

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Axes, DType, Out

_COMBINING = {"sum": "add", "max": "maximum", "min": "minimum"}

# Above this norm, the squares that underflow float64 are too small to matter, even 2**63 of them.
_SMALLEST_SAFE_NORM = 2.0**-440
# Brings values under that norm, or large enough for their squares to overflow, well into range. It is exact.
_RESCALING = 2.0**600
# Under an order this near to zero, a ratio that underflows still has a power that counts, and a root can overflow.
_SMALL_ORDER = 1 / 16


def _norm_dtype(x: NDArray) -> DType:
    return real_dtype(inexact_dtype(x.dtype))


def _magnitudes(x: NDArray) -> NDArray:
    return abs(astype(x, inexact_dtype(x.dtype), copy=False))


def _fold(operation: str, kind: str, x: NDArray, axes: tuple[int, ...], term: Callable[[NDArray], NDArray]) -> NDArray:
    """Reduce `term(x)` in float64, keeping the axes.

    Halving bounds both the scratch and the rounding error.
    """
    cuts = [axis for axis in axes if x.shape[axis] > 1]
    if x.size <= BLOCK_ELEMENTS or not cuts:
        terms = term(x)
        return _core.reduce_as(operation, kind, terms, axes, True, terms.dtype, float64)
    cut = max(cuts, key=lambda axis: abs(x.strides[axis]))
    halves = slice(x.shape[cut] // 2), slice(x.shape[cut] // 2, None)
    first, second = (_fold(operation, kind, x[along(cut, half)], axes, term) for half in halves)
    return _core.apply(_COMBINING[kind], first, first, second)


def _euclidean(operation: str, x: NDArray, axes: tuple[int, ...]) -> NDArray:
    read_as = inexact_dtype(x.dtype)
    norms = _core.reduce_as(operation, "squares", x, axes, True, read_as, float64)
    if (
        x.dtype not in (float64, complex128)
        or _SMALLEST_SAFE_NORM <= float(norms.min()) <= float(norms.max()) < math.inf
    ):
        return norms
    scale = _core.apply("where", None, norms < _SMALLEST_SAFE_NORM, _RESCALING, _core.asarray(1.0))
    _core.apply("where", scale, norms == math.inf, 1 / _RESCALING, scale)
    return _core.reduce_as(operation, "squares", x, axes, True, read_as, float64, scale)


def _norm_of_block(operation: str, x: NDArray, axes: tuple[int, ...], order: float) -> NDArray:
    if order == 2:
        return _euclidean(operation, x, axes)
    if order == 1:
        return _fold(operation, "sum", x, axes, _magnitudes)
    if order == 0:
        return _fold(operation, "sum", x, axes, lambda part: part != 0)
    dominant = _fold(operation, "max" if order > 0 else "min", x, axes, _magnitudes)
    if math.isinf(order):
        return dominant
    # Relative to the dominant magnitude every term is at most 1. If that is 0, inf or NaN, so is the norm.
    if abs(order) > _SMALL_ORDER:
        total = _fold(operation, "sum", x, axes, lambda part: (_magnitudes(part) / dominant) ** order)
        norms = dominant * total ** (1 / order)
    else:
        total = _fold(operation, "sum", x, axes, lambda part: astype(_magnitudes(part), float64) ** order)
        quarter = (total / dominant**order) ** (0.25 / order)
        norms = dominant * quarter * quarter * quarter * quarter
    return _core.apply("where", None, (dominant > 0) & (dominant < math.inf), norms, dominant)


def _vector_norm(operation: str, x: NDArray, axis: Axes, keepdims: bool, order: object, out: Out) -> NDArray:
    if not isinstance(order, numbers.Real) or math.isnan(order):
        raise ValueError(f"{operation}: the order of a vector norm must be a number, not {order!r}")
    axes = tuple(range(x.ndim)) if axis is None else _core.normalize_axes(operation, axis, x.ndim)
    kept = tuple(1 if i in axes else extent for i, extent in enumerate(x.shape))
    shape = kept if keepdims else tuple(extent for i, extent in enumerate(x.shape) if i not in axes)
    result = _core.Result(operation, out, shape, _norm_dtype(x), (x,))
    target = reshape(result.array, kept)
    if x.size == 0:
        _core.assign(target, math.inf if float(order) < 0 else 0.0)
    elif target.size <= BLOCK_ELEMENTS:
        _core.assign(target, _norm_of_block(operation, x, axes, float(order)))
    else:
        for box in blocks(kept):
            source = tuple(slice(None) if i in axes else span for i, span in enumerate(box))
            target[box] = _norm_of_block(operation, x[source], axes, float(order))
    return result.done()


def vector_norm(
    x: ArrayLike, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2, out: Out = None
) -> NDArray:
    """`sum(abs(x) ** ord) ** (1 / ord)` over the axes. Integers give float64.

    The orders inf, -inf and 0 give the largest magnitude, the smallest, and the count of non-zeros.
    """
    return _vector_norm("vector_norm", _core.readable(x), axis, keepdims, ord, out)


def _matrix_norm(operation: str, x: NDArray, order: float | str) -> NDArray:
    if order in ("fro", "f"):
        return _vector_norm(operation, x, (-2, -1), False, 2, None)
    if order in ("nuc", 2, -2):
        sizes = singular_values(operation, dtypes_for(operation, x)[1], x)
    elif order in (1, -1, math.inf, -math.inf):
        sizes = _vector_norm(operation, x, -2 if order in (1, -1) else -1, False, 1, None)
    else:
        raise ValueError(f"{operation}: a matrix norm's order is 'fro', 'nuc', ±1, ±2 or ±inf, not {order!r}")
    kind = "sum" if isinstance(order, str) else "min" if order < 0 else "max" if sizes.shape[-1] else "sum"
    return _core.reduce_as(operation, kind, sizes, -1, False, sizes.dtype, _norm_dtype(x))


def matrix_norm(
    x: ArrayLike, /, *, keepdims: bool = False, ord: float | Literal["fro", "nuc"] = "fro", out: Out = None
) -> NDArray:
    """The norm of each matrix, by default Frobenius's; "nuc" is the sum of the singular values.

    The orders 1, 2 and inf give the largest column sum, singular value and row sum, and their negatives the
    smallest.
    """
    norms = _matrix_norm("matrix_norm", as_matrices("matrix_norm", _core.readable(x)), ord)
    return _core.deliver("matrix_norm", norms[..., None, None] if keepdims else norms, out)


def norm(
    x: ArrayLike,
    ord: float | Literal["fro", "nuc"] | None = None,
    axis: Axes = None,
    keepdims: bool = False,
    *,
    out: Out = None,
) -> NDArray:
    """NumPy's norm: `vector_norm` over one axis, `matrix_norm` over two, and by default the length of `x`."""
    x = _core.readable(x)
    axes = tuple(range(x.ndim)) if axis is None else _core.normalize_axes("norm", axis, x.ndim)
    if len(axes) == 1 or (ord is None and (axis is None or len(axes) == 2)):
        return _vector_norm("norm", x, axes, keepdims, 2 if ord is None else ord, out)
    if ord is None or len(axes) != 2:
        raise ValueError(f"norm: needs one axis or two, not axes {axes} of shape {x.shape}")
    norms = _matrix_norm("norm", moveaxis(x, axes, (-2, -1)), ord)
    return _core.deliver("norm", moveaxis(norms[..., None, None], (-2, -1), axes) if keepdims else norms, out)


def cond(x: ArrayLike, p: float | Literal["fro", "nuc"] | None = None) -> NDArray:
    """The condition number of each matrix in the norm `p`, by default the spectral one; infinite if it is singular."""
    x = as_streamed_matrices("cond", x)
    if 0 in x.shape[-2:]:
        raise LinAlgError(f"cond: a matrix of shape {x.shape} is empty")
    dtype, working = dtypes_for("cond", x)
    if p is None or p in (2, -2):
        values, _ = scaled_values("cond", working, x)
        largest, least = values[..., 0], values[..., -1]
        ratio = _core.apply("where", None, largest == 0, math.inf, least / largest if p == -2 else largest / least)
    else:
        x = astype(as_square_matrices("cond", _core.copy(x) if _core.is_computed(x) else x), working, copy=False)
        is_singular = slogdet(x).sign == 0
        inverse = inv(_core.apply("where", None, is_singular[..., None, None], eye(x.shape[-1], dtype=working), x))
        ratio = _core.apply(
            "where", None, is_singular, math.inf, _matrix_norm("cond", x, p) * _matrix_norm("cond", inverse, p)
        )
    return astype(ratio, real_dtype(dtype), copy=False)
