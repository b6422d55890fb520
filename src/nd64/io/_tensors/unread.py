"""Lazy arrays, and other libraries' that lie on disk, which are read a block at a time as they are written."""

from collections.abc import Iterator
from typing import Any

from nd64._lazy.array import Lazy
from nd64._lazy.streaming import streamed, unread
from nd64._ops.blocks import blocks
from nd64._ops.file_order import walkable

from .elements import ELEMENTS
from .tensor import BLOCK_BYTES, ArrayTensor, Block, Header, Tensor


def as_tensor(value: Any) -> Tensor:
    """Wrap what a user gives to be saved, without reading or copying an array."""
    z = unread(value)
    return ArrayTensor.of(value) if z is None else _LazyTensor(z)


class _LazyTensor(Tensor):
    def __init__(self, z: Lazy) -> None:
        self.header = Header(ELEMENTS[z.dtype.name], z.shape)
        self._lazy = z

    def in_c_order(self) -> Tensor:
        return self

    def blocks(self) -> Iterator[Block]:
        try:
            x = walkable(streamed(self._lazy, "rows"))
            for box in blocks(x.shape, BLOCK_BYTES // x.itemsize):
                yield from ArrayTensor.of(x[box].copy()).blocks()
        except OSError as error:
            if error.errno is not None and error.filename is None:  # or the file being written would get the blame
                error.filename = "the array being saved"
            raise
