"""Tensors that are decoded in runs of consecutive values."""

import math
from abc import abstractmethod
from collections.abc import Iterator

import numpy as np

from nd64._base.array import NDArray
from nd64._core import asarray, strided
from nd64._lazy.array import Lazy
from nd64._ops.creation import empty
from nd64.io._tensors.tensor import BLOCK_BYTES, ArrayTensor, Block, Box, ranges_of

from .stored import Stored


class Sequential(Stored):
    @abstractmethod
    def _run(self, start: int, stop: int) -> Block:
        """The values from one position to another, in storage order."""

    def blocks(self) -> Iterator[Block]:
        size, step = self.header.size, BLOCK_BYTES // self.header.element.itemsize
        return (self._run(start, min(start + step, size)) for start in range(0, size, step))

    def region(self, box: Box) -> ArrayTensor:
        shape = self.header.shape
        ranges = ranges_of(box, shape)
        result = empty(tuple(map(len, ranges)), dtype=self.header.element.carrier)
        if result.size and self.header.fortran:
            self._fill(result.T, shape[::-1], ranges[::-1])
        elif result.size:
            self._fill(result, shape, ranges)
        return ArrayTensor(self.header.element, result)

    def _fill(self, out: NDArray, shape: tuple[int, ...], ranges: list[range]) -> None:
        """Halve an ascending box until one short run covers it."""
        strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
        first, last = (sum(r[end] * stride for r, stride in zip(ranges, strides, strict=True)) for end in (0, -1))
        if (last - first) * out.itemsize < BLOCK_BYTES:
            steps = [r.step * stride * out.itemsize * (len(r) > 1) for r, stride in zip(ranges, strides, strict=True)]
            out[...] = strided(asarray(self._run(first, last + 1)), out.shape, steps)
            return
        axis = next(axis for axis, r in enumerate(ranges) if len(r) > 1)
        middle = len(ranges[axis]) // 2
        for half in (slice(middle), slice(middle, None)):
            halved = [*ranges[:axis], ranges[axis][half], *ranges[axis + 1 :]]
            self._fill(out[(np.s_[:],) * axis + (half,)], shape, halved)

    def lazy(self) -> Lazy:
        return self._by_regions()
