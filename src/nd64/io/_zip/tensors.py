"""A tensor's values as the end of a zip's member."""

from collections import deque
from collections.abc import Iterator

import numpy as np

from nd64._base.array import NDArray
from nd64._core import is_on_disk
from nd64.io._files.unpacking import zlib
from nd64.io._interface.sequential import Sequential
from nd64.io._interface.stored import Raw, Stored
from nd64.io._tensors.elements import ByteOrder
from nd64.io._tensors.tensor import BLOCK_BYTES, Advance, ArrayTensor, Block, Box, Header

from .crc import crc32
from .reader import Member, MemberStream

_PLACES_KEPT = 64  # of each kind, at about 100 KiB each


def tensor_in(member: Member, label: str, header: Header, byteorder: ByteOrder) -> Stored:
    return (_Deflated if member.deflated else _Stored)(member, label, header, byteorder)


class _Stored(Raw):
    """It can be mapped, and reading it checks the checksum."""

    def __init__(self, member: Member, label: str, header: Header, byteorder: ByteOrder) -> None:
        super().__init__(member.source, label, header, member.offset + member.size - header.nbytes, byteorder)
        self._member = member
        self._verified = False

    def blocks(self) -> Iterator[Block]:
        crc = self._preamble_crc()
        for block in super().blocks():
            crc = zlib.crc32(block.view(np.uint8).data, crc)
            yield block
        self._member.check_crc(crc)

    def _read_flat(self, advance: Advance) -> NDArray:
        flat = super()._read_flat(advance)
        if self.swapped or is_on_disk(flat):
            self.verify()
        else:
            self._member.check_crc(crc32(np.asarray(flat).view(np.uint8).data, self._preamble_crc()))
        return flat

    def _preamble_crc(self) -> int:
        start = self._member.offset
        return zlib.crc32(self.source.read(start, self.offset - start, "the header")) if self.offset > start else 0

    def region(self, box: Box) -> ArrayTensor:
        if not self._verified:
            self.verify()
            self._verified = True
        return super().region(box)


class _Deflated(Sequential):
    """It can be inflated only forwards, so a run starts from the nearest place that an earlier one passed."""

    storage = "deflated"

    def __init__(self, member: Member, label: str, header: Header, byteorder: ByteOrder) -> None:
        super().__init__(member.source, label, header, byteorder)
        self._member = member
        self._milestones: dict[int, MemberStream] = {}
        self._ends: deque[MemberStream] = deque(maxlen=_PLACES_KEPT)

    def blocks(self) -> Iterator[Block]:
        dtype = self.header.element.stored_as(self.byteorder)
        stream = MemberStream(self._member)
        stream.take(stream.remaining - self.header.nbytes, "the header")
        while stream.remaining:
            yield np.frombuffer(stream.take(min(BLOCK_BYTES, stream.remaining), "the values"), dtype)

    def _run(self, start: int, stop: int) -> Block:
        dtype = self.header.element.stored_as(self.byteorder)
        remaining = self.header.nbytes - start * dtype.itemsize
        places = [MemberStream(self._member), *self._milestones.values(), *self._ends]
        stream = min((place for place in places if place.remaining >= remaining), key=lambda p: p.remaining).fork()
        while stream.remaining > remaining:
            self._take(stream, min(stream.remaining - remaining, BLOCK_BYTES))
        run = np.frombuffer(self._take(stream, (stop - start) * dtype.itemsize), dtype)
        self._ends.append(stream)
        return run

    def _take(self, stream: MemberStream, count: int) -> bytes:
        if (milestone := stream.remaining * _PLACES_KEPT // self._member.size) not in self._milestones:
            self._milestones[milestone] = stream.fork()
        return stream.take(count, "the values")
