"""NumPy's elementwise functions that are formulas of others."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from nd64 import _core
from nd64._base.dtypes import (
    at_least_single,
    finfo,
    float16,
    float64,
    inexact_dtype,
    int32,
    is_inexact,
    result_type,
    uint8,
)
from nd64._ops import elementwise
from nd64._ops.conversion import asarray
from nd64._ops.elementwise import (
    atan2,
    copysign,
    floor_divide,
    imag,
    isinf,
    log10,
    nextafter,
    rad2deg,
    real,
    remainder,
    sign,
    sin,
    subtract,
    trunc,
    where,
)
from nd64._ops.ranges import linspace
from nd64._ops.ufunc import Binary, Unary
from nd64._ops.views import broadcast_arrays, moveaxis
from nd64._routines.fusing import deferred, fused, widened
from nd64._routines.lending import map_parts
from nd64._routines.shapes import ndim

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, DTypeLike

__all__ = [
    "angle", "bitwise_count", "divmod", "float_power", "frexp", "geomspace", "i0", "ldexp", "logspace", "modf",
    "nan_to_num", "real_if_close", "sinc", "spacing",
]  # fmt: skip


def _as_ufunc(formula: Callable[..., NDArray]) -> Callable[..., NDArray]:
    return lambda out, *operands: fused(formula, *operands, out=out)


def _as_float(x: Any) -> NDArray:
    """In the smallest float dtype that holds it."""
    values = _core.as_array_or_lazy(x)
    return values.astype(values.dtype if is_inexact(values.dtype) else result_type(values, float16), copy=False)


def _float_power(x1: Any, x2: Any) -> NDArray:
    dtype = result_type(x1, x2, float64)
    return elementwise.pow(_core.as_array_or_lazy(x1).astype(dtype, copy=False), x2)


def _ldexp(x1: Any, x2: Any) -> NDArray:
    x, exponent = _as_float(x1), _core.as_array_or_lazy(x2)
    if is_inexact(exponent.dtype):
        raise TypeError(f"ldexp: the exponent must be an integer, not {exponent.dtype}")
    return _core.apply("ldexp", None, x, exponent.astype(at_least_single(x.dtype))).astype(x.dtype, copy=False)


def _spacing(x: Any) -> NDArray:
    x = _as_float(x)
    return subtract(nextafter(x, copysign(math.inf, x + 0)), x)


def _bitwise_count(x: Any) -> NDArray:
    return _core.apply("count_bits", None, x).astype(uint8, copy=False)


float_power = Binary("float_power", "`x1 ** x2` in double precision.", _as_ufunc(_float_power))
ldexp = Binary("ldexp", "`x1 * 2**x2`, rounded once.", _as_ufunc(_ldexp))
spacing = Unary("spacing", "The step to the next float away from zero.", _as_ufunc(_spacing))
bitwise_count = Unary("bitwise_count", "The number of ones in the magnitude of an integer.", _as_ufunc(_bitwise_count))


def divmod(x1: ArrayLike, x2: ArrayLike, /) -> tuple[NDArray, NDArray]:
    """`x1 // x2` and `x1 % x2`."""
    return floor_divide(x1, x2), remainder(x1, x2)


def frexp(x: ArrayLike, /) -> tuple[NDArray, NDArray]:
    """A fraction whose magnitude is in [0.5, 1), and the int32 power of two that it is to be multiplied by."""
    exponent = fused(lambda z: _core.apply("exponent", None, z).astype(int32), x)
    return fused(lambda z, power: _ldexp(z, -power), x, exponent), exponent


def modf(x: ArrayLike, /) -> tuple[NDArray, NDArray]:
    """The fractional and the whole part, each with the sign of `x`."""
    fraction = fused(lambda z: copysign(where(isinf(z), 0, _as_float(z) - trunc(z)), z), x)
    return fraction, fused(lambda z: trunc(_as_float(z)), x)


def angle(z: ArrayLike, deg: bool = False) -> NDArray:
    """The angle of a complex number, in radians or in degrees."""
    return fused(lambda x: (rad2deg if deg else _as_float)(atan2(imag(x), real(x))), z)


def sinc(x: ArrayLike) -> NDArray:
    """`sin(pi * x) / (pi * x)`, which is 1 at zero."""

    def formula(values: NDArray) -> NDArray:
        turned = math.pi * widened(values)
        return where(turned == 0, 1, sin(turned) / turned).astype(inexact_dtype(values.dtype), copy=False)

    return fused(formula, _core.as_array_or_lazy(x))


def i0(x: ArrayLike) -> NDArray:
    """The modified Bessel function of the first kind and order zero."""
    values = _core.readable(x)
    result = _core.empty("i0", values.shape, inexact_dtype(values.dtype))
    return map_parts("i0", lambda part: np.i0(part.astype(result_type(part, float64))), values, result)


def nan_to_num(
    x: ArrayLike,
    copy: bool = True,
    nan: ArrayLike = 0.0,
    posinf: ArrayLike | None = None,
    neginf: ArrayLike | None = None,
) -> NDArray:
    """With NaN and the infinities replaced, by default by 0 and the ends of the range; in place unless `copy`."""
    values = _core.as_array_or_lazy(x)
    if not is_inexact(values.dtype):
        return values.astype(values.dtype, copy=copy)
    if values.dtype.kind == "c":
        result = asarray(values, copy=copy or None)
        for part in real(result), imag(result):
            nan_to_num(part, False, nan, posinf, neginf)
        return result
    largest = finfo(values).max
    given = nan, largest if posinf is None else posinf, -largest if neginf is None else neginf

    def formula(z: NDArray, *others: NDArray) -> NDArray:
        if posinf is None and neginf is None:
            return where(z != z, others[0], z.clip(-largest, largest))
        return where(z != z, others[0], where(z == math.inf, others[1], where(z == -math.inf, others[2], z)))

    in_place = not copy and isinstance(values, _core.Array)
    return fused(formula, values, *(asarray(one, values.dtype) for one in given), out=values if in_place else None)


def real_if_close(a: ArrayLike, tol: float = 100) -> NDArray:
    """The real part, if every imaginary one is under `tol`. A tolerance above 1 counts epsilons."""
    x = _core.as_array_or_lazy(a)
    if x.dtype.kind != "c":
        return x
    return real(x) if (abs(imag(*deferred(x))) < (tol * finfo(x).eps if tol > 1 else tol)).all() else x


def logspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    base: ArrayLike = 10.0,
    dtype: DTypeLike | None = None,
    axis: int = 0,
) -> NDArray:
    """`base` to the powers of `linspace`."""
    first, last, bases = broadcast_arrays(start, stop, base) if ndim(base) else (start, stop, base)
    powers = moveaxis(elementwise.pow(bases, linspace(first, last, num, endpoint)), 0, axis)
    return powers if dtype is None else powers.astype(dtype, copy=False)


def geomspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    dtype: DTypeLike | None = None,
    axis: int = 0,
) -> NDArray:
    """`num` values from `start` to `stop`, with one ratio between neighbours."""
    ends = broadcast_arrays(start, stop)
    first, last = (asarray(x, result_type(*ends, float64, float64 if dtype is None else dtype)) for x in ends)
    if not (first.all() and last.all()):
        raise ValueError("geomspace: a geometric sequence cannot include zero")
    direction = sign(first)
    values = logspace(log10(abs(first)), log10(last / direction), num, endpoint) * direction
    values[:1] = first
    if endpoint and num > 1:
        values[-1] = last
    return moveaxis(values if dtype is None else values.astype(dtype, copy=False), 0, axis)
