"""Statistical functions.

Sums accumulate in more precision than their inputs have, so their error does not grow with the length of the axis,
and every function here gives the same bits on any number of threads.
"""

from __future__ import annotations

import builtins
from typing import TYPE_CHECKING

from nd64 import _core
from nd64._base.dtypes import complex128, float32, float64, inexact_dtype, int64, is_inexact, real_dtype, uint64
from nd64._core import asarray, reduce
from nd64._ops.views import along

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Axes, DType, DTypeLike, Out

_TOTAL_DTYPES = {"b": int64, "i": int64, "u": uint64}

# The mean of a 64th of the values is within 8 standard deviations of the whole mean, whatever they are. Centring
# on it costs 6 bits at most, of the 29 that float64 has to spare over float32, and saves a pass over memory.
_SAMPLED_SHARE = 64
_SMALLEST_SAMPLED_BYTES = 1 << 20  # a smaller array is still in the cache for its second pass

# Integers near a larger mean would lose the low bits in which they differ, on their way to float64.
_LARGEST_EXACT_CENTRE = 2.0**52


def _total(
    operation: str, kind: str, x: NDArray, axis: Axes, dtype: DTypeLike | None, keepdims: bool, out: Out
) -> NDArray:
    if dtype is not None:
        return reduce(operation, kind, x, axis, keepdims, dtype, dtype, out)
    own = x.dtype
    return reduce(operation, kind, x, axis, keepdims, own, _TOTAL_DTYPES.get(own.kind, own), out)


def _float_holding(dtype: DType) -> DType:
    """What to read values as for a mean. float32 is exact for small integers, and faster."""
    return dtype if is_inexact(dtype) else float32 if dtype.itemsize <= 2 else float64


def _nan_aware(kind: str, x: NDArray) -> str:
    return f"nan{kind}" if is_inexact(x.dtype) else kind


def _mean(
    operation: str, kind: str, x: NDArray, axis: Axes, dtype: DTypeLike | None, keepdims: bool, out: Out
) -> NDArray:
    if dtype is None:
        read_as, dtype = _float_holding(x.dtype), inexact_dtype(x.dtype)
    else:
        read_as = _core.result_dtype(operation, _float_holding(x.dtype), dtype)
    return reduce(operation, kind, x, axis, keepdims, read_as, dtype, out, None, True)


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
    x, prefix = asarray(x), operation[:-3]
    read_as = _core.result_dtype(operation, inexact_dtype(x.dtype), False if dtype is None else dtype)
    sample = x if prefix or dtype is not None else _sample_for_centre(operation, x, axis)
    wide = complex128 if read_as.kind == "c" else float64
    centre = reduce(operation, prefix + "sum", sample, axis, True, read_as, wide, None, None, True)
    if x.dtype in (int64, uint64) and (abs(centre) > _LARGEST_EXACT_CENTRE).any():
        x = (x - x.min(axis, keepdims=True)).view(uint64)
        centre = reduce(operation, "sum", x, axis, True, read_as, wide, None, None, True)
    root, returned = operation.endswith("std"), real_dtype(read_as) if dtype is None else dtype
    return reduce(
        operation, prefix + "variance", x, axis, keepdims, read_as, returned, out, centre, False, root, correction
    )


def _running(
    operation: str, kind: str, x: NDArray, axis: int | None, dtype: DTypeLike | None, include_initial: bool, out: Out
) -> NDArray:
    if axis is None and x.ndim > 1:
        raise ValueError(f"{operation}: an array of shape {x.shape} needs an axis")
    x = x[None] if x.ndim == 0 else x
    axis = _core.normalize_axis(operation, axis or 0, x.ndim)
    shape = (*x.shape[:axis], x.shape[axis] + include_initial, *x.shape[axis + 1 :])
    returned = _TOTAL_DTYPES.get(x.dtype.kind, x.dtype) if dtype is None else dtype
    result = _core.Result(operation, out, shape, returned)
    target = result.array[along(axis, slice(int(include_initial), None))]
    _core.scan(operation, kind, x, axis, x.dtype if dtype is None else dtype, target)
    if include_initial:
        result.array[along(axis, 0)] = kind == "prod"
    return result.done()


def sum(
    x: ArrayLike, /, *, axis: Axes = None, dtype: DTypeLike | None = None, keepdims: bool = False, out: Out = None
) -> NDArray:
    """The sum, within 8 eps of the sum of the magnitudes. Integers are added in 64 bits."""
    return _total("sum", "sum", asarray(x), axis, dtype, keepdims, out)


def prod(
    x: ArrayLike, /, *, axis: Axes = None, dtype: DTypeLike | None = None, keepdims: bool = False, out: Out = None
) -> NDArray:
    """The product. Integers are multiplied in 64 bits."""
    return _total("prod", "prod", asarray(x), axis, dtype, keepdims, out)


def mean(
    x: ArrayLike, /, *, axis: Axes = None, dtype: DTypeLike | None = None, keepdims: bool = False, out: Out = None
) -> NDArray:
    """The mean; float64 for integers, and NaN if there are no elements."""
    return _mean("mean", "sum", asarray(x), axis, dtype, keepdims, out)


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
    x = asarray(x)
    return reduce("max", "max", x, axis, keepdims, x.dtype, x.dtype, out)


def min(x: ArrayLike, /, *, axis: Axes = None, keepdims: bool = False, out: Out = None) -> NDArray:
    """The smallest value, or NaN if there is one. ValueError for an empty axis."""
    x = asarray(x)
    return reduce("min", "min", x, axis, keepdims, x.dtype, x.dtype, out)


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
    x = asarray(x)
    if is_inexact(x.dtype) and dtype is not None and not is_inexact(_core.dtype(dtype)):
        return reduce("nansum", "nansum", x, axis, keepdims, x.dtype, dtype, out)
    return _total("nansum", _nan_aware("sum", x), x, axis, dtype, keepdims, out)


def nanmean(
    x: ArrayLike, /, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False, out: Out = None
) -> NDArray:
    """`mean` of the values that are not NaN."""
    return _mean("nanmean", "nansum", asarray(x), axis, dtype, keepdims, out)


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
    x = asarray(x)
    return reduce("nanmax", _nan_aware("max", x), x, axis, keepdims, x.dtype, x.dtype, out)


def nanmin(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False, out: Out = None) -> NDArray:
    """The smallest value that is not NaN, or NaN if all are."""
    x = asarray(x)
    return reduce("nanmin", _nan_aware("min", x), x, axis, keepdims, x.dtype, x.dtype, out)
