"""NumPy's other reductions and scans."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from nd64 import _core
from nd64._base.dtypes import at_least_single, finfo, float32, float64, is_inexact, result_type
from nd64._ops.elementwise import isfinite, isnan, subtract, where
from nd64._ops.products import vecdot
from nd64._ops.searching import argmax
from nd64._ops.statistics import nanmax, nanmin, prod
from nd64._ops.views import array_and_axis, broadcast_to, expand_dims, moveaxis
from nd64._routines.fusing import deferred

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Axes, DType, DTypeLike, Out

__all__ = [
    "apply_along_axis", "apply_over_axes", "average", "cumprod", "cumsum", "nanargmax", "nanargmin", "nancumprod",
    "nancumsum", "nanprod", "ptp",
]  # fmt: skip


def cumsum(a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None, out: Out = None) -> NDArray:
    """`cumulative_sum`; without an axis, of the flattened array."""
    return _core.as_array_or_lazy(a).cumsum(axis, dtype, out)


def cumprod(a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None, out: Out = None) -> NDArray:
    """`cumulative_prod`; without an axis, of the flattened array."""
    return _core.as_array_or_lazy(a).cumprod(axis, dtype, out)


def _without_nan(a: ArrayLike, filler: float) -> NDArray:
    x = _core.as_array_or_lazy(a)
    if not is_inexact(x.dtype):
        return x
    (z,) = deferred(x)
    return where(z == z, z, filler)


def nancumsum(a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None, out: Out = None) -> NDArray:
    """`cumsum`, with NaN taken for zero."""
    return cumsum(_without_nan(a, 0), axis, dtype, out)


def nancumprod(a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None, out: Out = None) -> NDArray:
    """`cumprod`, with NaN taken for one."""
    return cumprod(_without_nan(a, 1), axis, dtype, out)


def nanprod(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> NDArray:
    """`prod` of the values that are not NaN."""
    return prod(_without_nan(a, 1), axis, dtype, out, keepdims, initial, where)


def _position_of(
    operation: str, extreme: Callable[..., NDArray], a: ArrayLike, axis: int | None, out: Out, keepdims: bool
) -> NDArray:
    (z,) = deferred(_core.as_array_or_lazy(a))
    best = extreme(z, axis, keepdims=True)
    if isnan(best).any():
        raise ValueError(f"{operation}: a line holds nothing but NaN")
    return argmax(z == best, axis, out, keepdims=keepdims)


def nanargmax(a: ArrayLike, axis: int | None = None, out: Out = None, *, keepdims: bool = False) -> NDArray:
    """`argmax` of the values that are not NaN. ValueError if a line has none."""
    return _position_of("nanargmax", nanmax, a, axis, out, keepdims)


def nanargmin(a: ArrayLike, axis: int | None = None, out: Out = None, *, keepdims: bool = False) -> NDArray:
    """`argmin` of the values that are not NaN. ValueError if a line has none."""
    return _position_of("nanargmin", nanmin, a, axis, out, keepdims)


def ptp(a: ArrayLike, axis: Axes = None, out: Out = None, keepdims: bool = False) -> NDArray:
    """The largest value less the smallest. Integers wrap."""
    x = _core.as_array_or_lazy(a)
    return subtract(x.max(axis, keepdims=keepdims), x.min(axis, keepdims=keepdims), out)


def _weights_for(x: NDArray, weights: ArrayLike, axis: Axes) -> NDArray:
    given, axes = _core.as_array_or_lazy(weights), _core.normalize_axes("average", axis, x.ndim)
    if given.shape == x.shape:
        return given
    if axis is None or given.shape != tuple(x.shape[one] for one in axes):
        problem = TypeError if axis is None else ValueError
        raise problem(f"average: weights of shape {given.shape} do not match axis {axis} of shape {x.shape}")
    return moveaxis(given[(..., *[None] * (x.ndim - given.ndim))], range(given.ndim), axes)


def _weighted_sum(x: NDArray, weights: NDArray, axis: Axes, keepdims: bool, dtype: DType) -> NDArray:
    """A product, if that stays far from the ends of the range; otherwise a sum in double precision."""
    axes = _core.normalize_axes("average", axis, x.ndim)
    if len(axes) == 1 and x.dtype == weights.dtype and x.dtype in (float32, float64):
        quick, limits = vecdot(x, weights, axis=axes[0]), finfo(dtype)
        if ((abs(quick) > limits.smallest_normal / limits.eps * x.shape[axes[0]]) & isfinite(quick)).all():
            return expand_dims(quick, axes) if keepdims else quick
    z, w = (one.astype(result_type(dtype, float64), copy=False) for one in deferred(x, weights))
    total: NDArray = (z * w).sum(axis, keepdims=keepdims)
    return total


def average(
    a: ArrayLike, axis: Axes = None, weights: ArrayLike | None = None, returned: bool = False, *, keepdims: bool = False
) -> Any:
    """The weighted mean; with `returned`, that and the sum of the weights. ZeroDivisionError if they add up to zero."""
    x = _core.as_array_or_lazy(a)
    if weights is None:
        result = x.mean(axis, keepdims=keepdims)
        total = _core.asarray(x.size / max(result.size, 1))
    else:
        given = _weights_for(x, weights, axis)
        dtype = result_type(x, given) if is_inexact(x.dtype) else result_type(x, given, float64)
        wide = result_type(dtype, float64)
        total = _core.reduce_as("average", "sum", _core.readable(given), axis, keepdims, at_least_single(dtype), wide)
        if not total.all():
            raise ZeroDivisionError("average: the weights add up to zero")
        result = (_weighted_sum(x, given, axis, keepdims, dtype) / total).astype(dtype, copy=False)
    return (result, broadcast_to(total, result.shape).astype(result.dtype)) if returned else result


def apply_along_axis(func1d: Callable[..., ArrayLike], axis: int, arr: ArrayLike, *args: Any, **kwargs: Any) -> NDArray:
    """Call a function on each line along an axis. The axes of its results take the place of that one."""
    x, axis = array_and_axis("apply_along_axis", arr, axis)
    lines, result = moveaxis(x, axis, -1), None
    for position in np.ndindex(lines.shape[:-1]):
        value = _core.asarray(func1d(lines[position], *args, **kwargs))
        if result is None:
            result = _core.empty("apply_along_axis", lines.shape[:-1] + value.shape, value.dtype)
        result[position] = value
    if result is None:
        raise ValueError(f"apply_along_axis: an array of shape {x.shape} has no line to call the function on")
    return moveaxis(result, range(x.ndim - 1, result.ndim), range(axis, axis + result.ndim - x.ndim + 1))


def apply_over_axes(func: Callable[[NDArray, int], ArrayLike], a: ArrayLike, axes: int | Sequence[int]) -> NDArray:
    """Call `func(x, axis)` for each axis in turn, and keep those that it reduces."""
    x = _core.asarray(a)
    for axis in _core.parse_shape("apply_over_axes", axes):
        result = _core.asarray(func(x, axis % x.ndim))
        if x.ndim - result.ndim not in (0, 1):
            raise ValueError(f"apply_over_axes: the function turned shape {x.shape} into {result.shape}")
        x = result if result.ndim == x.ndim else expand_dims(result, axis)
    return x
