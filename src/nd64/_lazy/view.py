"""Slices, transposes and broadcasts as values, which can be composed and compared before there is an array to view."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from nd64 import _core

if TYPE_CHECKING:
    from nd64._base.array import NDArray

Region: TypeAlias = tuple[range, ...]  # ascending positions along each axis


class Pick(NamedTuple):
    """One axis of what is viewed: its position is `start + step * i` at position i of the view's `axis`."""

    start: int
    step: int = 0  # 0 if the position is fixed
    axis: int = 0


class View(NamedTuple):
    shape: tuple[int, ...]
    picks: tuple[Pick, ...]

    @classmethod
    def of(cls, shape: Sequence[int], picks: Iterable[Pick]) -> View:
        """An axis of extent 1 counts as fixed, so that equal views compare equal."""
        return cls(tuple(shape), tuple(p if p.step and shape[p.axis] != 1 else Pick(p.start) for p in picks))

    @classmethod
    def broadcast(cls, own: Sequence[int], shape: Sequence[int]) -> View:
        lead = len(shape) - len(own)
        return cls.of(shape, (Pick(0, int(extent != 1), lead + axis) for axis, extent in enumerate(own)))

    @classmethod
    def whole(cls, shape: Sequence[int]) -> View:
        return cls.broadcast(shape, shape)

    @classmethod
    def permutation(cls, own: Sequence[int], order: Sequence[int]) -> View:
        return cls.of([own[axis] for axis in order], (Pick(0, 1, order.index(axis)) for axis in range(len(own))))

    @classmethod
    def cropping(cls, region: Region) -> View:
        return cls.of([len(r) for r in region], (Pick(r.start, r.step, axis) for axis, r in enumerate(region)))

    @classmethod
    def indexing(cls, own: Sequence[int], key: tuple[Any, ...]) -> View:
        """For a key of integers, slices, None and Ellipsis that is known to suit the shape."""
        at = next((place for place, entry in enumerate(key) if entry is ...), len(key))
        unnamed = len(own) - sum(entry is not None and entry is not ... for entry in key)
        shape: list[int] = []
        picks: list[Pick] = []
        for entry in (*key[:at], *[slice(None)] * unnamed, *key[at + 1 :]):
            if entry is None:
                shape.append(1)
            elif isinstance(entry, slice):
                positions = range(own[len(picks)])[entry]
                picks.append(Pick(positions.start, positions.step, len(shape)))
                shape.append(len(positions))
            else:
                picks.append(Pick(operator.index(entry) % own[len(picks)]))
        return cls.of(shape, picks)

    @property
    def distinct_size(self) -> int:
        """The number of elements, but for those that broadcasting repeats."""
        return math.prod(self.shape[pick.axis] for pick in self.picks if pick.step)

    def then(self, outer: View) -> View:
        """The view `outer` of this view."""

        def compose(pick: Pick) -> Pick:
            start, step, axis = outer.picks[pick.axis]
            return Pick(pick.start + pick.step * start, pick.step * step, axis)

        return View(outer.shape, tuple(compose(pick) if pick.step else pick for pick in self.picks))

    def positions(self, axis: int) -> range:
        """Those that it takes along an axis of what is viewed, in the order in which it takes them."""
        start, step, own = self.picks[axis]
        return range(start, start + step * self.shape[own], step) if step else range(start, start + 1)

    def within(self, region: Region) -> View:
        """The same elements, as a view of a region that holds them."""
        picks = (Pick(r.index(p.start), p.step // r.step, p.axis) for p, r in zip(self.picks, region, strict=True))
        return View(self.shape, tuple(picks))

    def apply(self, x: NDArray) -> NDArray:
        strides, offset = [0] * len(self.shape), 0
        for pick, stride in zip(self.picks, x.strides, strict=True):
            offset += pick.start * stride
            if pick.step:
                strides[pick.axis] = pick.step * stride
        return _core.strided(x, self.shape, strides, offset)


def hull(views: Sequence[View]) -> Region:
    """The smallest region that holds what some views of one array take from it. None of them is empty."""

    def along(axis: int) -> range:
        taken = [view.positions(axis) for view in views]
        ends = [end for positions in taken for end in (positions[0], positions[-1])]
        low = min(ends)
        step = math.gcd(*(end - low for end in ends), *(positions.step for positions in taken if len(positions) > 1))
        return range(low, max(ends) + 1, step or 1)

    return tuple(map(along, range(len(views[0].picks))))
