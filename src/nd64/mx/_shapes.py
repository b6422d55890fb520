"""MXNet's codes for shapes and axes."""

import math
from collections.abc import Sequence

from nd64 import _core
from nd64._base.typing import Axes

_KEEP, _INFER, _KEEP_REST, _MERGE, _SPLIT = 0, -1, -2, -3, -4


def _infer(extents: list[int], size: int) -> list[int]:
    known = math.prod(extent for extent in extents if extent != _INFER)
    inferred = [size // known if extent == _INFER and known else extent for extent in extents]
    if extents.count(_INFER) > 1 or min(inferred, default=0) < 0 or math.prod(inferred) != size:
        raise ValueError
    return inferred


def _decode(codes: Sequence[int], shape: Sequence[int]) -> list[int]:
    pending, unread, extents = list(codes), list(shape), []
    while pending:
        code = pending.pop(0)
        if code == _KEEP:
            extents.append(unread.pop(0))
        elif code == _KEEP_REST:
            extents, unread = extents + unread, []
        elif code == _MERGE:
            extents.append(unread.pop(0) * unread.pop(0))
        elif code == _SPLIT:
            extents += _infer([pending.pop(0), pending.pop(0)], unread.pop(0))
        else:
            extents.append(code)
            del unread[:1]
    return _infer(extents, math.prod(shape))


def decode_shape(codes: Sequence[int], shape: Sequence[int], reverse: bool) -> list[int]:
    """The shape that `reshape` gives to an array of `shape`."""
    step = -1 if reverse else 1
    try:
        return _decode(codes[::step], shape[::step])[::step]
    except (IndexError, ValueError):
        raise ValueError(f"reshape: cannot give shape {codes} to an array of shape {shape}") from None


def reduced_axes(operation: str, axis: Axes, ndim: int, exclude: bool) -> tuple[int, ...]:
    """The axes of a reduction. An empty tuple means all of them, unlike in NumPy."""
    listed = () if axis is None else _core.normalize_axes(operation, axis, ndim)
    return tuple(one for one in range(ndim) if not listed or (one in listed) != bool(exclude))
