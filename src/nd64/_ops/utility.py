"""Utility functions."""

from __future__ import annotations

import builtins
import operator
from typing import TYPE_CHECKING

from nd64 import _core
from nd64._base.dtypes import bool_, float32, inexact_dtype, is_inexact
from nd64._ops.blocks import blocks
from nd64._ops.conversion import astype
from nd64._ops.elementwise import isfinite, isnan, maximum, minimum, not_equal, subtract
from nd64._ops.file_order import as_stored, walkable
from nd64._ops.joining import concat
from nd64._ops.views import along, broadcast_arrays, broadcast_to

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Axes, Out


def all(x: ArrayLike, /, *, axis: Axes = None, keepdims: bool = False, out: Out = None) -> NDArray:
    """Whether every element is non-zero; true if there are none."""
    return _core.reduce("all", x, axis, keepdims, None, out)


def any(x: ArrayLike, /, *, axis: Axes = None, keepdims: bool = False, out: Out = None) -> NDArray:
    """Whether some element is non-zero."""
    return _core.reduce("any", x, axis, keepdims, None, out)


def diff(
    x: ArrayLike,
    /,
    *,
    axis: int = -1,
    n: int = 1,
    prepend: ArrayLike | None = None,
    append: ArrayLike | None = None,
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


def allclose(a: ArrayLike, b: ArrayLike, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False) -> bool:
    """Whether `abs(a - b) <= atol + rtol * abs(b)` everywhere. Infinities are close only to themselves."""
    first, second = as_stored(*broadcast_arrays(_core.readable(a), _core.readable(b)))
    second = walkable(second)
    common = _core.result_dtype("allclose", first, second)
    dtype = _core.result_dtype("allclose", inexact_dtype(common), float32)

    def is_close(x: NDArray, y: NDArray) -> bool:
        if common.kind in "iu":  # subtracted as integers, since floats may be too coarse to tell them apart
            gap = (maximum(x, y) - minimum(x, y)).view(f"u{common.itemsize}")
            return bool(all((gap <= atol + rtol * abs(y.astype(dtype))) | (x == y)))
        x, y = x.astype(dtype, copy=False), y.astype(dtype, copy=False)
        close = ((abs(x - y) <= atol + abs(rtol * y)) & isfinite(y)) | (x == y)
        return bool(all(close | (isnan(x) & isnan(y)) if equal_nan else close))

    return builtins.all(is_close(first[block], second[block]) for block in blocks(first.shape))
