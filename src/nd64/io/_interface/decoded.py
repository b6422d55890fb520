"""Tensors whose values are a function of the numbers that are stored."""

from collections.abc import Callable, Iterator
from typing import Any

from nd64._base.array import NDArray
from nd64._lazy.array import Lazy, lazy
from nd64._ops.creation import zeros
from nd64._ops.views import broadcast_to
from nd64.io._tensors.elements import ELEMENTS
from nd64.io._tensors.tensor import Advance, ArrayTensor, Block, Box, Header
from nd64.io._tensors.unread import as_tensor

from .stored import Stored, unwatched


class Decoded(Stored):
    """`decode` makes a lazy array of the values from one of the stored numbers. Neither is a small float."""

    def __init__(self, stored: Stored, storage: str, decode: Callable[[Any], Any]) -> None:
        outline = decode(lazy(broadcast_to(zeros((), dtype=stored.header.element.carrier), stored.header.shape)))
        header = Header(ELEMENTS[outline.dtype.name], outline.shape)
        super().__init__(stored.source, stored.label, header, stored.byteorder)
        self.storage, self.divisible = storage, stored.divisible
        self.chunks = stored.chunks if header.shape == stored.header.shape else None
        self._stored = stored
        self._decode: Callable[[Lazy], Lazy] = decode

    def lazy(self) -> Lazy:
        return self._decode(self._stored.lazy())

    def read(self, advance: Advance = unwatched) -> NDArray:
        values = self._decode(lazy(self._stored.read())).compute()
        advance(values.nbytes)
        return values

    def verify(self, advance: Advance = unwatched) -> None:
        self._stored.verify()
        advance(self.header.nbytes)

    def blocks(self) -> Iterator[Block]:
        self._check_expansion()
        return as_tensor(self.lazy()).blocks()

    def region(self, box: Box) -> ArrayTensor:
        return ArrayTensor.of(self.lazy()[box].compute())
