"""Special functions, as in SciPy. Integers give float64."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from nd64 import _core
from nd64._base.dtypes import float64, inexact_dtype, kind_of, result_type
from nd64._ops.elementwise import equal, exp, isinf, isnan, log, log1p, real, sign, where
from nd64._ops.ufunc import Unary
from nd64._ops.views import moveaxis, squeeze
from nd64._routines.fusing import deferred, widened

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Axes, Out

__all__ = ["erf", "erfc", "expit", "log_softmax", "logsumexp", "softmax"]


erf = Unary("erf", "The error function.", home=__name__)
erfc = Unary("erfc", "`1 - erf(x)`, accurate for large `x`.", home=__name__)
expit = Unary("expit", "The logistic function, `1 / (1 + exp(-x))`.", home=__name__)

_LEAST_PLAIN_TOTAL = 1 + 2.0**-8  # the logarithm of a smaller one would lose more than 8 bits of its digits


def _less_largest(x: NDArray, axis: Axes) -> tuple[NDArray, NDArray]:
    """The values less the largest, under which no exponential overflows, and that value. Infinity is not taken off."""
    (z,) = deferred(x)
    largest = widened((real(x).max if x.size else x.sum)(axis, keepdims=True))
    largest = where(isinf(largest), 0, largest)
    return widened(z) - largest, largest


def _in_the_cache(name: str, values: Any, axis: Axes, out: Out) -> NDArray | None:
    """The result in one pass, if `values` are lines in memory that are short enough."""
    if not isinstance(values, _core.Array) or _core.is_long_file(values) or values.nbytes > _core.memory_room():
        return None
    x, axes = _core.asarray(values), _core.normalize_axes(name, axis, values.ndim)
    if (
        kind_of(x.dtype) != "f"
        or x.itemsize == 1
        or not x.size
        or len(axes) != 1
        or x.shape[axes[0]] > _core.LONGEST_SOFTMAX
    ):
        return None
    result = _core.Result(name, out, x.shape, x.dtype, (x,), exact=True)
    _core.softmax(name, moveaxis(x, axes, -1), moveaxis(result.array, axes, -1), name == "log_softmax")
    return result.done()


def softmax(x: ArrayLike, axis: Axes = None, *, out: Out = None) -> NDArray:
    """`exp(x) / sum(exp(x))` over some axes, by default all, without overflow."""
    values = _core.as_array_or_lazy(x)
    if (quick := _in_the_cache("softmax", values, axis, out)) is not None:
        return quick
    powers, dtype = exp(_less_largest(values, axis)[0]), inexact_dtype(values.dtype)
    if dtype != powers.dtype or out is not None or powers.nbytes > _core.memory_room():
        return _core.asarray(_core.deliver("softmax", (powers / powers.sum(axis, keepdims=True)).astype(dtype), out))
    result = _core.asarray(powers)  # kept, to save computing them again
    result /= result.sum(axis, keepdims=True)
    return result


def _log_of_total(shifted: NDArray, axis: Axes) -> NDArray:
    """The terms are summed in double precision, where 1 leaves digits for the small ones beside it."""
    powers = exp(shifted)
    wide = result_type(powers, float64)
    total = _core.reduce_as("logsumexp", "sum", _core.readable(powers), axis, True, powers.dtype, wide)
    one_dominates = (total > 0.5) & (total < _LEAST_PLAIN_TOTAL)
    if powers.dtype.kind != "c" and one_dominates.any():
        rest = where(shifted == 0, 0, powers).sum(axis, wide, keepdims=True)
        return where(one_dominates, log1p(rest), log(total)).astype(powers.dtype)
    return log(total).astype(powers.dtype)


def log_softmax(x: ArrayLike, axis: Axes = None, *, out: Out = None) -> NDArray:
    """The logarithm of `softmax`, accurate where that is tiny."""
    values = _core.as_array_or_lazy(x)
    if (quick := _in_the_cache("log_softmax", values, axis, out)) is not None:
        return quick
    shifted, _ = _less_largest(values, axis)
    result = (shifted - _log_of_total(shifted, axis)).astype(inexact_dtype(values.dtype), copy=False)
    return _core.asarray(_core.deliver("log_softmax", result, out))


def logsumexp(
    a: ArrayLike, axis: Axes = None, b: ArrayLike | None = None, keepdims: bool = False, return_sign: bool = False
) -> Any:
    """`log(sum(b * exp(a)))`, without overflow. With `return_sign`, that of the sum's magnitude, and its sign."""
    x = _core.as_array_or_lazy(a)
    if b is None:
        dtype, (shifted, largest) = inexact_dtype(x.dtype), _less_largest(x, axis)
        logarithm = _log_of_total(shifted, axis)
        signs = where(isnan(logarithm), logarithm, logarithm != -math.inf)
    else:
        z, weights = deferred(x, b)
        dtype = inexact_dtype(result_type(z, weights))
        shifted, largest = _less_largest(where(equal(weights, 0), -math.inf, z.astype(dtype)), axis)
        total = (weights * exp(shifted)).sum(axis, keepdims=True)
        logarithm, signs = log(abs(total) if return_sign else total), sign(total)
    axes = () if keepdims else _core.normalize_axes("logsumexp", axis, largest.ndim)
    result, signs = (squeeze(one.astype(dtype), axes) for one in (logarithm + largest, signs))
    return (result, signs) if return_sign else result
