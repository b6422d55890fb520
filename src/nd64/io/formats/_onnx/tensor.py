"""One ONNX tensor: its values may be raw, in another file, or in a field of their type."""

import hashlib
import itertools
from collections.abc import Iterator

import numpy as np

from nd64.io._files.source import Source
from nd64.io._interface.sparse import Coordinates
from nd64.io._interface.stored import Raw, Stored, Unsupported, checked_header, unwatched
from nd64.io._tensors.elements import ELEMENTS
from nd64.io._tensors.errors import FormatError, quote
from nd64.io._tensors.limits import MAX_RANK
from nd64.io._tensors.tensor import Advance, Block, Header

from .protobuf import BYTES, FIXED32, FIXED64, VARINT, Field, decode_varints
from .schema import DTYPES, STRING_TYPE, SUB_BYTE_TYPES, TYPED_FIELDS, SparseTensor, StringPair, TensorProto

_ELEMENT_OF_TYPE = {number: ELEMENTS[name] for name, number in DTYPES.items()}
_FIXED_WIRE_TYPES = {"float32": FIXED32, "complex64": FIXED32, "float64": FIXED64, "complex128": FIXED64}

# Decoding varints takes some forty bytes of scratch for each byte read.
_DECODE_BYTES = 1 << 18


class Repeated(Stored):
    """Values in a repeated field of a message, packed or not, in any number of runs."""

    storage = "typed"

    def __init__(self, message: Field, number: int, label: str, header: Header) -> None:
        super().__init__(message.source, label, header)
        self._message = message
        self._number = number
        self._wire_type = _FIXED_WIRE_TYPES.get(header.element.name, VARINT)
        present = sum(run.end - run.start for run in self.runs())
        shortest, longest = (header.size, 10 * header.size) if self._wire_type == VARINT else (header.nbytes,) * 2
        if not shortest <= present <= longest:
            raise self._miscounted()

    def runs(self) -> Iterator[Field]:
        for run in self._message.fields(self._number):
            run.expect(BYTES, self._wire_type)
            yield run

    def simplified(self) -> Stored:
        """The same tensor as a raw one where it can be: one run of floats is laid out like raw data."""
        runs = list(itertools.islice(self.runs(), 2))
        if self._wire_type != VARINT and len(runs) == 1:
            return Raw(self.source, self.label, self.header, runs[0].start)
        return self

    def blocks(self) -> Iterator[Block]:
        count, pending = 0, b""
        for data in self._encoded():
            block, pending = self._decode(pending + data)
            count += block.size
            if count > self.header.size:
                break
            yield block
        if count != self.header.size or pending:
            raise self._miscounted()

    def _miscounted(self) -> FormatError:
        header = self.header
        return self.source.error(f"{self.label} does not hold the {header.size} values of shape {header.shape}")

    def _encoded(self) -> Iterator[bytes]:
        """The runs' bytes, joined or cut into pieces of a size worth decoding at once."""
        gathered = bytearray()
        for run in self.runs():
            for offset in range(run.start, run.end, _DECODE_BYTES):
                gathered += self.source.read(offset, min(_DECODE_BYTES, run.end - offset), self.label)
                if len(gathered) >= _DECODE_BYTES:
                    yield bytes(gathered)
                    gathered.clear()
        if gathered:
            yield bytes(gathered)

    def _decode(self, data: bytes) -> tuple[Block, bytes]:
        element = self.header.element
        if self._wire_type != VARINT:
            count = len(data) // element.itemsize
            return np.frombuffer(data, element.stored_as("little"), count), data[count * element.itemsize :]
        try:
            values, rest = decode_varints(data)
        except ValueError as error:
            raise self.source.error(f"{self.label} is damaged: {error}") from None
        if element.name == "bool":
            return values != 0, rest
        return values.astype(f"u{element.itemsize}").view(element.carrier), rest


class _Checksummed(Raw):
    """External data with a SHA-1: of its file by the specification, of its own bytes by some writers."""

    def __init__(self, source: Source, label: str, header: Header, offset: int, checksum: str) -> None:
        super().__init__(source, label, header, offset)
        self._checksum = checksum.lower()

    def verify(self, advance: Advance = unwatched) -> None:
        own = hashlib.sha1(usedforsecurity=False)
        for data in self.encoded("little"):
            own.update(data)
            advance(len(data))
        if self._checksum != own.hexdigest() and self._checksum != self.source.sha1:
            raise self.source.error(f"damaged: it does not match the checksum recorded for {self.label}")


def read_tensor(message: Field, label: str) -> Stored | Unsupported:
    source = message.source
    singular = (TensorProto.DATA_TYPE, TensorProto.SEGMENT, TensorProto.RAW_DATA, TensorProto.DATA_LOCATION)
    fields = {field.number: field for field in message.fields(*singular)}
    shape = _read_dims(message, TensorProto.DIMS, label)
    if TensorProto.DATA_TYPE not in fields:
        raise source.error(f"cut off or damaged ONNX: {label} at offset {message.start} has no data type")
    data_type = fields[TensorProto.DATA_TYPE].integer()
    if data_type == STRING_TYPE:
        return Unsupported(source, label, "string", shape, "holds strings")
    if dtype := SUB_BYTE_TYPES.get(data_type):
        return Unsupported(source, label, dtype, shape, f"has the sub-byte dtype {dtype}")
    if data_type not in _ELEMENT_OF_TYPE:
        raise source.error(f"{label} has the unknown ONNX data type {data_type}")
    header = checked_header(source, label, _ELEMENT_OF_TYPE[data_type], shape)
    if TensorProto.SEGMENT in fields:
        return Unsupported(source, label, header.element.name, shape, "is only a segment of a tensor")

    location = fields.get(TensorProto.DATA_LOCATION)
    if location and location.integer() == TensorProto.EXTERNAL:
        return _read_external(message, label, header)
    if raw := fields.get(TensorProto.RAW_DATA):
        raw.expect(BYTES)
        _check_length(source, label, header, raw.end - raw.start)
        return Raw(source, label, header, raw.start)
    number = TYPED_FIELDS.get(header.element.name, TensorProto.INT32_DATA)
    return Repeated(message, number, label, header).simplified()


def read_sparse_tensor(message: Field, label: str) -> Stored | Unsupported:
    shape = _read_dims(message, SparseTensor.DIMS, label)
    parts = []
    for number in (SparseTensor.VALUES, SparseTensor.INDICES):
        field = message.last(number)
        if field is None:
            raise message.source.error(f"{label} is sparse, but lacks its values or indices")
        part = read_tensor(field, label)
        if isinstance(part, Unsupported):
            return part
        parts.append(part)
    return Coordinates(label, shape, *parts)


def read_pairs(message: Field, number: int) -> dict[str, Field | None]:
    """A repeated field of string pairs, with the values left unread."""
    return {pair.text_of(StringPair.KEY): pair.last(StringPair.VALUE) for pair in message.fields(number)}


def _read_dims(message: Field, number: int, label: str) -> list[int]:
    extents = (extent for field in message.fields(number) for extent in field.integers())
    shape = list(itertools.islice(extents, MAX_RANK + 1))
    if len(shape) > MAX_RANK:
        raise message.source.error(f"{label} has a rank above the limit of {MAX_RANK}")
    return shape


def _read_external(message: Field, label: str, header: Header) -> Raw:
    source = message.source
    pairs = read_pairs(message, TensorProto.EXTERNAL_DATA)
    values = {key: value.text() for key, value in pairs.items() if value}

    def count(key: str, default: int) -> int:
        text = values.get(key, str(default))
        if not (text.isascii() and text.isdigit() and len(text) <= 20):
            raise source.error(f"{label} has the external data {key} {quote(text)}")
        return int(text)

    if not values.get("location"):
        raise source.error(f"{label} has external data without a location")
    _check_length(source, label, header, count("length", header.nbytes))
    data = source.neighbour(values["location"], links_may_leave=False)
    if checksum := values.get("checksum"):
        return _Checksummed(data, label, header, count("offset", 0), checksum)
    return Raw(data, label, header, count("offset", 0))


def _check_length(source: Source, label: str, header: Header, length: int) -> None:
    if length != header.nbytes:
        raise source.error(
            f"{label} has {length} bytes, but {header.element.name} {header.shape} needs {header.nbytes}"
        )
