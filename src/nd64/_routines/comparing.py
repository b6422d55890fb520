"""NumPy's tests of values and of whole arrays."""

from __future__ import annotations

import functools
import math
from typing import TYPE_CHECKING, Any

from nd64 import _core
from nd64._base.dtypes import at_least_single, bool_, inexact_dtype, result_type
from nd64._ops.creation import ones_like, zeros_like
from nd64._ops.elementwise import equal, imag, isfinite, isnan, less_equal, maximum, minimum
from nd64._routines.fusing import deferred, fused
from nd64._routines.shapes import shape

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Out

__all__ = [
    "allclose", "array_equal", "array_equiv", "isclose", "iscomplex", "iscomplexobj", "isneginf", "isposinf", "isreal",
    "isrealobj",
]  # fmt: skip


def _closeness(a: Any, b: Any, rtol: Any, atol: Any, equal_nan: bool) -> NDArray:
    common = result_type(a, b)
    dtype = at_least_single(inexact_dtype(common))
    x, y = (v.astype(dtype, copy=False) if hasattr(v, "dtype") else _core.as_values(v, dtype) for v in (a, b))
    if common.kind in "iu" and hasattr(a, "dtype") and hasattr(b, "dtype"):
        # Subtracted as integers, since floats may be too coarse to tell them apart.
        gap = (maximum(a, b) - minimum(a, b)).astype(f"u{common.itemsize}")
        return less_equal(gap, atol + rtol * abs(y)) | equal(a, b)
    close: NDArray = ((abs(x - y) <= atol + abs(rtol * y)) & isfinite(y)) | (x == y)
    return close | (isnan(x) & isnan(y)) if equal_nan else close


def isclose(
    a: ArrayLike, b: ArrayLike, rtol: ArrayLike = 1e-05, atol: ArrayLike = 1e-08, equal_nan: bool = False
) -> NDArray:
    """Where `abs(a - b) <= atol + rtol * abs(b)`. Infinities are close only to themselves."""
    return fused(functools.partial(_closeness, equal_nan=equal_nan), a, b, rtol, atol)


def allclose(
    a: ArrayLike, b: ArrayLike, rtol: ArrayLike = 1e-05, atol: ArrayLike = 1e-08, equal_nan: bool = False
) -> bool:
    """Whether every element `isclose`."""
    x, y, relative, absolute = deferred(_core.as_array_or_lazy(a), _core.as_array_or_lazy(b), rtol, atol)
    return bool(_closeness(x, y, relative, absolute, equal_nan).all())


def array_equal(a1: ArrayLike, a2: ArrayLike, equal_nan: bool = False) -> bool:
    """Whether both have the same shape and values."""
    if shape(a1) != shape(a2):
        return False
    x, y = deferred(a1, a2)
    return bool((equal(x, y) | (isnan(x) & isnan(y)) if equal_nan else equal(x, y)).all())


def array_equiv(a1: ArrayLike, a2: ArrayLike) -> bool:
    """Whether both have the same values once they are broadcast; false if they cannot be."""
    pairs = zip(shape(a1)[::-1], shape(a2)[::-1], strict=False)
    return all(m == n or 1 in (m, n) for m, n in pairs) and bool(equal(*deferred(a1, a2)).all())


def _is_infinity(operation: str, x: ArrayLike, infinity: float, out: Out) -> NDArray:
    if iscomplexobj(x):
        raise TypeError(f"{operation}: a complex infinity has no sign")
    return equal(x, infinity, out)


def isposinf(x: ArrayLike, out: Out = None) -> NDArray:
    """Whether each element is plus infinity."""
    return _is_infinity("isposinf", x, math.inf, out)


def isneginf(x: ArrayLike, out: Out = None) -> NDArray:
    """Whether each element is minus infinity."""
    return _is_infinity("isneginf", x, -math.inf, out)


def iscomplex(x: ArrayLike) -> NDArray:
    """Whether each element has an imaginary part."""
    return imag(x) != 0 if iscomplexobj(x) else zeros_like(x, bool_)


def isreal(x: ArrayLike) -> NDArray:
    """Whether each element has no imaginary part."""
    return imag(x) == 0 if iscomplexobj(x) else ones_like(x, bool_)


def iscomplexobj(x: ArrayLike) -> bool:
    """Whether the dtype is complex."""
    return _core.as_array_or_lazy(x).dtype.kind == "c"


def isrealobj(x: ArrayLike) -> bool:
    """Whether the dtype is not complex."""
    return not iscomplexobj(x)
