"""Elementwise functions.

Operands broadcast and promote as in NumPy 2. `out` may be any writable array that they broadcast to and whose dtype
is of the result's kind or a wider one; it may overlap them. Nothing here warns: invalid operations give NaN.
"""

from __future__ import annotations

import operator
from types import EllipsisType
from typing import TYPE_CHECKING, overload

from nd64 import _core
from nd64._base.dtypes import iinfo, is_inexact, kind_of, real_dtype
from nd64._core import apply
from nd64._ops.ufunc import Binary, Unary

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Out

__all__ = [
    "abs", "acos", "acosh", "add", "asin", "asinh", "atan", "atan2", "atanh", "bitwise_and", "bitwise_invert",
    "bitwise_left_shift", "bitwise_or", "bitwise_right_shift", "bitwise_xor", "cbrt", "ceil", "clip", "conj",
    "copysign", "cos", "cosh", "deg2rad", "divide", "equal", "exp", "exp2", "expm1", "fabs", "floor", "floor_divide",
    "fmax", "fmin", "fmod", "gcd", "greater", "greater_equal", "heaviside", "hypot", "imag", "isfinite", "isinf",
    "isnan", "lcm", "less", "less_equal", "log", "log1p", "log2", "log10", "logaddexp", "logaddexp2", "logical_and",
    "logical_not", "logical_or", "logical_xor", "maximum", "minimum", "multiply", "negative", "nextafter", "not_equal",
    "positive", "pow", "rad2deg", "real", "reciprocal", "remainder", "rint", "round", "sign", "signbit", "sin", "sinh",
    "sqrt", "square", "subtract", "tan", "tanh", "trunc", "where",
]  # fmt: skip

_INTEGER_DIGITS = 20  # of the largest uint64
_FLOAT_PLACES = 400  # no float has a digit that matters so far from the point, on either side

abs = Unary("abs", "The absolute value; the magnitude of a complex number, as a real one.")
acos = Unary("acos", "The inverse cosine.")
acosh = Unary("acosh", "The inverse hyperbolic cosine.")
add = Binary("add", "`x1 + x2`. Integers wrap.")
asin = Unary("asin", "The inverse sine.")
asinh = Unary("asinh", "The inverse hyperbolic sine.")
atan = Unary("atan", "The inverse tangent.")
atan2 = Binary("atan2", "The angle of the point (x2, x1), from -pi to pi.")
atanh = Unary("atanh", "The inverse hyperbolic tangent.")
bitwise_and = Binary("bitwise_and", "`x1 & x2`, for integers and bools.")
bitwise_invert = Unary("bitwise_invert", "Flip every bit of an integer or bool.")
bitwise_left_shift = Binary("bitwise_left_shift", "`x1 << x2`; 0 if the shift is as wide as the dtype.")
bitwise_or = Binary("bitwise_or", "`x1 | x2`, for integers and bools.")
bitwise_right_shift = Binary("bitwise_right_shift", "`x1 >> x2`, keeping the sign.")
bitwise_xor = Binary("bitwise_xor", "`x1 ^ x2`, for integers and bools.")
cbrt = Unary("cbrt", "The cube root.")
ceil = Unary("ceil", "Round up to a whole number, keeping the dtype.")
conj = Unary("conj", "The complex conjugate.")
copysign = Binary("copysign", "The magnitude of `x1` with the sign of `x2`.")
cos = Unary("cos", "The cosine of an angle in radians.")
cosh = Unary("cosh", "The hyperbolic cosine.")
deg2rad = Unary("deg2rad", "Degrees as radians.")
divide = Binary("divide", "`x1 / x2`. Integers give float64.")
equal = Binary("equal", "`x1 == x2`.")
exp = Unary("exp", "e to the power of `x`.")
exp2 = Unary("exp2", "2 to the power of `x`.")
expm1 = Unary("expm1", "`exp(x) - 1`, accurate near zero.")
fabs = Unary("fabs", "The absolute value, as a float.")
floor = Unary("floor", "Round down to a whole number, keeping the dtype.")
floor_divide = Binary("floor_divide", "`x1 // x2`. An integer divided by zero gives 0.")
fmax = Binary("fmax", "The larger of the two; NaN only if both are.")
fmin = Binary("fmin", "The smaller of the two; NaN only if both are.")
fmod = Binary("fmod", "The remainder with the sign of `x1`. An integer modulo zero gives 0.")
gcd = Binary("gcd", "The greatest common divisor.")
greater = Binary("greater", "`x1 > x2`.")
greater_equal = Binary("greater_equal", "`x1 >= x2`.")
heaviside = Binary("heaviside", "0 where `x1` is negative, 1 where it is positive, and `x2` where it is zero.")
hypot = Binary("hypot", "`sqrt(x1**2 + x2**2)`, without overflow on the way.")
isfinite = Unary("isfinite", "Whether each element is neither infinite nor NaN.")
isinf = Unary("isinf", "Whether each element is infinite.")
isnan = Unary("isnan", "Whether each element is NaN.")
lcm = Binary("lcm", "The least common multiple. It wraps.")
less = Binary("less", "`x1 < x2`.")
less_equal = Binary("less_equal", "`x1 <= x2`.")
log = Unary("log", "The natural logarithm.")
log10 = Unary("log10", "The logarithm to base 10.")
log1p = Unary("log1p", "`log(1 + x)`, accurate near zero.")
log2 = Unary("log2", "The logarithm to base 2.")
logaddexp = Binary("logaddexp", "`log(exp(x1) + exp(x2))`, without overflow on the way.")
logaddexp2 = Binary("logaddexp2", "`log2(2**x1 + 2**x2)`, without overflow on the way.")
logical_and = Binary("logical_and", "Whether both are non-zero.")
logical_not = Unary("logical_not", "Whether each element is zero.")
logical_or = Binary("logical_or", "Whether either is non-zero.")
logical_xor = Binary("logical_xor", "Whether exactly one is non-zero.")
maximum = Binary("maximum", "The larger of the two; NaN if either is.")
minimum = Binary("minimum", "The smaller of the two; NaN if either is.")
multiply = Binary("multiply", "`x1 * x2`. Integers wrap.")
negative = Unary("negative", "`-x`.")
nextafter = Binary("nextafter", "The next float after `x1` in the direction of `x2`.")
not_equal = Binary("not_equal", "`x1 != x2`.")
positive = Unary("positive", "`+x`, which is a copy.")
pow = Binary("pow", "`x1 ** x2`. ValueError for an integer to a negative power.")
rad2deg = Unary("rad2deg", "Radians as degrees.")
reciprocal = Unary("reciprocal", "`1 / x`; truncated for integers.")
remainder = Binary("remainder", "`x1 % x2`, with the sign of `x2`. An integer modulo zero gives 0.")
rint = Unary("rint", "`round`, as a float.")
sign = Unary("sign", "-1, 0, 1 or NaN; for a complex number, `x / abs(x)`.")
signbit = Unary("signbit", "Whether the sign bit is set, as it is in -0.0.")
sin = Unary("sin", "The sine of an angle in radians.")
sinh = Unary("sinh", "The hyperbolic sine.")
sqrt = Unary("sqrt", "The square root.")
square = Unary("square", "`x * x`.")
subtract = Binary("subtract", "`x1 - x2`. Integers wrap.")
tan = Unary("tan", "The tangent of an angle in radians.")
tanh = Unary("tanh", "The hyperbolic tangent.")
trunc = Unary("trunc", "Round towards zero, keeping the dtype.")


def round(x: ArrayLike, /, decimals: int = 0, out: Out = None) -> NDArray:
    """Round to a number of decimal places, which may be negative, and halves to the even digit. Integers wrap."""
    if (decimals := operator.index(decimals)) == 0:
        return apply("round", out, x)
    x = _core.as_array_or_lazy(x)
    if not is_inexact(x.dtype) and not -_INTEGER_DIGITS < decimals < 0:
        return apply("round", out, x) if decimals > 0 else bitwise_xor(x, x, out)  # itself, or zeros
    return _core.round_decimals(_core.readable(x), max(-_FLOAT_PLACES, min(decimals, _FLOAT_PLACES)), out)


@overload
def where(condition: ArrayLike, /) -> tuple[NDArray, ...]: ...
@overload
def where(condition: ArrayLike, x1: ArrayLike, x2: ArrayLike, /, *, out: Out = None) -> NDArray: ...
def where(
    condition: ArrayLike, x1: ArrayLike | EllipsisType = ..., x2: ArrayLike | EllipsisType = ..., /, *, out: Out = None
) -> NDArray | tuple[NDArray, ...]:
    """`x1` where `condition` is non-zero, and `x2` elsewhere. With the condition alone, its `nonzero`."""
    if x1 is not ... and x2 is not ...:
        return apply("where", out, condition, x1, x2)
    if x1 is not x2:
        raise ValueError("where: needs values for both outcomes, or for neither")
    return _core.asarray(condition).nonzero()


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
        return max(iinfo(x).min, min(bound, iinfo(x).max))
    if bound is None or type(bound) in (bool, int, float, complex):
        return bound
    bound = _core.as_array_or_lazy(bound)
    if bound.dtype != x.dtype and bound.dtype.kind in "iu" and x.dtype.kind in "iu":
        return clip(bound, iinfo(x).min, iinfo(x).max).astype(x.dtype)
    return bound.astype(x.dtype, copy=False) if kind_of(bound.dtype) == kind_of(x.dtype) else bound


def clip(
    x: ArrayLike,
    /,
    min: ArrayLike | None = None,
    max: ArrayLike | None = None,
    out: Out = None,
    *,
    a_min: ArrayLike | None = None,
    a_max: ArrayLike | None = None,
) -> NDArray:
    """Limit values to [min, max]. The dtype is that of `x`, unless a bound is of a higher kind, such as a float.

    `a_min` and `a_max` are NumPy's other names for the bounds.
    """
    if a_min is not None or a_max is not None:
        if (min is not None and a_min is not None) or (max is not None and a_max is not None):
            raise ValueError("clip: a bound is given under both of its names")
        min, max = (min if a_min is None else a_min), (max if a_max is None else a_max)
    x = _core.as_array_or_lazy(x)
    low, high = _bound_for(x, min), _bound_for(x, max)
    if low is None:
        return minimum(x, x if high is None else high, out=out)
    return maximum(x, low, out=out) if high is None else apply("clip", out, x, low, high)
