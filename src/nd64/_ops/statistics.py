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
from nd64._ops.views import along

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Axes, DTypeLike, Out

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


def spread(
    operation: str,
    x: ArrayLike,
    axis: Axes,
    correction: float,
    keepdims: bool,
    out: Out,
    dtype: DTypeLike | None = None,
) -> NDArray:
    """var, std, nanvar or nanstd, whichever `operation` names."""
    x, prefix = _core.readable(x), operation[:-3]
    read_as, _ = _core.reduction_dtypes(operation, x.dtype, dtype)
    sample = x if prefix or dtype is not None else _sample_for_centre(operation, x, axis)
    wide = complex128 if read_as.kind == "c" else float64
    centre = _core.reduce_as(operation, prefix + "sum", sample, axis, True, read_as, wide, average=True)
    if x.dtype in (int64, uint64) and (abs(centre) > _LARGEST_EXACT_CENTRE).any():
        x = (x - x.min(axis, keepdims=True)).view(uint64)
        centre = _core.reduce_as(operation, "sum", x, axis, True, read_as, wide, average=True)
    return reduce(operation, x, axis, keepdims, dtype, out, centre, correction)


def _running(
    operation: str, kind: str, x: NDArray, axis: int | None, dtype: DTypeLike | None, include_initial: bool, out: Out
) -> NDArray:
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
    x: ArrayLike, /, *, axis: Axes = None, dtype: DTypeLike | None = None, keepdims: bool = False, out: Out = None
) -> NDArray:
    """The sum, within 8 eps of the sum of the magnitudes. Integers are added in 64 bits."""
    return reduce("sum", x, axis, keepdims, dtype, out)


def prod(
    x: ArrayLike, /, *, axis: Axes = None, dtype: DTypeLike | None = None, keepdims: bool = False, out: Out = None
) -> NDArray:
    """The product. Integers are multiplied in 64 bits."""
    return reduce("prod", x, axis, keepdims, dtype, out)


def mean(
    x: ArrayLike, /, *, axis: Axes = None, dtype: DTypeLike | None = None, keepdims: bool = False, out: Out = None
) -> NDArray:
    """The mean; float64 for integers, and NaN if there are no elements."""
    return reduce("mean", x, axis, keepdims, dtype, out)


def var(
    x: ArrayLike,
    /,
    *,
    axis: Axes = None,
    correction: float = 0.0,
    ddof: float = 0.0,
    dtype: DTypeLike | None = None,
    keepdims: bool = False,
    out: Out = None,
) -> NDArray:
    """The variance, free of cancellation. The divisor is `n - correction`; NaN if that is not positive.

    `ddof` is NumPy's name for `correction`.
    """
    return spread("var", x, axis, correction or ddof, keepdims, out, dtype)


def std(
    x: ArrayLike,
    /,
    *,
    axis: Axes = None,
    correction: float = 0.0,
    ddof: float = 0.0,
    dtype: DTypeLike | None = None,
    keepdims: bool = False,
    out: Out = None,
) -> NDArray:
    """The square root of `var`."""
    return spread("std", x, axis, correction or ddof, keepdims, out, dtype)


def max(x: ArrayLike, /, *, axis: Axes = None, keepdims: bool = False, out: Out = None) -> NDArray:
    """The largest value, or NaN if there is one. ValueError for an empty axis."""
    return reduce("max", x, axis, keepdims, None, out)


def min(x: ArrayLike, /, *, axis: Axes = None, keepdims: bool = False, out: Out = None) -> NDArray:
    """The smallest value, or NaN if there is one. ValueError for an empty axis."""
    return reduce("min", x, axis, keepdims, None, out)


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
    return _running("cumulative_sum", "sum", asarray(x), axis, dtype, include_initial, out)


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
    return _running("cumulative_prod", "prod", asarray(x), axis, dtype, include_initial, out)


def nansum(
    x: ArrayLike, /, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False, out: Out = None
) -> NDArray:
    """`sum` of the values that are not NaN."""
    return reduce("nansum", x, axis, keepdims, dtype, out)


def nanmean(
    x: ArrayLike, /, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False, out: Out = None
) -> NDArray:
    """`mean` of the values that are not NaN."""
    return reduce("nanmean", x, axis, keepdims, dtype, out)


def nanvar(
    x: ArrayLike,
    /,
    axis: Axes = None,
    *,
    correction: float = 0.0,
    ddof: float = 0.0,
    dtype: DTypeLike | None = None,
    keepdims: bool = False,
    out: Out = None,
) -> NDArray:
    """`var` of the values that are not NaN."""
    return spread("nanvar", x, axis, correction or ddof, keepdims, out, dtype)


def nanstd(
    x: ArrayLike,
    /,
    axis: Axes = None,
    *,
    correction: float = 0.0,
    ddof: float = 0.0,
    dtype: DTypeLike | None = None,
    keepdims: bool = False,
    out: Out = None,
) -> NDArray:
    """The square root of `nanvar`."""
    return spread("nanstd", x, axis, correction or ddof, keepdims, out, dtype)


def nanmax(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False, out: Out = None) -> NDArray:
    """The largest value that is not NaN, or NaN if all are."""
    return reduce("nanmax", x, axis, keepdims, None, out)


def nanmin(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False, out: Out = None) -> NDArray:
    """The smallest value that is not NaN, or NaN if all are."""
    return reduce("nanmin", x, axis, keepdims, None, out)
