"""Tensors that another library reads for us, a box at a time."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice

import numpy as np

from nd64._base.array import NDArray
from nd64._core import memory_limit, parallel, threads, touch
from nd64._lazy.array import Lazy
from nd64._ops.blocks import blocks
from nd64._ops.creation import empty
from nd64.io._files.source import Source
from nd64.io._tensors.errors import FormatError, quote
from nd64.io._tensors.tensor import BLOCK_BYTES, Advance, ArrayTensor, Block, Box, ranges_of
from nd64.io._tensors.unread import as_tensor

from .stored import Stored, unwatched

_READ_PARTS = ", but lazy=True can read it"


@contextmanager
def blaming(source: Source, what: str) -> Iterator[None]:
    """Whatever a library raises on reading a file is the file's fault, unless it is the system's."""
    try:
        yield
    except (FormatError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise source.error(f"{what} is damaged or cannot be decoded: {quote(str(error) or repr(error))}") from None


class Chunked(Stored):
    storage = "chunked"
    divisible = True

    @abstractmethod
    def _fill(self, out: Block, box: Box) -> None:
        """Put the values of a box in `out`. Several threads may ask at once."""

    def region(self, box: Box) -> ArrayTensor:
        """The result is our own array, so the memory limit counts it."""
        result = empty(tuple(map(len, ranges_of(box, self.header.shape))), dtype=self.header.element.carrier)
        return ArrayTensor(self.header.element, self._read_into(result, box))

    def _read_into(self, out: NDArray, box: Box) -> NDArray:
        if out.size:
            touch(out, True)
            with blaming(self.source, self.label):
                self._fill(np.asarray(out), box)
        return out

    def _in_batches(self, read: Callable[[Box], object], advance: Advance) -> None:
        """Cover the tensor with boxes of whole chunks, as many at a time as there are threads and room to unpack."""
        chunks = self.chunks or (1,) * len(self.header.shape)
        grid = [-(-extent // step) for extent, step in zip(self.header.shape, chunks, strict=True)]
        itemsize, room = self.header.element.itemsize, memory_limit() // 8
        chunk_bytes = math.prod(chunks) * itemsize
        count = max(min(BLOCK_BYTES, room) // chunk_bytes, 1)
        boxes = (
            tuple(slice(part.start * step, part.stop * step) for part, step in zip(box, chunks, strict=True))
            for box in blocks(grid, count)
        )
        while group := list(islice(boxes, max(min(threads(), room // (count * chunk_bytes)), 1))):
            parallel("load", lambda index: read(group[index]), len(group))
            advance(sum(math.prod(map(len, ranges_of(box, self.header.shape))) for box in group) * itemsize)

    def read(self, advance: Advance = unwatched) -> NDArray:
        self._check_expansion(_READ_PARTS)
        result = empty(self.header.shape, dtype=self.header.element.carrier)
        self._in_batches(lambda box: self._read_into(result[(*box, ...)], box), advance)
        return result

    def verify(self, advance: Advance = unwatched) -> None:
        self._check_expansion(_READ_PARTS)
        self._in_batches(self.region, advance)

    def blocks(self) -> Iterator[Block]:
        self._check_expansion(_READ_PARTS)
        return as_tensor(self.lazy()).blocks()

    def lazy(self) -> Lazy:
        return self._by_regions()
