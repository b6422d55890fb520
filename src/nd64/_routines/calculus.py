"""Differences, integrals and interpolation of sampled values."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from nd64 import _core
from nd64._base.dtypes import at_least_single, float64, inexact_dtype, real_dtype, result_type
from nd64._lazy.array import lazy
from nd64._ops.elementwise import ceil, copysign, remainder, subtract, where
from nd64._ops.joining import concat
from nd64._ops.searching import searchsorted
from nd64._ops.sets import unique_values
from nd64._ops.sorting import argsort, sort
from nd64._ops.statistics import cumulative_sum
from nd64._ops.utility import diff
from nd64._ops.views import broadcast_to, moveaxis, ravel
from nd64._routines.fusing import deferred, fused, operand, widened
from nd64._routines.lending import for_numpy, map_parts
from nd64._routines.shapes import ndim

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Axes, Scalar

__all__ = ["ediff1d", "gradient", "interp", "trapezoid", "unwrap"]


_LONGEST_WHOLE_TABLE = 1 << 17  # knots; of a longer one, each part of the points takes only those around it


def _along_first(values: NDArray, ndim: int) -> NDArray:
    return values[(..., *[None] * (ndim - 1))]


def _slope(at: int, ys: NDArray | Sequence[NDArray], before: Any, after: Any) -> NDArray:
    """Of the parabola through three values, at the first, second or third. They lie `before` and `after` apart."""
    left, right = (ys[1] - ys[0]) / before, (ys[2] - ys[1]) / after
    slope: NDArray = left + (right - left) * ((-before, before, before + 2 * after)[at] / (before + after))
    return slope


def _derivative(f: NDArray, spacing: ArrayLike, axis: int, edge_order: int) -> NDArray:
    result = _core.empty("gradient", f.shape, inexact_dtype(f.dtype))
    (y,), target, given = deferred(moveaxis(f, axis, 0)), moveaxis(result, axis, 0), _core.asarray(spacing)
    if len(y) <= edge_order or given.shape not in ((), (len(y),)):
        raise ValueError(
            f"gradient: axis {axis} of shape {f.shape} is too short, or does not suit a spacing of shape {given.shape}"
        )
    y = widened(y)
    if given.ndim:
        steps = _along_first(diff(given.astype(inexact_dtype(given.dtype), copy=False)), y.ndim)
        steps = steps.astype(y.dtype if steps.dtype.kind == "c" else real_dtype(y.dtype), copy=False)
        target[1:-1] = _slope(1, (y[:-2], y[1:-1], y[2:]), *deferred(steps[:-1], steps[1:]))
    else:
        steps = broadcast_to(given, [len(y) - 1])
        line, inside = y, target
        if axis == f.ndim - 1 and isinstance(f, _core.Array) and _core.is_contiguous(f):
            # Short rows are quicker as one. What that puts at their ends is overwritten.
            line, inside = widened(*deferred(ravel(f))), ravel(result)
        inside[1:-1] = (line[2:] - line[:-2]) / (2 * given.item())
    if edge_order == 1:
        target[0], target[-1] = (y[1] - y[0]) / steps[0], (y[-1] - y[-2]) / steps[-1]
    else:
        target[0], target[-1] = _slope(0, y[:3], *steps[:2]), _slope(2, y[-3:], *steps[-2:])
    return result


def gradient(f: ArrayLike, *varargs: ArrayLike, axis: Axes = None, edge_order: int = 1) -> Any:
    """The slope along each axis, by central differences; a tuple for several axes.

    `varargs` has one spacing, or for each axis a spacing or its coordinates.
    """
    y = _core.as_array_or_lazy(f)
    axes = _core.normalize_axes("gradient", axis, y.ndim)
    spacings = varargs or (1.0,)
    spacings *= len(axes) if len(spacings) == 1 and ndim(spacings[0]) == 0 else 1
    if len(spacings) != len(axes):
        raise TypeError(f"gradient: {len(spacings)} spacings do not match {len(axes)} axes")
    if edge_order not in (1, 2):
        raise ValueError(f"gradient: edge_order is 1 or 2, not {edge_order}")
    slopes = tuple(_derivative(y, spacing, one, edge_order) for spacing, one in zip(spacings, axes, strict=True))
    return slopes[0] if len(slopes) == 1 else slopes


def trapezoid(y: ArrayLike, x: ArrayLike | None = None, dx: ArrayLike = 1.0, axis: int = -1) -> NDArray:
    """The integral along an axis by the trapezoidal rule, over the points `x` or at a spacing of `dx`."""
    (values,), widths = deferred(_core.as_array_or_lazy(y)), operand(dx)
    axis = _core.normalize_axis("trapezoid", axis, values.ndim) - values.ndim
    dtype = inexact_dtype(result_type(values, widths if x is None else _core.as_array_or_lazy(x)))
    later, earlier = ((..., part, *[slice(None)] * (-1 - axis)) for part in (slice(1, None), slice(-1)))
    if x is None and ndim(widths) == 0 and values.shape[axis] > 2:
        lines, wide = moveaxis(_core.readable(y), axis, 0), result_type(dtype, float64)
        inner = _core.reduce_as("trapezoid", "sum", lines[1:-1], 0, False, at_least_single(dtype), wide)
        return fused(
            lambda first, middle, last: ((first.astype(wide) * 0.5 + middle + last.astype(wide) * 0.5) * widths).astype(
                dtype
            ),
            lines[0],
            inner,
            lines[-1],
        )
    if x is not None:
        (points,) = deferred(x)
        points = _along_first(points, -axis) if points.ndim == 1 else points
        widths = (
            widened(points[later] - points[earlier])
            if points.dtype.kind == "i"
            else widened(points)[later] - widened(points)[earlier]
        )
    halves = values.astype(at_least_single(dtype), copy=False) * 0.5
    total: NDArray = ((halves[later] + halves[earlier]) * widths).sum(axis)
    return total.astype(dtype, copy=False)


def ediff1d(ary: ArrayLike, to_end: ArrayLike | None = None, to_begin: ArrayLike | None = None) -> NDArray:
    """The differences between neighbours in the flattened array, with other values after and before them."""
    x = ravel(ary)
    parts = (
        [ravel(part) for part in (to_begin,) if part is not None],
        [ravel(part) for part in (to_end,) if part is not None],
    )
    return concat([*parts[0], subtract(*deferred(x[1:], x[:-1])), *parts[1]], dtype=x.dtype)


def unwrap(p: ArrayLike, discont: float | None = None, axis: int = -1, *, period: float = math.tau) -> NDArray:
    """With whole periods added, so that no step along an axis is larger than half a period, or than `discont`."""
    x = _core.asarray(p)
    result = x.astype(result_type(x, period))
    (phases,), later = deferred(moveaxis(x, axis, 0)), moveaxis(result, axis, 0)[1:]
    steps = phases[1:].astype(float64) - phases[:-1]
    periods = copysign(ceil(abs(steps) / period - 0.5), steps)  # counted, so that their sum is exact
    jumps = cumulative_sum(periods if discont is None else where(abs(steps) < discont, 0, periods), axis=0)
    later[...] = phases[1:] - deferred(jumps)[0] * period
    return result


def _periodic(xp: NDArray, fp: NDArray, period: float) -> tuple[NDArray, NDArray]:
    """The knots within one period, and one more on either side."""
    xp = xp.astype(float64) % period
    order = argsort(xp)
    xp, fp = xp[order], fp[order]
    return concat([xp[-1:] - period, xp, xp[:1] + period]), concat([fp[-1:], fp, fp[:1]])


def interp(
    x: ArrayLike,
    xp: ArrayLike,
    fp: ArrayLike,
    left: Scalar | None = None,
    right: Scalar | None = None,
    period: float | None = None,
) -> NDArray:
    """The values at `x` of the straight lines through the ascending knots `xp` and their values `fp`."""
    points, knots, values = _core.as_array_or_lazy(x), _core.asarray(xp), _core.asarray(fp)
    if knots.ndim != 1 or knots.shape != values.shape or not knots.size or period == 0:
        raise ValueError(
            f"interp: knots of shape {knots.shape} do not suit values of shape {values.shape} and period {period}"
        )
    if period is not None:
        points = remainder(lazy(points).astype(float64), abs(period))
        knots, values = _periodic(knots, values, abs(period))

    def interpolate(part: np.ndarray[Any, Any]) -> Any:
        near: Any = slice(None)
        if knots.size > _LONGEST_WHOLE_TABLE:
            after = searchsorted(knots, sort(part, None), "right")
            near = unique_values(concat([[0, knots.size], after - 1, after]).clip(0, knots.size - 1))
        return np.interp(part, for_numpy(knots[near]), for_numpy(values[near]), left, right)

    result = _core.empty("interp", points.shape, result_type(values, float64))
    return map_parts("interp", interpolate, _core.readable(points), result)
