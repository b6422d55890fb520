"""Utility functions."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING

from nd64 import _core
from nd64._base.dtypes import bool_, float32, is_inexact
from nd64._ops import masked
from nd64._ops.conversion import astype
from nd64._ops.elementwise import not_equal, subtract
from nd64._ops.joining import concat
from nd64._ops.views import along, broadcast_to

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Axes, Out

__all__ = ["all", "any", "diff"]


def all(
    x: ArrayLike, /, axis: Axes = None, out: Out = None, keepdims: bool = False, *, where: ArrayLike = True
) -> NDArray:
    """Whether every element is non-zero; true if there are none."""
    return masked.reduce("all", x, axis, None, out, keepdims, None, where)


def any(
    x: ArrayLike, /, axis: Axes = None, out: Out = None, keepdims: bool = False, *, where: ArrayLike = True
) -> NDArray:
    """Whether some element is non-zero."""
    return masked.reduce("any", x, axis, None, out, keepdims, None, where)


def diff(
    x: ArrayLike,
    /,
    n: int = 1,
    axis: int = -1,
    prepend: ArrayLike | None = None,
    append: ArrayLike | None = None,
    *,
    out: Out = None,
) -> NDArray:
    """The `n`th differences between neighbours along an axis, after joining `prepend` and `append` to its ends."""
    x = _core.asarray(x)
    axis = _core.normalize_axis("diff", axis, x.ndim)
    if operator.index(n) < 0:
        raise ValueError(f"diff: n must not be negative, but is {n}")
    if prepend is not None or append is not None:
        edge = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
        parts = [_core.asarray(part) for part in (prepend, x, append) if part is not None]
        x = concat([part if part.ndim else broadcast_to(part, edge) for part in parts], axis=axis)
    difference = not_equal if x.dtype == bool_ else subtract
    steps = min(n, x.shape[axis])
    if steps > 1 and is_inexact(x.dtype) and x.itemsize == 2:  # so that it is rounded once, and only then can overflow
        return _core.deliver("diff", astype(diff(astype(x, float32), axis=axis, n=n), x.dtype), out)
    for step in range(1, steps + 1):
        x = difference(x[along(axis, slice(1, None))], x[along(axis, slice(-1))], out=out if step == steps else None)
    return x if steps else _core.deliver("diff", x.copy(), out)
