"""Statistical functions.

Sums accumulate in more precision than their inputs have, so their error does not grow with the length of the axis,
and every function here gives the same bits on any number of threads.
"""

from __future__ import annotations

import builtins
from typing import TYPE_CHECKING

from nd64 import _core
from nd64._base.dtypes import complex128, float64, inexact_dtype, int64, real_dtype, uint64
from nd64._core import asarray, reduce
from nd64._ops import masked
from nd64._ops.views import along

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Axes, DTypeLike, Out

__all__ = [
    "cumulative_prod", "cumulative_sum", "max", "mean", "min", "nanmax", "nanmean", "nanmin", "nanstd", "nansum",
    "nanvar", "prod", "std", "sum", "var",
]  # fmt: skip

# The mean of a 64th of the values is within 8 standard deviations of the whole mean, whatever they are. Centring
# on it costs 6 bits at most, of the 29 that float64 has to spare over float32, and saves a pass over memory.
_SAMPLED_SHARE = 64
_SMALLEST_SAMPLED_BYTES = 1 << 20  # a smaller array is still in the cache for its second pass

# Integers near a larger mean would lose the low bits in which they differ, on their way to float64.
_LARGEST_EXACT_CENTRE = 2.0**52


def _sample_for_centre(operation: str, x: NDArray, axis: Axes) -> NDArray:
    axes = _core.normalize_axes(operation, axis, x.ndim)
    if not axes or x.nbytes < _SMALLEST_SAMPLED_BYTES or inexact_dtype(real_dtype(x.dtype)) == float64:
        return x
    cut = builtins.max(axes, key=lambda one: (x.shape[one] >= _SAMPLED_SHARE, abs(x.strides[one])))
    return x[along(cut, slice(-(-x.shape[cut] // _SAMPLED_SHARE)))]


def _mean(
    operation: str, x: ArrayLike, axis: Axes, dtype: DTypeLike | None, out: Out, keepdims: bool, where: ArrayLike
) -> NDArray:
    if where is True:
        return reduce(operation, x, axis, keepdims, dtype, out)
    return masked.moment(operation, lambda name, z: reduce(name, z, axis, keepdims, dtype, None), x, axis, where, out)


def _spread(
    operation: str,
    x: ArrayLike,
    axis: Axes,
    dtype: DTypeLike | None,
    out: Out,
    correction: float,
    keepdims: bool,
    where: ArrayLike,
) -> NDArray:
    """var, std, nanvar or nanstd, whichever `operation` names."""
    if where is not True:
        return masked.moment(
            operation,
            lambda name, z: _spread(name, z, axis, dtype, None, correction, keepdims, True),
            x,
            axis,
            where,
            out,
        )
    x, prefix = _core.readable(x), operation[:-3]
    read_as, _ = _core.reduction_dtypes(operation, x.dtype, dtype)
    sample = x if prefix or dtype is not None else _sample_for_centre(operation, x, axis)
    wide = complex128 if read_as.kind == "c" else float64
    centre = _core.reduce_as(operation, prefix + "sum", sample, axis, True, read_as, wide, average=True)
    if x.dtype in (int64, uint64) and (abs(centre) > _LARGEST_EXACT_CENTRE).any():
        x = (x - x.min(axis, keepdims=True)).view(uint64)
        centre = _core.reduce_as(operation, "sum", x, axis, True, read_as, wide, average=True)
    return reduce(operation, x, axis, keepdims, dtype, out, centre, correction)


def running(
    operation: str, kind: str, x: NDArray, axis: int | None, dtype: DTypeLike | None, include_initial: bool, out: Out
) -> NDArray:
    """The scan of the reduction that `kind` names."""
    if axis is None and x.ndim > 1:
        raise ValueError(f"{operation}: an array of shape {x.shape} needs an axis")
    x = x[None] if x.ndim == 0 else x
    axis = _core.normalize_axis(operation, axis or 0, x.ndim)
    shape = (*x.shape[:axis], x.shape[axis] + include_initial, *x.shape[axis + 1 :])
    read_as, returned = _core.reduction_dtypes(kind, x.dtype, dtype)
    result = _core.Result(operation, out, shape, returned)
    target = result.array[along(axis, slice(int(include_initial), None))]
    _core.scan(operation, kind, x, axis, read_as, target)
    if include_initial:
        result.array[along(axis, 0)] = kind == "prod"
    return result.done()


def sum(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> NDArray:
    """The sum, within 8 eps of the sum of the magnitudes. Integers are added in 64 bits."""
    return masked.reduce("sum", x, axis, dtype, out, keepdims, initial, where)


def prod(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> NDArray:
    """The product. Integers are multiplied in 64 bits."""
    return masked.reduce("prod", x, axis, dtype, out, keepdims, initial, where)


def mean(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> NDArray:
    """The mean; float64 for integers, and NaN if there are no elements."""
    return _mean("mean", x, axis, dtype, out, keepdims, where)


def var(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    ddof: float = 0.0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    correction: float = 0.0,
) -> NDArray:
    """The variance, free of cancellation. The divisor is `n - correction`; NaN if that is not positive.

    `ddof` is NumPy's name for `correction`.
    """
    return _spread("var", x, axis, dtype, out, correction or ddof, keepdims, where)


def std(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    ddof: float = 0.0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    correction: float = 0.0,
) -> NDArray:
    """The square root of `var`."""
    return _spread("std", x, axis, dtype, out, correction or ddof, keepdims, where)


def max(
    x: ArrayLike,
    /,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> NDArray:
    """The largest value, or NaN if there is one. ValueError for an empty axis, without `initial`."""
    return masked.reduce("max", x, axis, None, out, keepdims, initial, where)


def min(
    x: ArrayLike,
    /,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> NDArray:
    """The smallest value, or NaN if there is one. ValueError for an empty axis, without `initial`."""
    return masked.reduce("min", x, axis, None, out, keepdims, initial, where)


def cumulative_sum(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
    out: Out = None,
) -> NDArray:
    """The running sum, each as accurate as `sum`. `include_initial` puts a zero first."""
    return running("cumulative_sum", "sum", asarray(x), axis, dtype, include_initial, out)


def cumulative_prod(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
    out: Out = None,
) -> NDArray:
    """The running product. `include_initial` puts a one first."""
    return running("cumulative_prod", "prod", asarray(x), axis, dtype, include_initial, out)


def nansum(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> NDArray:
    """`sum` of the values that are not NaN."""
    return masked.reduce("nansum", x, axis, dtype, out, keepdims, initial, where)


def nanmean(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> NDArray:
    """`mean` of the values that are not NaN."""
    return _mean("nanmean", x, axis, dtype, out, keepdims, where)


def nanvar(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    ddof: float = 0.0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    correction: float = 0.0,
) -> NDArray:
    """`var` of the values that are not NaN."""
    return _spread("nanvar", x, axis, dtype, out, correction or ddof, keepdims, where)


def nanstd(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    ddof: float = 0.0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    correction: float = 0.0,
) -> NDArray:
    """The square root of `nanvar`."""
    return _spread("nanstd", x, axis, dtype, out, correction or ddof, keepdims, where)


def nanmax(
    x: ArrayLike,
    /,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> NDArray:
    """The largest value that is not NaN, or NaN if all are."""
    return masked.reduce("nanmax", x, axis, None, out, keepdims, initial, where)


def nanmin(
    x: ArrayLike,
    /,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> NDArray:
    """The smallest value that is not NaN, or NaN if all are."""
    return masked.reduce("nanmin", x, axis, None, out, keepdims, initial, where)
