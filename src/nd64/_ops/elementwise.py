"""Elementwise functions.

Operands broadcast and promote as in NumPy 2. `out` may be any writable array that they broadcast to and whose dtype
is of the result's kind or a wider one; it may overlap them. Nothing here warns: invalid operations give NaN.
"""

from __future__ import annotations

import builtins
from typing import TYPE_CHECKING

from nd64 import _core
from nd64._base.dtypes import iinfo, kind_of, real_dtype
from nd64._core import apply

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Out


def abs(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """The absolute value; the magnitude of a complex number, as a real one."""
    return apply("abs", out, x)


def acos(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """The inverse cosine."""
    return apply("acos", out, x)


def acosh(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """The inverse hyperbolic cosine."""
    return apply("acosh", out, x)


def add(x1: ArrayLike, x2: ArrayLike, /, *, out: Out = None) -> NDArray:
    """`x1 + x2`. Integers wrap."""
    return apply("add", out, x1, x2)


def asin(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """The inverse sine."""
    return apply("asin", out, x)


def asinh(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """The inverse hyperbolic sine."""
    return apply("asinh", out, x)


def atan(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """The inverse tangent."""
    return apply("atan", out, x)


def atan2(x1: ArrayLike, x2: ArrayLike, /, *, out: Out = None) -> NDArray:
    """The angle of the point (x2, x1), from -pi to pi."""
    return apply("atan2", out, x1, x2)


def atanh(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """The inverse hyperbolic tangent."""
    return apply("atanh", out, x)


def bitwise_and(x1: ArrayLike, x2: ArrayLike, /, *, out: Out = None) -> NDArray:
    """`x1 & x2`, for integers and bools."""
    return apply("bitwise_and", out, x1, x2)


def bitwise_invert(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """Flip every bit of an integer or bool."""
    return apply("bitwise_invert", out, x)


def bitwise_left_shift(x1: ArrayLike, x2: ArrayLike, /, *, out: Out = None) -> NDArray:
    """`x1 << x2`; 0 if the shift is as wide as the dtype."""
    return apply("bitwise_left_shift", out, x1, x2)


def bitwise_or(x1: ArrayLike, x2: ArrayLike, /, *, out: Out = None) -> NDArray:
    """`x1 | x2`, for integers and bools."""
    return apply("bitwise_or", out, x1, x2)


def bitwise_right_shift(x1: ArrayLike, x2: ArrayLike, /, *, out: Out = None) -> NDArray:
    """`x1 >> x2`, keeping the sign."""
    return apply("bitwise_right_shift", out, x1, x2)


def bitwise_xor(x1: ArrayLike, x2: ArrayLike, /, *, out: Out = None) -> NDArray:
    """`x1 ^ x2`, for integers and bools."""
    return apply("bitwise_xor", out, x1, x2)


def ceil(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """Round up to a whole number, keeping the dtype."""
    return apply("ceil", out, x)


def conj(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """The complex conjugate."""
    return apply("conj", out, x)


def copysign(x1: ArrayLike, x2: ArrayLike, /, *, out: Out = None) -> NDArray:
    """The magnitude of `x1` with the sign of `x2`."""
    return apply("copysign", out, x1, x2)


def cos(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """The cosine of an angle in radians."""
    return apply("cos", out, x)


def cosh(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """The hyperbolic cosine."""
    return apply("cosh", out, x)


def divide(x1: ArrayLike, x2: ArrayLike, /, *, out: Out = None) -> NDArray:
    """`x1 / x2`. Integers give float64."""
    return apply("divide", out, x1, x2)


def equal(x1: ArrayLike, x2: ArrayLike, /, *, out: Out = None) -> NDArray:
    """`x1 == x2`."""
    return apply("equal", out, x1, x2)


def exp(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """e to the power of `x`."""
    return apply("exp", out, x)


def expm1(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """`exp(x) - 1`, accurate near zero."""
    return apply("expm1", out, x)


def floor(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """Round down to a whole number, keeping the dtype."""
    return apply("floor", out, x)


def floor_divide(x1: ArrayLike, x2: ArrayLike, /, *, out: Out = None) -> NDArray:
    """`x1 // x2`. An integer divided by zero gives 0."""
    return apply("floor_divide", out, x1, x2)


def greater(x1: ArrayLike, x2: ArrayLike, /, *, out: Out = None) -> NDArray:
    """`x1 > x2`."""
    return apply("greater", out, x1, x2)


def greater_equal(x1: ArrayLike, x2: ArrayLike, /, *, out: Out = None) -> NDArray:
    """`x1 >= x2`."""
    return apply("greater_equal", out, x1, x2)


def hypot(x1: ArrayLike, x2: ArrayLike, /, *, out: Out = None) -> NDArray:
    """`sqrt(x1**2 + x2**2)`, without overflow on the way."""
    return apply("hypot", out, x1, x2)


def isfinite(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """Whether each element is neither infinite nor NaN."""
    return apply("isfinite", out, x)


def isinf(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """Whether each element is infinite."""
    return apply("isinf", out, x)


def isnan(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """Whether each element is NaN."""
    return apply("isnan", out, x)


def less(x1: ArrayLike, x2: ArrayLike, /, *, out: Out = None) -> NDArray:
    """`x1 < x2`."""
    return apply("less", out, x1, x2)


def less_equal(x1: ArrayLike, x2: ArrayLike, /, *, out: Out = None) -> NDArray:
    """`x1 <= x2`."""
    return apply("less_equal", out, x1, x2)


def log(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """The natural logarithm."""
    return apply("log", out, x)


def log10(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """The logarithm to base 10."""
    return apply("log10", out, x)


def log1p(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """`log(1 + x)`, accurate near zero."""
    return apply("log1p", out, x)


def log2(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """The logarithm to base 2."""
    return apply("log2", out, x)


def logaddexp(x1: ArrayLike, x2: ArrayLike, /, *, out: Out = None) -> NDArray:
    """`log(exp(x1) + exp(x2))`, without overflow on the way."""
    return apply("logaddexp", out, x1, x2)


def logical_and(x1: ArrayLike, x2: ArrayLike, /, *, out: Out = None) -> NDArray:
    """Whether both are non-zero."""
    return apply("logical_and", out, x1, x2)


def logical_not(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """Whether each element is zero."""
    return apply("logical_not", out, x)


def logical_or(x1: ArrayLike, x2: ArrayLike, /, *, out: Out = None) -> NDArray:
    """Whether either is non-zero."""
    return apply("logical_or", out, x1, x2)


def logical_xor(x1: ArrayLike, x2: ArrayLike, /, *, out: Out = None) -> NDArray:
    """Whether exactly one is non-zero."""
    return apply("logical_xor", out, x1, x2)


def maximum(x1: ArrayLike, x2: ArrayLike, /, *, out: Out = None) -> NDArray:
    """The larger of the two; NaN if either is."""
    return apply("maximum", out, x1, x2)


def minimum(x1: ArrayLike, x2: ArrayLike, /, *, out: Out = None) -> NDArray:
    """The smaller of the two; NaN if either is."""
    return apply("minimum", out, x1, x2)


def multiply(x1: ArrayLike, x2: ArrayLike, /, *, out: Out = None) -> NDArray:
    """`x1 * x2`. Integers wrap."""
    return apply("multiply", out, x1, x2)


def negative(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """`-x`."""
    return apply("negative", out, x)


def nextafter(x1: ArrayLike, x2: ArrayLike, /, *, out: Out = None) -> NDArray:
    """The next float after `x1` in the direction of `x2`."""
    return apply("nextafter", out, x1, x2)


def not_equal(x1: ArrayLike, x2: ArrayLike, /, *, out: Out = None) -> NDArray:
    """`x1 != x2`."""
    return apply("not_equal", out, x1, x2)


def positive(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """`+x`, which is a copy."""
    return apply("positive", out, x)


def pow(x1: ArrayLike, x2: ArrayLike, /, *, out: Out = None) -> NDArray:
    """`x1 ** x2`. ValueError for an integer to a negative power."""
    return apply("pow", out, x1, x2)


def reciprocal(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """`1 / x`; truncated for integers."""
    return apply("reciprocal", out, x)


def remainder(x1: ArrayLike, x2: ArrayLike, /, *, out: Out = None) -> NDArray:
    """`x1 % x2`, with the sign of `x2`. An integer modulo zero gives 0."""
    return apply("remainder", out, x1, x2)


def round(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """Round to the nearest whole number, and halves to the even one."""
    return apply("round", out, x)


def sign(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """-1, 0, 1 or NaN; for a complex number, `x / abs(x)`."""
    return apply("sign", out, x)


def signbit(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """Whether the sign bit is set, as it is in -0.0."""
    return apply("signbit", out, x)


def sin(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """The sine of an angle in radians."""
    return apply("sin", out, x)


def sinh(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """The hyperbolic sine."""
    return apply("sinh", out, x)


def sqrt(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """The square root."""
    return apply("sqrt", out, x)


def square(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """`x * x`."""
    return apply("square", out, x)


def subtract(x1: ArrayLike, x2: ArrayLike, /, *, out: Out = None) -> NDArray:
    """`x1 - x2`. Integers wrap."""
    return apply("subtract", out, x1, x2)


def tan(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """The tangent of an angle in radians."""
    return apply("tan", out, x)


def tanh(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """The hyperbolic tangent."""
    return apply("tanh", out, x)


def trunc(x: ArrayLike, /, *, out: Out = None) -> NDArray:
    """Round towards zero, keeping the dtype."""
    return apply("trunc", out, x)


def where(condition: ArrayLike, x1: ArrayLike, x2: ArrayLike, /, *, out: Out = None) -> NDArray:
    """`x1` where `condition` is non-zero, and `x2` elsewhere."""
    return apply("where", out, condition, x1, x2)


def real(x: ArrayLike, /) -> NDArray:
    """A view of the real part."""
    x = _core.as_array_or_lazy(x)
    if isinstance(x, _core.Deferred):
        return x._converted("astype", real_dtype(x.dtype))
    return _core.strided(x, x.shape, x.strides, 0, real_dtype(x.dtype))


def imag(x: ArrayLike, /) -> NDArray:
    """A view of the imaginary part; read-only zeros for a real array."""
    x = _core.as_array_or_lazy(x)
    if isinstance(x, _core.Deferred):
        return x._converted("imag", real_dtype(x.dtype))
    if x.dtype.kind != "c":
        return _core.strided(_core.empty("imag", (), x.dtype, True), x.shape, [0] * x.ndim, 0, None, False)
    return _core.strided(x, x.shape, x.strides, x.itemsize // 2, real_dtype(x.dtype))


def _bound_for(x: NDArray, bound: ArrayLike | None) -> ArrayLike | None:
    """A bound of the same kind as `x` must not widen the result, so it is brought within that dtype's range."""
    if type(bound) is int and x.dtype.kind in "iu":
        return builtins.max(iinfo(x).min, builtins.min(bound, iinfo(x).max))
    if bound is None or type(bound) in (bool, int, float, complex):
        return bound
    bound = _core.as_array_or_lazy(bound)
    if bound.dtype != x.dtype and bound.dtype.kind in "iu" and x.dtype.kind in "iu":
        return clip(bound, iinfo(x).min, iinfo(x).max).astype(x.dtype)
    return bound.astype(x.dtype, copy=False) if kind_of(bound.dtype) == kind_of(x.dtype) else bound


def clip(x: ArrayLike, /, min: ArrayLike | None = None, max: ArrayLike | None = None, *, out: Out = None) -> NDArray:
    """Limit values to [min, max]. The dtype is that of `x`, unless a bound is of a higher kind, such as a float."""
    x = _core.as_array_or_lazy(x)
    low, high = _bound_for(x, min), _bound_for(x, max)
    if low is None:
        return minimum(x, x if high is None else high, out=out)
    return maximum(x, low, out=out) if high is None else apply("clip", out, x, low, high)
