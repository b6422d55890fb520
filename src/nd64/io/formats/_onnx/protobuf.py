"""Protobuf's wire format, read in place.

A protobuf library copies a whole message into memory and forgets where each field was. Walking the fields
ourselves gives the offsets of tensors, so they can be mapped and streamed like those of any other format.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nd64.io._files.source import Source
from nd64.io._tensors.errors import FormatError
from nd64.io._tensors.limits import MAX_NAME_BYTES
from nd64.io._tensors.tensor import Block

VARINT, FIXED64, BYTES, FIXED32 = 0, 1, 2, 5
MORE = 0x80  # set in every byte of a varint but the last
MAX_MESSAGE_BYTES = (1 << 31) - 1

_FIXED_WIDTHS = {FIXED64: 8, FIXED32: 4}
_MAX_VARINT_BYTES = 10
_UINT64 = (1 << 64) - 1


@dataclass(slots=True)
class Field:
    """A field whose payload lies from `start` to `end`. A whole message is a field of type BYTES."""

    source: Source
    number: int
    wire_type: int
    start: int
    end: int

    @classmethod
    def whole(cls, source: Source) -> "Field":
        return cls(source, 0, BYTES, 0, source.size)

    def damaged(self, cause: str) -> FormatError:
        return self.source.error(f"damaged ONNX: field {self.number} at offset {self.start} {cause}")

    def expect(self, *wire_types: int) -> None:
        if self.wire_type not in wire_types:
            raise self.damaged(f"has the wrong wire type, {self.wire_type}")

    def fields(self, *numbers: int) -> Iterator["Field"]:
        """Walk the payload as a message, yielding the fields with these numbers, or all."""
        self.expect(BYTES)
        offset = self.start
        while offset < self.end:
            tag, start, offset = self.measure(offset)
            field = Field(self.source, tag >> 3, tag & 7, start, offset)
            if offset > self.end:
                self.source.require(start, offset - start, f"ONNX field {field.number}")
                raise field.damaged("runs past the message that holds it")
            if not numbers or field.number in numbers:
                yield field

    def measure(self, offset: int) -> tuple[int, int, int]:
        """The tag of the field at `offset`, and where its payload starts and ends."""
        tag, start = self._varint(offset)
        number, wire_type = tag >> 3, tag & 7
        if number == 0 or wire_type not in (VARINT, BYTES, FIXED32, FIXED64):
            raise self.source.error(f"damaged ONNX: offset {offset} does not start a field")
        if wire_type == VARINT:
            return tag, start, self._varint(start)[1]
        if wire_type == BYTES:
            length, start = self._varint(start)
            return tag, start, start + length
        return tag, start, start + _FIXED_WIDTHS[wire_type]

    def last(self, number: int) -> "Field | None":
        """The occurrence of a field that counts, if it is there."""
        found = None
        for field in self.fields(number):
            found = field
        return found

    def integer(self) -> int:
        self.expect(VARINT)
        return next(self.integers())

    def integers(self) -> Iterator[int]:
        """The int64 values in one occurrence of a repeated field, packed or not."""
        self.expect(VARINT, BYTES)
        offset = self.start
        while offset < self.end:
            value, offset = self._varint(offset)
            yield value - (1 << 64) if value >> 63 else value

    def text(self) -> str:
        self.expect(BYTES)
        if self.end - self.start > MAX_NAME_BYTES:
            raise self.damaged(f"is a name of more than {MAX_NAME_BYTES} bytes")
        return self.source.read(self.start, self.end - self.start, "a name").decode("utf-8", "surrogateescape")

    def text_of(self, number: int) -> str:
        field = self.last(number)
        return "" if field is None else field.text()

    def _varint(self, offset: int) -> tuple[int, int]:
        value = 0
        window = self.source.read(offset, min(_MAX_VARINT_BYTES, self.end - offset), "a number")
        for index, byte in enumerate(window):
            value |= (byte & ~MORE) << (7 * index)
            if byte < MORE:
                return value & _UINT64, offset + index + 1
        raise self.source.error(f"cut off or damaged ONNX: the number at offset {offset} does not end")


def decode_varints(data: bytes) -> tuple[Block, bytes]:
    """Decode packed varints as uint64, and give back the bytes of an unfinished last one.

    Raises ValueError if one is longer than protobuf allows.
    """
    raw = np.frombuffer(data, np.uint8)
    ends = np.flatnonzero(raw < MORE) + 1
    lengths = np.diff(ends, prepend=0)
    rest = data[ends[-1] :] if ends.size else data
    longest = int(lengths.max(initial=0))
    if max(longest, len(rest) + 1) > _MAX_VARINT_BYTES:
        raise ValueError("a number is more than ten bytes long")
    values = np.zeros(ends.size, np.uint64)
    for index in range(longest):
        has_byte = np.flatnonzero(lengths > index)
        digits = raw[ends[has_byte] - lengths[has_byte] + index] & 0x7F
        values[has_byte] |= digits.astype(np.uint64) << np.uint64(7 * index)
    return values, rest


def encode_varint(value: int, width: int = 1) -> bytes:
    """Encode an int64, padded to at least `width` bytes."""
    value &= _UINT64
    count = max(width, -(-value.bit_length() // 7))
    return bytes((value >> (7 * index)) & 0x7F | (MORE if index < count - 1 else 0) for index in range(count))


def encode_integer(number: int, value: int) -> bytes:
    return encode_varint(number << 3 | VARINT) + encode_varint(value)


def encode_bytes(number: int, payload: bytes | str, following: int = 0) -> bytes:
    """Encode a field that holds `payload` and then `following` bytes which the caller will write."""
    data = payload.encode() if isinstance(payload, str) else payload
    return encode_varint(number << 3 | BYTES) + encode_varint(len(data) + following) + data
