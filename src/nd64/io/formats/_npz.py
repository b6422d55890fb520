"""A zip of npy members, as NumPy, SciPy's sparse matrices and MXNet 2 use it. A sparse tensor takes several."""

import itertools
import re
from collections import defaultdict

from nd64.io._files.output import Destination
from nd64.io._interface.contents import Contents, Entry
from nd64.io._interface.sparse import Compressed, Diagonals, IndexLists, RowSparse, Sparse
from nd64.io._interface.stored import Stored, Unsupported, check_rank
from nd64.io._tensors.elements import ByteOrder
from nd64.io._tensors.errors import quote
from nd64.io._tensors.tensor import Bundle, tensor_label
from nd64.io._zip.reader import Archive, Member, MemberStream
from nd64.io._zip.tensors import tensor_in
from nd64.io._zip.writer import MAX_NAME_BYTES, ZipWriter
from nd64.io.formats import _npy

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


def read_zip(archive: Archive) -> Contents | None:
    members = [member for member in archive.members if not _is_finder_litter(member)]
    if members and not any(map(_is_array, members)):
        return None
    folders: dict[str, list[Member]] = defaultdict(list)
    for member in members:
        folders[member.folder].append(member)
    sparse = {folder: tensor for folder, parts in folders.items() if (tensor := _read_sparse(folder, parts))}

    names: list[str] = []
    entries: list[Entry] = []
    for member in members:
        folder = member.folder
        if folder not in sparse:
            names.append(member.name.removesuffix(_SUFFIX))
            entries.append(_read_member(member, tensor_label(names[-1])))
        elif member is folders[folder][0]:
            names.append(folder)
            entries.append(sparse[folder])
    contents = Contents(archive.source, "npz", "dict", entries, names, checksum="the zip's checksum", separable=True)
    mark = archive.comment.decode("latin-1")
    return contents.unnamed_as(mark.removeprefix(_MARK)) if mark.startswith(_MARK) else contents


def _has_magic(member: Member) -> bool:
    return MemberStream(member).take(min(len(_npy.MAGIC), member.size), "the npy magic") == _npy.MAGIC


def _is_array(member: Member) -> bool:
    return member.name.endswith(_SUFFIX) or _has_magic(member)


def _is_finder_litter(member: Member) -> bool:
    """Whether this is what macOS adds on zipping: a file's attributes, named after it, or a folder's looks."""
    named_so = member.name.startswith("__MACOSX/") or member.base_name.startswith(("._", ".DS_Store"))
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
    return tensor_in(member, label, header, preamble.byteorder)


def _read_sparse(folder: str, members: list[Member]) -> Stored | None:
    """The sparse array that a folder's members make up, if they do."""
    parts = {member.base_name.removesuffix(_SUFFIX): member for member in members}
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
