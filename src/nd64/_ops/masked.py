"""Reductions under NumPy's `where=` and `initial=`. The elements that are left out are replaced as they are read."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from nd64 import _core
from nd64._base import namespace
from nd64._base.dtypes import bool_, is_inexact
from nd64._core import apply
from nd64._ops.views import broadcast_to

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Axes, DTypeLike, Out

# How each reduction takes in one more value, and the value that changes nothing.
_STEPS = {
    "sum": ("add", False),
    "nansum": ("add", False),
    "prod": ("multiply", True),
    "all": ("logical_and", True),
    "any": ("logical_or", False),
    "max": ("maximum", None),
    "min": ("minimum", None),
    "nanmax": ("fmax", None),
    "nanmin": ("fmin", None),
}


def as_mask(operation: str, where: ArrayLike) -> NDArray:
    mask = _core.as_array_or_lazy(where)
    if mask.dtype != bool_ and hasattr(where, "dtype"):
        raise TypeError(f"{operation}: where must hold bools, not {mask.dtype}")
    return mask.astype(bool_, copy=False)


def replaced(operation: str, x: ArrayLike, where: ArrayLike, filler: ArrayLike) -> NDArray:
    """`x`, or a Lazy that has `filler` wherever `where` is false."""
    if where is True:
        return _core.as_array_or_lazy(x)
    z = namespace.lazy(x)
    return apply("where", None, broadcast_to(as_mask(operation, where), z.shape), z, filler)


def reduce(
    operation: str,
    x: ArrayLike,
    axis: Axes,
    dtype: DTypeLike | None,
    out: Out,
    keepdims: bool,
    initial: ArrayLike | None,
    where: ArrayLike,
) -> NDArray:
    """A total, an extreme or a truth."""
    if initial is None and where is True:
        return _core.reduce(operation, x, axis, keepdims, dtype, out)
    x, (step, identity) = _core.as_array_or_lazy(x), _STEPS[operation]
    if initial is None:
        if identity is None:
            raise ValueError(f"{operation}: where needs an initial value, for when it leaves nothing")
        return _core.reduce(operation, replaced(operation, x, where, identity), axis, keepdims, dtype, out)
    returned = _core.reduction_dtypes(operation, x.dtype, dtype)[1]
    first = _core.as_values(initial, returned).astype(returned)
    if x.size == 0:  # extremes refuse an empty axis, and sums do not
        total = _core.reduce("sum", x, axis, keepdims, None, None)
        return _core.deliver(operation, broadcast_to(first, total.shape).copy(), out)
    x = replaced(operation, x, where, first if identity is None else identity)
    return _core.deliver(
        operation, apply(step, None, _core.reduce(operation, x, axis, keepdims, dtype, None), first), out
    )


def moment(
    operation: str, run: Callable[[str, NDArray], NDArray], x: ArrayLike, axis: Axes, where: ArrayLike, out: Out
) -> NDArray:
    """A mean or a spread, from its twin that skips NaN. `run(name, values)` computes either."""
    z, skips_nan = namespace.lazy(x), operation.startswith("nan")
    result = run(operation if skips_nan else f"nan{operation}", replaced(operation, z, where, math.nan))
    if is_inexact(z.dtype) and not skips_nan:
        has_nan = replaced(operation, apply("isnan", None, z), where, False).any(axis)
        apply("where", result, has_nan.reshape(result.shape), math.nan, result)
    return _core.deliver(operation, result, out)
