"""Reading and writing the members of an npz as tensors, of which a sparse one takes several."""

import itertools
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from nd64._base.array import NDArray
from nd64._core import is_on_disk
from nd64.io._files.output import Destination
from nd64.io._files.source import Source
from nd64.io._interface.contents import Contents, Entry
from nd64.io._interface.sparse import Compressed, Diagonals, IndexLists, RowSparse, Sparse
from nd64.io._interface.stored import Raw, Stored, Unsupported, check_rank
from nd64.io._tensors.elements import ByteOrder
from nd64.io._tensors.errors import quote
from nd64.io._tensors.tensor import BLOCK_BYTES, Advance, ArrayTensor, Block, Box, Bundle, Header, tensor_label
from nd64.io.formats import _npy, _zarr

from .crc import crc32
from .zip_reader import Member, MemberStream, read_directory
from .zip_writer import MAX_NAME_BYTES, ZipWriter

_SUFFIX = ".npy"
_MARK = "nd64:"  # starts the comment of an archive that was saved from a list or a single array

# Beside the common members, a sparse array has those of its layout: in the order that its class takes them.
_COMMON_PARTS = {"data", "shape", "format"}
_INDEX_PARTS: dict[str, list[tuple[str, ...]]] = {
    "row_sparse": [("indices",)],
    **{layout: [("indices", "indptr")] for layout in ("csr", "csc", "bsr")},
    "coo": [("row", "col"), ("coords",)],
    "dia": [("offsets",)],
}
_SCIPY_CLASS_PART = "_is_array"


class _StoredMember(Raw):
    """An uncompressed member. It can be mapped, and reading it checks the checksum."""

    def __init__(self, member: Member, label: str, header: Header, preamble: _npy.Preamble) -> None:
        super().__init__(member.source, label, header, member.offset + preamble.length, preamble.byteorder)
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
        return zlib.crc32(self.source.read(start, self.offset - start, "the header"))

    def region(self, box: Box) -> ArrayTensor:
        if not self._verified:
            self.verify()
            self._verified = True
        return super().region(box)


class _DeflatedMember(Stored):
    storage = "deflated"

    def __init__(self, member: Member, label: str, header: Header, preamble: _npy.Preamble) -> None:
        super().__init__(member.source, label, header, preamble.byteorder)
        self._member = member

    def blocks(self) -> Iterator[Block]:
        dtype = self.header.element.stored_as(self.byteorder)
        stream = MemberStream(self._member)
        stream.take(stream.remaining - self.header.nbytes, "the header")
        while stream.remaining:
            yield np.frombuffer(stream.take(min(BLOCK_BYTES, stream.remaining), "the values"), dtype)


def read(source: Source) -> Contents:
    members, comment = read_directory(source)
    members = [member for member in members if not _is_finder_litter(member)]
    if any(_base_name(member) == "data.pkl" for member in members):
        raise source.error("this is a PyTorch checkpoint, a pickle, which is never loaded; export it as safetensors")
    folders: dict[str, list[Member]] = defaultdict(list)
    for member in members:
        folders[_folder(member)].append(member)
    sparse = {folder: tensor for folder, parts in folders.items() if (tensor := _read_sparse(folder, parts))}

    names: list[str] = []
    entries: list[Entry] = []
    for member in members:
        folder = _folder(member)
        if folder not in sparse:
            names.append(member.name.removesuffix(_SUFFIX))
            entries.append(_read_member(member, tensor_label(names[-1])))
        elif member is folders[folder][0]:
            names.append(folder)
            entries.append(sparse[folder])
    if members and not any(map(_is_array, members)):
        if any(_base_name(member) in _zarr.MARKS for member in members):
            _zarr.refuse(source)
        raise source.error(f"this zip holds no npy arrays; unpack it if {quote(members[0].name)} is the file")
    contents = Contents(source, "npz", "dict", entries, names, checksum="the zip's checksum", separable=True)
    mark = comment.decode("latin-1")
    return contents.unnamed_as(mark.removeprefix(_MARK)) if mark.startswith(_MARK) else contents


def _folder(member: Member) -> str:
    return member.name.rpartition("/")[0]


def _base_name(member: Member) -> str:
    return member.name.rpartition("/")[2]


def _has_magic(member: Member) -> bool:
    return MemberStream(member).take(min(len(_npy.MAGIC), member.size), "the npy magic") == _npy.MAGIC


def _is_array(member: Member) -> bool:
    return member.name.endswith(_SUFFIX) or _has_magic(member)


def _is_finder_litter(member: Member) -> bool:
    """Whether this is what macOS adds on zipping: a file's attributes, named after it, or a folder's looks."""
    named_so = member.name.startswith("__MACOSX/") or _base_name(member).startswith(("._", ".DS_Store"))
    return named_so and not _has_magic(member)


def _read_member(member: Member, label: str) -> Stored | Unsupported:
    if not _is_array(member):
        return Unsupported(member.source, f"member {quote(member.name)}", "file", (), "is not an npy array")
    preamble = _npy.read_preamble(member.source, label, MemberStream(member).take)
    header = preamble.header
    if isinstance(header, Unsupported):
        return header
    if preamble.length + header.nbytes != member.size:
        raise member.damaged(
            f"it has {member.size - preamble.length} bytes of values, but its shape needs {header.nbytes}"
        )
    return (_DeflatedMember if member.deflated else _StoredMember)(member, label, header, preamble)


def _read_sparse(folder: str, members: list[Member]) -> Stored | None:
    """The sparse array that a folder's members make up, if they do."""
    parts = {_base_name(member).removesuffix(_SUFFIX): member for member in members}
    present = parts.keys() - _COMMON_PARTS - {_SCIPY_CLASS_PART}
    index_parts = next((names for known in _INDEX_PARTS.values() for names in known if set(names) == present), None)
    if len(parts) != len(members) or not parts.keys() >= _COMMON_PARTS or index_parts is None:
        return None
    source, label = members[0].source, tensor_label(folder)

    # MXNet writes this member's header wrongly, so it is not parsed. Old SciPy wrote the name as UTF-32.
    stream = MemberStream(parts["format"])
    _, header_text, _ = _npy.read_header_text(source, label, stream.take)
    layout = stream.take(min(stream.remaining, 16), "the layout's name").decode("latin-1").replace("\0", "")
    if index_parts not in _INDEX_PARTS.get(layout, []) or re.match(r"\{'descr': '.[biufc]", header_text):
        return None

    def part(name: str) -> Stored:
        tensor = _read_member(parts[name], f"the {name} of {label}")
        if isinstance(tensor, Unsupported):
            raise source.error(tensor.problem)
        return tensor

    extents = part("shape")
    check_rank(source, label, extents.header.size)
    if extents.header.element.kind not in "iu":
        raise source.error(f"the shape of {label} is not made of integers")
    shape = [int(extent) for block in extents.blocks() for extent in block]
    values, (first, *others) = part("data"), map(part, index_parts)
    sparse: Sparse
    if layout == "row_sparse":
        return RowSparse(label, shape, values, first)
    if layout == "coo":
        sparse = IndexLists(label, shape, values, first, *others)
    elif layout == "dia":
        sparse = Diagonals(label, shape, values, first)
    else:
        sparse = Compressed(label, shape, values, first, others[0], layout)
    sparse.repeats_add = True
    return sparse


def write(destination: Destination, bundle: Bundle, *, byteorder: ByteOrder = "little", compress: bool = False) -> None:
    tensors = bundle.named()
    for name in tensors:
        if "\0" in name or len((name + _SUFFIX).encode()) > MAX_NAME_BYTES:
            raise ValueError(f"save: {quote(name)} cannot be the name of an npz member")
    with destination.open(0 if compress else bundle.nbytes, seekable=True) as output:
        archive = ZipWriter(output, deflate=compress, alignment=_npy.ALIGNMENT)
        for name, tensor in tensors.items():
            # No room to grow: a member never does, and MXNet 2 rejects long headers.
            preamble = _npy.encode_preamble(tensor.header, byteorder, length=0)
            content = itertools.chain([memoryview(preamble)], output.encode(tensor, byteorder))
            archive.add(name + _SUFFIX, len(preamble) + tensor.header.nbytes, content)
        archive.finish(b"" if bundle.container == "dict" else (_MARK + bundle.container).encode())
