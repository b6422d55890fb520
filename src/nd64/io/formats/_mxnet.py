"""MXNet's list container: every record version, from hosts of either byte order."""

import struct
from typing import Literal, TypeAlias

from nd64.io._files.output import Destination
from nd64.io._files.source import Cursor, Source
from nd64.io._interface.contents import Contents, Entry, check_count
from nd64.io._interface.format import WritableFormat
from nd64.io._interface.sparse import Compressed, RowSparse
from nd64.io._interface.stored import Raw, Stored, check_rank, checked_header
from nd64.io._tensors.elements import ELEMENTS, ByteOrder, Element
from nd64.io._tensors.errors import FormatError
from nd64.io._tensors.limits import MAX_NAME_BYTES
from nd64.io._tensors.tensor import Bundle, Header, tensor_label

Version: TypeAlias = Literal["legacy", "v1", "v2", "v3"]

_MAGIC = 0x112
_HOST_ORDERS: dict[bytes, ByteOrder] = {_MAGIC.to_bytes(8, "little"): "little", _MAGIC.to_bytes(8, "big"): "big"}

_RECORD_MAGICS: dict[Version, int] = {"v1": 0xF993FAC8, "v2": 0xF993FAC9, "v3": 0xF993FACA}
_VERSION_OF_MAGIC = {magic: version for version, magic in _RECORD_MAGICS.items()}
VERSIONS: tuple[Version, ...] = ("legacy", *_RECORD_MAGICS)

# In the order of their flags.
DTYPES = (
    *("float32", "float64", "float16", "uint8", "int32"),
    *("int8", "int64"),
    *("bool", "int16", "uint16", "uint32", "uint64", "bfloat16"),
)
_DTYPES_OF_VERSION = {"legacy": DTYPES[:5], "v1": DTYPES[:7], "v2": DTYPES, "v3": DTYPES}

_UNDEFINED, _DENSE, _ROW_SPARSE, _CSR = -1, 0, 1, 2
_CPU = struct.pack("<2i", 1, 0)
_FIRST_RECORD = 24
_UNKNOWN = -1  # a rank or extent in V3

# Names are bytes to MXNet; any that are not UTF-8 survive a load and a save this way.
_NAME_ERRORS = "surrogateescape"


class _Reader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._cursor = Cursor(source)
        # Shapes, flags and values are always in the order of the host that wrote them. From release 1.3,
        # counts, name lengths and record magics are little-endian on any host.
        self._host = _HOST_ORDERS[self._cursor.take(16, "the header")[:8]]
        first_word = source.read(_FIRST_RECORD, 4, "the first record")
        little_magic = int.from_bytes(first_word, "little") in _VERSION_OF_MAGIC
        self._framing: ByteOrder = "little" if little_magic else self._host
        self._versions: set[Version] = set()
        self._possible_scalar: str | None = None

    def read(self) -> Contents:
        try:
            return self._read_container()
        except FormatError as error:
            if self._possible_scalar is None:
                raise
            raise self._source.error(
                f"damaged, or {self._possible_scalar} is a 0-d array in a V2 record, "
                "which MXNet writes in classic mode but cannot read either"
            ) from error

    def _read_container(self) -> Contents:
        source = self._source
        count = self._cursor.integer(8, self._framing, "the array count")
        check_count(source, count)
        entries: list[Entry] = [self._record(position) for position in range(count)]
        name_count = self._cursor.integer(8, self._framing, "the name count")
        if name_count not in (0, count):
            offset = self._cursor.offset - 8
            raise source.error(f"damaged: offset {offset} gives {name_count} names for {count} arrays")
        names = [self._name() for _ in range(name_count)]
        for name, entry in zip(names, entries, strict=False):
            if isinstance(entry, Stored):
                entry.label = tensor_label(name)
        end = self._cursor.offset
        # A scalar's payload can pass for the names, but then the real ones are left over.
        if self._possible_scalar and (trailing := source.size - end):
            raise source.error(f"{trailing} bytes follow the names")
        version = "+".join(sorted(self._versions)) or None
        container: Literal["dict", "list"] = "dict" if names else "list"
        return Contents(source, "mxnet", container, entries, names, version, byteorder=self._host, end=end)

    def _name(self) -> str:
        length = self._cursor.integer(8, self._framing, "a name's length")
        if length > MAX_NAME_BYTES:
            offset = self._cursor.offset
            raise self._source.error(f"the name at offset {offset} has {length} bytes; the limit is {MAX_NAME_BYTES}")
        return self._cursor.take(length, "a name").decode("utf-8", _NAME_ERRORS)

    def _record(self, position: int) -> Stored | None:
        label = f"{tensor_label(position)} (record at offset {self._cursor.offset})"
        first = self._cursor.integer(4, self._framing, label)
        version = _VERSION_OF_MAGIC.get(first, "legacy")
        self._versions.add(version)
        storage = self._int(label) if version in ("v2", "v3") else _DENSE
        if storage in (_ROW_SPARSE, _CSR):
            return self._sparse(label, storage)
        if storage not in (_DENSE, _UNDEFINED):
            raise self._source.error(f"{label} has the unknown storage type {storage}")

        rank = first if version == "legacy" else self._int(label)
        if rank == (_UNKNOWN if version == "v3" else 0):
            if version == "v2":
                self._possible_scalar = label
            return None
        shape = self._extents(label, rank, width=4 if version == "legacy" else 8)
        if version == "v3" and _UNKNOWN in shape:
            return None
        self._cursor.take(len(_CPU), label)
        return self._values(label, self._element(label), shape)

    def _sparse(self, label: str, storage: int) -> Stored:
        stored_shape, shape = self._shape(label), self._shape(label)
        self._cursor.take(len(_CPU), label)
        element = self._element(label)
        index_headers = [(self._element(label), self._shape(label)) for _ in range(1 + (storage == _CSR))]
        # An array saved while it was being computed has 0 here, so the count comes from the indices.
        stored_shape[:1] = index_headers[-1][1][:1]
        values = self._values(label, element, stored_shape)
        indices = [self._values(label, *header) for header in index_headers]
        if storage == _ROW_SPARSE:
            return RowSparse(label, shape, values, indices[0])
        return Compressed(label, shape, values, indices[1], indices[0], "csr")

    def _int(self, label: str) -> int:
        return self._cursor.integer(4, self._host, label, signed=True)

    def _shape(self, label: str) -> list[int]:
        return self._extents(label, self._int(label), width=8)

    def _extents(self, label: str, rank: int, width: int) -> list[int]:
        check_rank(self._source, label, rank)
        return [self._cursor.integer(width, self._host, label, signed=width == 8) for _ in range(rank)]

    def _element(self, label: str) -> Element:
        flag = self._int(label)
        if not 0 <= flag < len(DTYPES):
            raise self._source.error(f"{label} has the unknown dtype flag {flag}")
        return ELEMENTS[DTYPES[flag]]

    def _values(self, label: str, element: Element, shape: list[int]) -> Raw:
        header = checked_header(self._source, label, element, shape)
        values = Raw(self._source, label, header, self._cursor.offset, self._host)
        self._cursor.offset = values.end
        return values


def read(source: Source) -> Contents:
    return _Reader(source).read()


def write(destination: Destination, bundle: Bundle, *, version: Version | None = None) -> None:
    headers = [None if tensor is None else tensor.header for tensor in bundle.tensors]
    if version is None:
        version = "v3" if any(header and not header.shape for header in headers) else "v2"
    if version not in VERSIONS:
        raise ValueError(f"save: the MXNet version must be one of {', '.join(VERSIONS)}, not {version!r}")
    records = [_encode_record(bundle.label(position), header, version) for position, header in enumerate(headers)]
    names = [name.encode("utf-8", _NAME_ERRORS) for name in bundle.names]

    with destination.open(bundle.nbytes) as output:
        output.write(struct.pack("<3Q", _MAGIC, 0, len(records)))
        for record, tensor in zip(records, bundle.tensors, strict=True):
            output.write(record)
            if tensor is not None:
                output.write_values(tensor.in_c_order())
        output.write(struct.pack("<Q", len(names)))
        for name in names:
            output.write(struct.pack("<Q", len(name)) + name)


def _encode_record(label: str, header: Header | None, version: Version) -> bytes:
    """A record up to its values."""
    start = b"" if version == "legacy" else struct.pack("<I", _RECORD_MAGICS[version])
    if version in ("v2", "v3"):
        start += struct.pack("<i", _DENSE)
    if header is None:
        return start + struct.pack("<i", _UNKNOWN if version == "v3" else 0)

    dtype, shape = header.element.name, header.shape
    if dtype not in _DTYPES_OF_VERSION[version]:
        raise ValueError(f"save: {label} is {dtype}, which MXNet {version} records cannot hold; v2 can")
    if not shape and version != "v3":
        raise ValueError(f"save: {label} is 0-d, which MXNet {version} records cannot hold; v3 can")
    if version == "legacy" and max(shape) >= 1 << 32:
        raise ValueError(f"save: {label} has shape {shape}, but MXNet legacy records have 32-bit extents")
    extents = struct.pack(f"<i{len(shape)}{'I' if version == 'legacy' else 'q'}", len(shape), *shape)
    return start + extents + _CPU + struct.pack("<i", DTYPES.index(dtype))


FORMAT = WritableFormat(
    name="mxnet",
    recognises=lambda head: head[:8] in _HOST_ORDERS,
    delimited=True,
    read=read,
    extensions=(".params", ".nd"),
    dtypes=DTYPES,
    write=write,
    options=("version",),
    versions=VERSIONS,
    holds_none=True,
    name_errors=_NAME_ERRORS,
)
