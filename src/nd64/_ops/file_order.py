"""Walking a long file in the order in which it is stored. Any other order passes over it again and again."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

from nd64 import _core

if TYPE_CHECKING:
    from nd64._base.array import NDArray


def outermost_first(shape: Sequence[int], strides: Sequence[int]) -> list[int]:
    """The axes from the largest stride to the smallest. Those that do not move stay where they are."""
    moving = [axis for axis, extent in enumerate(shape) if extent > 1 and strides[axis]]
    ordered = iter(sorted(moving, key=lambda axis: -abs(strides[axis])))
    return [next(ordered) if axis in moving else axis for axis in range(len(shape))]


def as_stored(x: NDArray, *others: NDArray) -> list[NDArray]:
    """Views of `x` and of others of its rank, with their axes in the order in which `x` is stored."""
    order = outermost_first(x.shape, x.strides)
    return [_core.permute(array, order) for array in (x, *others)]


def is_against_file(x: NDArray) -> bool:
    """Whether walking `x` in C order would pass over a file many times."""
    return _core.is_long_file(x) and outermost_first(x.shape, x.strides) != list(range(x.ndim))


def walkable(x: NDArray) -> NDArray:
    """`x`, or a copy in C order if that saves passes over a file and there is somewhere to put one."""
    if is_against_file(x):
        with contextlib.suppress(MemoryError):
            return _core.copy(x, None, True)
    return x
