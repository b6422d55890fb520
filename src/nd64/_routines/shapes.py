"""NumPy's views of an array, and questions about its shape."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from nd64 import _core
from nd64._ops.views import along, flip, moveaxis

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Axes

__all__ = [
    "array_split", "atleast_1d", "atleast_2d", "atleast_3d", "diagonal", "dsplit", "fliplr", "flipud", "hsplit", "ndim",
    "rollaxis", "rot90", "shape", "size", "split", "swapaxes", "trim_zeros", "vsplit",
]  # fmt: skip


def shape(a: ArrayLike) -> tuple[int, ...]:
    """The extent of each axis."""
    return _core.as_array_or_lazy(a).shape


def ndim(a: ArrayLike) -> int:
    """The number of axes."""
    return len(shape(a))


def size(a: ArrayLike, axis: Axes = None) -> int:
    """The number of elements, in all or along some axes."""
    extents = shape(a)
    return math.prod(extents[one] for one in _core.normalize_axes("size", axis, len(extents)))


def _padded(arrays: Sequence[ArrayLike], keys: Sequence[tuple[Any, ...]]) -> Any:
    """`keys[n]` gives an array of n axes those that it lacks."""
    views = tuple(x[keys[x.ndim]] if x.ndim < len(keys) else x for x in map(_core.as_array_or_lazy, arrays))
    return views[0] if len(views) == 1 else views


def atleast_1d(*arys: ArrayLike) -> Any:
    """A view with one axis or more; for several arrays, a tuple."""
    return _padded(arys, [(None,)])


def atleast_2d(*arys: ArrayLike) -> Any:
    """The same with two axes or more. A vector becomes a row."""
    return _padded(arys, [(None, None), (None,)])


def atleast_3d(*arys: ArrayLike) -> Any:
    """The same with three axes or more. A matrix gains a last axis."""
    return _padded(arys, [(None, None, None), (None, ..., None), (..., None)])


def swapaxes(a: ArrayLike, axis1: int, axis2: int) -> NDArray:
    """A view with two axes exchanged."""
    return _core.as_array_or_lazy(a).swapaxes(axis1, axis2)


def rollaxis(a: ArrayLike, axis: int, start: int = 0) -> NDArray:
    """A view with `axis` moved to just before `start`."""
    x = _core.as_array_or_lazy(a)
    axis = _core.normalize_axis("rollaxis", axis, x.ndim)
    start = start if start == x.ndim else _core.normalize_axis("rollaxis", start, x.ndim)
    return moveaxis(x, axis, start - (axis < start))


def flipud(m: ArrayLike) -> NDArray:
    """A view with the first axis reversed."""
    return flip(m, 0)


def fliplr(m: ArrayLike) -> NDArray:
    """A view with the second axis reversed."""
    return flip(m, 1)


def rot90(m: ArrayLike, k: int = 1, axes: Sequence[int] = (0, 1)) -> NDArray:
    """A view turned by `k` quarters, from the first of two axes towards the second."""
    x = _core.as_array_or_lazy(m)
    first, second = _core.normalize_axes("rot90", axes, x.ndim)
    for _ in range(k % 4):
        x = flip(x, second).swapaxes(first, second)
    return x[...]


def diagonal(a: ArrayLike, offset: int = 0, axis1: int = 0, axis2: int = 1) -> NDArray:
    """A view of a diagonal across two axes, which becomes the last."""
    return _core.asarray(a).diagonal(offset, axis1, axis2)


def array_split(ary: ArrayLike, indices_or_sections: ArrayLike, axis: int = 0) -> list[NDArray]:
    """Views of the parts between some positions, or of a number of parts whose lengths differ by one at most."""
    x, cuts = _core.as_array_or_lazy(ary), _core.asarray(indices_or_sections).tolist()
    axis = _core.normalize_axis("array_split", axis, x.ndim)
    if not isinstance(cuts, list):
        if (count := int(cuts)) < 1:
            raise ValueError(f"array_split: cannot make {count} parts")
        length, longer = divmod(x.shape[axis], count)
        cuts = [part * length + min(part, longer) for part in range(1, count)]
    return [x[along(axis, slice(start, stop))] for start, stop in itertools.pairwise([0, *cuts, None])]


def split(ary: ArrayLike, indices_or_sections: ArrayLike, axis: int = 0) -> list[NDArray]:
    """`array_split`, but a number of parts must divide the axis."""
    parts = array_split(ary, indices_or_sections, axis)
    if ndim(indices_or_sections) == 0 and parts[0].shape != parts[-1].shape:
        raise ValueError(f"split: {len(parts)} parts do not divide axis {axis} of shape {shape(ary)}; see array_split")
    return parts


def vsplit(ary: ArrayLike, indices_or_sections: ArrayLike) -> list[NDArray]:
    """`split` the rows."""
    if ndim(ary) < 2:
        raise ValueError(f"vsplit: needs two axes or more, not shape {shape(ary)}")
    return split(ary, indices_or_sections, 0)


def hsplit(ary: ArrayLike, indices_or_sections: ArrayLike) -> list[NDArray]:
    """`split` the columns, or a vector."""
    return split(ary, indices_or_sections, int(ndim(ary) > 1))


def dsplit(ary: ArrayLike, indices_or_sections: ArrayLike) -> list[NDArray]:
    """`split` the third axis."""
    return split(ary, indices_or_sections, 2)


def trim_zeros(filt: ArrayLike, trim: str = "fb", axis: Axes = None) -> NDArray:
    """A view without the zeros at the front ("f") and at the back ("b") of each axis."""
    x, ends = _core.asarray(filt), trim.lower()
    if ends not in ("f", "b", "fb", "bf"):
        raise ValueError(f"trim_zeros: trim is 'f', 'b' or 'fb', not {trim!r}")
    for one in _core.normalize_axes("trim_zeros", axis, x.ndim):
        used = x.any([other for other in range(x.ndim) if other != one])
        start, stop = (int(used.argmax()), used.size - int(used[::-1].argmax())) if used.any() else (None, None)
        x = x[
            along(one, slice(0) if stop is None else slice(start if "f" in ends else 0, stop if "b" in ends else None))
        ]
    return x
