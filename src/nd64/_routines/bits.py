"""Packing flags into bytes, and back."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from nd64 import _core
from nd64._base.dtypes import is_inexact, uint8
from nd64._ops.views import along, array_and_axis, moveaxis
from nd64._routines.lending import map_parts

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike

__all__ = ["packbits", "unpackbits"]


_PART_BYTES = 4 << 20  # these loops are so quick that on less, calling them takes as long

_Order: TypeAlias = Literal["big", "little"]


def _split_last(x: NDArray, width: int) -> NDArray:
    """A view of the whole groups of `width` along the last axis."""
    return _core.strided(
        x, (*x.shape[:-1], x.shape[-1] // width, width), (*x.strides[:-1], width * x.strides[-1], x.strides[-1])
    )


def packbits(a: ArrayLike, /, axis: int | None = None, bitorder: _Order = "big") -> NDArray:
    """Each eight flags along an axis, or of the flattened array, as a uint8. The last is padded with zeros."""
    x, axis = array_and_axis("packbits", a, axis)
    if is_inexact(x.dtype):
        raise TypeError(f"packbits: needs bools or integers, not {x.dtype}")
    result = _core.empty("packbits", (*x.shape[:axis], -(-x.shape[axis] // 8), *x.shape[axis + 1 :]), uint8)
    flags, target, whole = moveaxis(x, axis, -1), moveaxis(result, axis, -1)[..., None], x.shape[axis] // 8

    def pack(groups: np.ndarray[Any, Any]) -> Any:
        return np.packbits(groups, None if groups.shape[-1] == 8 else -1, bitorder).reshape(*groups.shape[:-1], 1)

    map_parts("packbits", pack, _split_last(flags, 8), target[..., :whole, :], 1, _PART_BYTES)
    if x.shape[axis] % 8:
        map_parts("packbits", pack, flags[..., None, 8 * whole :], target[..., whole:, :], whole=1)
    return result


def unpackbits(a: ArrayLike, /, axis: int | None = None, count: int | None = None, bitorder: _Order = "big") -> NDArray:
    """The inverse of `packbits`. `count` is how many flags to give, or if it is negative, to leave out."""
    x, axis = array_and_axis("unpackbits", a, axis)
    if x.dtype != uint8:
        raise TypeError(f"unpackbits: needs uint8, not {x.dtype}")
    held = 8 * x.shape[axis]
    if (wanted := held if count is None else count if count >= 0 else held + count) < 0:
        raise ValueError(f"unpackbits: cannot leave out {-wanted + held} of {held} flags")
    result = _core.empty("unpackbits", (*x.shape[:axis], max(held, wanted), *x.shape[axis + 1 :]), uint8, wanted > held)
    target = _split_last(moveaxis(result, axis, -1)[..., :held], 8)
    map_parts(
        "unpackbits",
        lambda part: np.unpackbits(part, bitorder=bitorder).reshape(*part.shape, 8),
        moveaxis(x, axis, -1),
        target,
        most_bytes=_PART_BYTES,
    )
    return result[along(axis, slice(wanted))]
