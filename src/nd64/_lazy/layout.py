"""The order in which an elementwise expression is best walked, which follows from how its operands lie."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from nd64 import _core
from nd64._ops.file_order import outermost_first

if TYPE_CHECKING:
    from nd64._base.array import NDArray


def _moving_axes(x: NDArray) -> list[int]:
    return [axis for axis in outermost_first(x.shape, x.strides) if x.shape[axis] > 1 and x.strides[axis]]


def _precedence(x: NDArray) -> tuple[int, bool, bool]:
    return math.prod(x.shape[axis] for axis in _moving_axes(x)), _core.is_blocky(x), _core.is_on_disk(x)


class Layout:
    """Axes in the order of the largest operand, and merged where every operand allows. The operands have one shape."""

    def __init__(self, operands: Sequence[NDArray]) -> None:
        leader = max(operands, key=_precedence)
        self._own_shape = leader.shape
        order = [axis for axis in outermost_first(leader.shape, leader.strides) if leader.shape[axis] > 1]

        # An operand that lies across the others is read in squares, like a product.
        crossing = [axes[-1] for axes in map(_moving_axes, operands) if order and order[-1] in axes[:-1]]
        if crossing:
            order.remove(crossing[0])
            order.insert(-1, crossing[0])
        self.blocky = bool(crossing) or any(map(_core.is_blocky, operands))

        self._groups: list[list[int]] = []
        strides = {x.strides for x in operands}
        for outer, axis in zip([None, *order], order, strict=False):
            if outer is not None and not self.blocky and all(s[outer] == s[axis] * leader.shape[axis] for s in strides):
                self._groups[-1].append(axis)
            else:
                self._groups.append([axis])
        self.shape = tuple(math.prod(leader.shape[axis] for axis in group) for group in self._groups) or (1,)

    def apply(self, x: NDArray) -> NDArray:
        return _core.strided(x, self.shape, [x.strides[group[-1]] for group in self._groups] or [0])

    def undo(self, x: NDArray) -> NDArray:
        """For an array of `self.shape` in C order."""
        strides, step = [0] * len(self._own_shape), x.itemsize
        for axis in reversed([axis for group in self._groups for axis in group]):
            strides[axis], step = step, step * self._own_shape[axis]
        return _core.strided(x, self._own_shape, strides)
