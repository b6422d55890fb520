"""A GGUF file's metadata and list of tensors.

`gguf.GGUFReader` would make two arrays for each word of a vocabulary, which takes seconds, and believe any count.
"""

import itertools
import struct

from nd64.io._files.source import Cursor, Source
from nd64.io._interface.contents import Contents, Entry, check_count
from nd64.io._interface.stored import Raw, check_rank, checked_header
from nd64.io._tensors.elements import ELEMENTS, ByteOrder
from nd64.io._tensors.errors import quote
from nd64.io._tensors.limits import MAX_DEPTH, MAX_HEADER_BYTES
from nd64.io._tensors.tensor import tensor_label

from .quantized import Quantized, quantized

_PLAIN = {0: "float32", 1: "float16", 24: "int8", 25: "int16", 26: "int32", 27: "int64", 28: "float64", 30: "bfloat16"}
_SCALARS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}
_STRING, _ARRAY = 8, 9
_USUAL_ALIGNMENT = 32


class _Header(Cursor):
    def __init__(self, source: Source) -> None:
        super().__init__(source, len("GGUF"))
        spelled = self.take(4, "the version")
        self.byteorder: ByteOrder = "little" if spelled[0] else "big"
        self.version = int.from_bytes(spelled, self.byteorder)
        if not 1 <= self.version <= 3:
            raise source.error(f"it has the unknown GGUF version {self.version}")
        self._width = 4 if self.version == 1 else 8

    def code(self, what: str) -> int:
        return self.integer(4, self.byteorder, what)

    def count(self, what: str) -> int:
        return self.integer(self._width, self.byteorder, what)

    def _expect(self, nbytes: int, what: str) -> None:
        self.source.require(self.offset, nbytes, what)
        if self.offset + nbytes > MAX_HEADER_BYTES:
            raise self.source.error(f"its header is longer than the limit of {MAX_HEADER_BYTES} bytes")

    def text(self, what: str) -> str:
        self._expect(length := self.count(what), what)
        return self.take(length, what).decode(errors="backslashreplace")

    def value(self, kind: int, what: str, depth: int = 0) -> object:
        """An array, such as a vocabulary, is passed over and gives None."""
        if kind in _SCALARS:
            layout = struct.Struct((">" if self.byteorder == "big" else "<") + _SCALARS[kind])
            return layout.unpack(self.take(layout.size, what))[0]
        if kind == _STRING:
            return self.text(what)
        if kind != _ARRAY or depth == MAX_DEPTH:
            raise self.source.error(f"{what} has the unknown type {kind}, or is nested deeper than {MAX_DEPTH}")
        kind, count = self.code(what), self.count(what)
        least = count * (struct.calcsize("<" + _SCALARS[kind]) if kind in _SCALARS else self._width)
        self._expect(least, what)
        if kind in _SCALARS:
            self.offset += least
        else:
            for _ in range(count):
                self.value(kind, what, depth + 1)
        return None

    def metadata(self, count: int) -> dict[str, object]:
        found = {}
        for _ in range(count):
            key = self.text("a key")
            what = f"the value of {quote(key)}"
            found[key] = self.value(self.code(what), what)
        return found

    def tensor(self) -> tuple[str, list[int], int, int]:
        """Its name, shape, type and offset. The file lists the fastest axis first."""
        name = self.text("a tensor's name")
        label = tensor_label(name)
        check_rank(self.source, label, rank := self.code(label))
        shape = [self.count(label) for _ in range(rank)][::-1]
        return name, shape, self.code(label), self.integer(8, self.byteorder, label)


def read(source: Source) -> Contents:
    header = _Header(source)
    tensor_count, key_count = header.count("GGUF's number of tensors"), header.count("the number of keys")
    check_count(source, max(tensor_count, key_count))
    values = header.metadata(key_count)
    listed = [header.tensor() for _ in range(tensor_count)]
    alignment = values.get("general.alignment", _USUAL_ALIGNMENT)
    if type(alignment) is not int or alignment.bit_count() != 1 or alignment < 0:
        raise source.error(f"its alignment, {quote(alignment)}, is not a power of two")
    start = header.offset + -header.offset % alignment

    entries: list[Entry] = []
    for name, shape, kind, offset in listed:
        label = tensor_label(name)
        outline = checked_header(source, label, ELEMENTS[_PLAIN.get(kind, "float32")], shape)
        place = source, label, outline, start + offset if outline.size else 0, header.byteorder
        entries.append(Raw(*place) if kind in _PLAIN else quantized(kind, *place))
    placed = [entry for entry in entries if isinstance(entry, Raw | Quantized) and entry.header.size]
    for first, second in itertools.pairwise(sorted(placed, key=lambda entry: entry.offset)):
        if first.end > second.offset:
            raise source.error(f"{first.label} and {second.label} overlap at offset {second.offset}")

    names = [name for name, *_ in listed]
    metadata = {key: str(value) for key, value in values.items() if value is not None}
    version, byteorder = str(header.version), header.byteorder
    return Contents(
        source, "gguf", "dict", entries, names, version, metadata, byteorder, separable=True, may_hold_more=True
    )
