"""The methods `reduce`, `accumulate` and `reduceat` of the elementwise functions.

Those of the functions that have a reduction of their own run on its kernels. The others go through NumPy's loops, a
block at a time and in double precision.
"""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from nd64 import _core
from nd64._base.dtypes import bool_, float64, int64, is_inexact, result_type
from nd64._base.fallback import run_in_numpy
from nd64._lazy.array import lazy
from nd64._ops import masked
from nd64._ops.blocks import blocks
from nd64._ops.conversion import asarray
from nd64._ops.elementwise import maximum
from nd64._ops.file_order import walkable
from nd64._ops.joining import concat, stack
from nd64._ops.searching import nonzero
from nd64._ops.ufunc import Binary
from nd64._ops.views import along, array_and_axis, broadcast_to, moveaxis, reshape, squeeze
from nd64._routines.lending import for_numpy
from nd64._routines.ufunc_options import twin_of

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Axes, DType, DTypeLike, Out


KINDS = {
    "add": "sum", "multiply": "prod", "maximum": "max", "minimum": "min", "fmax": "nanmax", "fmin": "nanmin",
    "logical_and": "all", "logical_or": "any",
}  # fmt: skip

_LONGEST_SEGMENT = 1 << 19  # elements that one thread takes alone


def _on_kernels(kind: str, x: NDArray, dtype: DTypeLike | None) -> tuple[str, DType, DType]:
    """The reducer, what it reads the values as, and the dtype of the result."""
    if kind in ("sum", "prod"):
        return kind, *_core.reduction_dtypes(kind, x.dtype, dtype)
    own = bool_ if kind in ("all", "any") else x.dtype if dtype is None else _core.dtype(dtype)
    return {"all": "min", "any": "max"}.get(kind, kind if is_inexact(own) else kind.removeprefix("nan")), own, own


def _in_numpy(ufunc: Binary, x: NDArray, dtype: DTypeLike | None) -> tuple[Any, DType, DType]:
    """NumPy's ufunc, the dtype for it to work in, and that of the result."""
    twin: Any = twin_of(ufunc)
    own = x.dtype if dtype is None else _core.dtype(dtype)
    returned = own if is_inexact(own) else twin.reduce(np.ones(1, own), dtype=dtype).dtype
    return twin, result_type(returned, float64) if is_inexact(returned) else returned, returned


def _carried(fold: Callable[..., Any], x: NDArray, axis: int, target: NDArray, first: NDArray | None = None) -> None:
    """Fold each block after what the one before it along the axis came to. That is in `target`, in its last row or
    its only one."""
    for box in blocks(x.shape):
        start, values = box[axis].start, for_numpy(x[box].astype(target.dtype))
        own = box if target.shape == x.shape else (*box[:axis], slice(None), *box[axis + 1 :])
        if start or first is not None:
            last = target[(*box[:axis], slice(start - 1, start), *box[axis + 1 :]) if own is box else own]
            values = np.concatenate([for_numpy(last if start else broadcast_to(first, last.shape)), values], axis)  # type: ignore[arg-type]
        with np.errstate(all="ignore"):
            target[own] = fold(values, axis)[along(axis, slice(-target[own].shape[axis], None))]


def _reduce_in_numpy(
    ufunc: Binary, x: NDArray, axis: Axes, dtype: DTypeLike | None, initial: Any, where: ArrayLike
) -> NDArray:
    """The reduced axes are kept."""
    twin, working, returned = _in_numpy(ufunc, x, dtype)
    axes = _core.normalize_axes(ufunc.__name__, axis, x.ndim)
    # A tiny array with the same empty axes meets the same objections, and has the same result if there is one.
    options = {} if initial is None else {"initial": initial}
    model = twin.reduce(
        np.ones([min(n, 1) for n in x.shape], working), axes, keepdims=True, where=where is True or [True], **options
    )
    if x.size == 0:
        return broadcast_to(model, [1 if one in axes else n for one, n in enumerate(x.shape)]).astype(returned)
    if where is not True:
        if twin.identity is None:
            raise ValueError(f"{ufunc.__name__}.reduce: where needs a function that has an identity")
        x = _core.readable(masked.replaced(ufunc.__name__, x, where, _core.asarray(twin.identity).astype(working)))
    for one in axes:
        first = None if initial is None or one != axes[-1] else asarray(initial, working)
        total = _core.empty(ufunc.__name__, (*x.shape[:one], 1, *x.shape[one + 1 :]), working)
        _carried(functools.partial(twin.reduce, dtype=working, keepdims=True), x, one, total, first)
        x = total
    return x.astype(returned)


def reduce(
    ufunc: Binary,
    array: ArrayLike,
    axis: Axes,
    dtype: DTypeLike | None,
    out: Out,
    keepdims: bool,
    initial: ArrayLike | None,
    where: ArrayLike,
) -> NDArray:
    x, kind = _core.as_array_or_lazy(array), KINDS.get(ufunc.__name__)
    axis = None if x.ndim == 0 and axis in (0, -1) else axis
    if kind in ("sum", "prod"):
        return masked.reduce(kind, x, axis, dtype, out, keepdims, initial, where)
    if kind:
        return masked.reduce(
            kind, x if dtype is None else lazy(x).astype(dtype), axis, None, out, keepdims, initial, where
        )
    total = _reduce_in_numpy(ufunc, _core.readable(x), axis, dtype, initial, where)
    return _core.deliver(
        ufunc.__name__, total if keepdims else squeeze(total, _core.normalize_axes("reduce", axis, x.ndim)), out
    )


def accumulate(ufunc: Binary, array: ArrayLike, axis: int, dtype: DTypeLike | None, out: Out) -> NDArray:
    name = f"{ufunc.__name__}.accumulate"
    x, axis = array_and_axis(name, array, operator.index(axis))
    if kind := KINDS.get(ufunc.__name__):
        reducer, read_as, returned = _on_kernels(kind, x, dtype)
        result = _core.Result(name, out, x.shape, returned)
        _core.scan(name, reducer, x, axis, read_as, result.array)
        return result.done()
    twin, working, returned = _in_numpy(ufunc, x, dtype)
    running = _core.empty(name, x.shape, working)
    _carried(functools.partial(twin.accumulate, dtype=working), x, axis, running)
    return _core.deliver(name, running.astype(returned, copy=False), out)


def _reduce_segments(
    name: str, reducer: str, read_as: DType, rows: NDArray, starts: NDArray, ends: NDArray, target: NDArray
) -> None:
    bounds = stack([starts, ends], axis=1)
    (long,) = nonzero(ends - starts > _LONGEST_SEGMENT // rows.shape[1])
    bounds[long, 1] = starts[long]
    _core.reduce_segments(name, reducer, rows, bounds, read_as, target)
    for i in long.tolist():
        target[i] = _core.reduce_as(name, reducer, rows[int(starts[i]) : int(ends[i])], 0, False, read_as, target.dtype)


def reduceat(
    ufunc: Binary, array: ArrayLike, indices: ArrayLike, axis: int, dtype: DTypeLike | None, out: Out
) -> NDArray:
    name, starts = f"{ufunc.__name__}.reduceat", _core.asarray(indices)
    x, axis = array_and_axis(name, array, operator.index(axis))
    length = x.shape[axis]
    if starts.ndim != 1 or (starts.size and is_inexact(starts.dtype)):
        raise TypeError(f"{name}: needs a vector of integers, not {starts.dtype} of shape {starts.shape}")
    if starts.size and not 0 <= int(starts.min()) <= int(starts.max()) < length:
        raise IndexError(f"{name}: an index is out of bounds for axis {axis} with size {length}")
    starts = starts.astype(int64, copy=False)
    if not (kind := KINDS.get(ufunc.__name__)):
        twin, working, returned = _in_numpy(ufunc, x, dtype)
        return _core.deliver(
            name, run_in_numpy(name, twin.reduceat, (x, starts, axis, working), {}).astype(returned), out
        )

    reducer, read_as, returned = _on_kernels(kind, x, dtype)
    lines = moveaxis(x, axis, 0)
    rows = reshape(walkable(lines), (length, math.prod(lines.shape[1:])))
    totals = _core.empty(name, (starts.size, rows.shape[1]), returned)
    for (part,) in blocks(starts.shape) if totals.size else ():
        following = concat([starts[part.start + 1 : part.stop + 1], [length]])[: part.stop - part.start]
        _reduce_segments(name, reducer, read_as, rows, starts[part], maximum(following, starts[part] + 1), totals[part])
    return _core.deliver(name, moveaxis(reshape(totals, (starts.size, *lines.shape[1:])), 0, axis), out)
