"""Making, multiplying, saving and loading arrays."""

from collections.abc import Mapping, Sequence
from typing import Any

import nd64 as nd
from nd64 import _core
from nd64._base.typing import DType, DTypeLike, Shape
from nd64.io._open import File

from .._array import NDArray, deliver, unwrap
from .._context import Context, check_context
from .._scope import out_of_scope


def _dtype_on(operation: str, ctx: Context | None, dtype: DTypeLike | None, stype: str | None = None) -> DType:
    """Check where and how an array is to be kept, and give its dtype."""
    check_context(operation, ctx)
    if stype not in (None, "default"):
        raise NotImplementedError(out_of_scope(f"the storage type {stype!r}"))
    return nd.float32 if dtype is None else _core.dtype(dtype)


def array(source_array: Any, ctx: Context | None = None, dtype: DTypeLike | None = None) -> NDArray:
    """A copy, in float32 unless the source is an MXNet array. Blocks of zeros in a huge one take no room."""
    if isinstance(source_array, NDArray):
        dtype, source_array = source_array.dtype if dtype is None else dtype, unwrap(source_array)
    return NDArray(nd.array(source_array, _dtype_on("array", ctx, dtype)))


def empty(
    shape: Shape, ctx: Context | None = None, dtype: DTypeLike | None = None, stype: str | None = None
) -> NDArray:
    """An array whose values are undefined."""
    return NDArray(nd.empty(shape, dtype=_dtype_on("empty", ctx, dtype, stype)))


def zeros(
    shape: Shape, ctx: Context | None = None, dtype: DTypeLike | None = None, stype: str | None = None
) -> NDArray:
    """An array of zeros."""
    return NDArray(nd.zeros(shape, dtype=_dtype_on("zeros", ctx, dtype, stype)))


def ones(shape: Shape, ctx: Context | None = None, dtype: DTypeLike | None = None) -> NDArray:
    """An array of ones."""
    return NDArray(nd.ones(shape, dtype=_dtype_on("ones", ctx, dtype)))


def full(
    shape: Shape, val: float, ctx: Context | None = None, dtype: DTypeLike | None = None, out: NDArray | None = None
) -> NDArray:
    """An array filled with `val`."""
    dtype = _dtype_on("full", ctx, dtype if out is None else out.dtype)
    return deliver("full", nd.full(shape, val, dtype=dtype), out)


def arange(
    start: float,
    stop: float | None = None,
    step: float = 1.0,
    repeat: int = 1,
    infer_range: bool | None = None,
    ctx: Context | None = None,
    dtype: DTypeLike | None = None,
) -> NDArray:
    """Evenly spaced values in [start, stop), each `repeat` times. `infer_range` has no effect."""
    # Whole floats, such as the default step, would cost large integers their last digits.
    step = int(step) if float(step).is_integer() else step
    values = nd.arange(start, stop, step, dtype=_dtype_on("arange", ctx, dtype))
    return NDArray(values if repeat == 1 else nd.repeat(values, repeat))


def dot(
    lhs: NDArray, rhs: NDArray, transpose_a: bool = False, transpose_b: bool = False, out: NDArray | None = None
) -> NDArray:
    """Contract the last axis of `lhs` with the first of `rhs`. Transposing an operand picks its other end."""
    axes = (0 if transpose_a else -1, -1 if transpose_b else 0)
    return deliver("dot", nd.tensordot(unwrap(lhs), unwrap(rhs), axes=axes), out)


def waitall() -> None:
    """Returns at once: an operation has finished, or raised, when its call returns."""


def _saved(x: object) -> object:
    if x is not None and not hasattr(x, "shape"):
        raise TypeError(f"save: data must be an array, or a list or dict of arrays, but has {type(x).__name__}")
    return unwrap(x) if isinstance(x, NDArray) else x


def save(fname: File, data: NDArray | Sequence[NDArray] | Mapping[str, NDArray]) -> None:
    """Save atomically in MXNet's format, whatever the name. A single array is saved as a list of one."""
    if isinstance(data, Mapping):
        nd.save(fname, {name: _saved(x) for name, x in data.items()}, format="mxnet")
    else:
        nd.save(fname, list(map(_saved, data if isinstance(data, list | tuple) else [data])), format="mxnet")


def _loaded(x: nd.NDArray | None) -> NDArray | None:
    return None if x is None else NDArray(x)


def load(fname: File) -> Any:
    """A list or a dict of arrays, from any file that `nd64.load` reads. Sparse arrays are made dense."""
    data = nd.load(fname)
    if isinstance(data, dict):
        return {name: _loaded(x) for name, x in data.items()}
    return list(map(_loaded, data if isinstance(data, list) else [data]))
