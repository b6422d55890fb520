"""Where the pickle and the storages are: in a zip, or since before PyTorch 1.6, one after another."""

import io
from dataclasses import replace

from nd64.io._files.source import Cursor, Source
from nd64.io._interface.contents import Contents
from nd64.io._interface.stored import Raw, Stored
from nd64.io._tensors.elements import ByteOrder
from nd64.io._tensors.errors import FormatError, quote
from nd64.io._tensors.limits import MAX_HEADER_BYTES
from nd64.io._tensors.tensor import Header
from nd64.io._zip.reader import Archive, Member, MemberStream
from nd64.io._zip.tensors import tensor_in

from .naming import contents_of
from .pickled import Record, read_pickle
from .storages import Storage
from .tensors import Rebuilder

_USUAL_PICKLE_BYTES = 4 << 20


def _whole(member: Member) -> bytes:
    if member.size > MAX_HEADER_BYTES:
        raise member.source.error(f"{quote(member.name)} has {member.size} bytes; the limit is {MAX_HEADER_BYTES}")
    return MemberStream(member).take(member.size, "its content")


def read_zipped(archive: Archive, pickle: Member) -> Contents:
    source, prefix = archive.source, pickle.name.removesuffix(pickle.base_name)
    # PyTorch can be told to compute no checksums, and then records zeros.
    members = {
        member.name.removeprefix(prefix): member if pickle.crc else replace(member, crc=None)
        for member in archive.members
        if member.name.startswith(prefix)
    }
    recorded = _whole(members["byteorder"]) if "byteorder" in members else b"little"
    if recorded not in (b"little", b"big"):
        raise source.error(f"it records the unknown byte order {quote(recorded)}")
    byteorder: ByteOrder = "big" if recorded == b"big" else "little"

    def open_storage(key: str, label: str, header: Header) -> Stored:
        if (member := members.get(f"data/{key}")) is None:
            raise source.error(f"the storage of {label}, {quote(key)}, is not in the zip")
        if member.size != header.nbytes:
            raise member.damaged(f"it has {member.size} bytes, but the storage of {label} needs {header.nbytes}")
        return tensor_in(member, label, header, byteorder)

    root, _ = read_pickle(source, io.BytesIO(_whole(members[pickle.base_name])))
    contents = contents_of(source, root, Rebuilder(source, open_storage))
    return replace(contents, version="zip", byteorder=byteorder, checksum="the zip's checksum")


def _read_pickles(source: Source, nbytes: int) -> tuple[object, list[Record], object, Cursor]:
    """Three of no interest, the checkpoint and its storages' keys. Nothing records their length."""
    file = io.BytesIO(source.head(nbytes))
    try:
        *_, (root, references), (keys, _) = [read_pickle(source, file) for _ in range(5)]
    except FormatError:
        if file.tell() < nbytes:
            raise
        if nbytes == MAX_HEADER_BYTES:
            raise source.error(f"its pickle is damaged, or longer than the limit of {nbytes} bytes") from None
        return _read_pickles(source, MAX_HEADER_BYTES)
    return root, references, keys, Cursor(source, file.tell())


def read_legacy(source: Source) -> Contents:
    """Hosts of either byte order write these storages little-endian."""
    root, references, keys, cursor = _read_pickles(source, _USUAL_PICKLE_BYTES)
    storages = {storage.key: storage for reference in references if (storage := Storage.of(source, reference))}
    places: dict[str, tuple[int, int]] = {}
    for key in keys.items if isinstance(keys, Record) else ():
        if not isinstance(key, str) or key not in storages:
            raise source.error("damaged: it holds a storage that its pickle does not describe")
        what, nbytes = f"the storage {quote(key)}", storages[key].nbytes
        if cursor.integer(8, "little", what) != storages[key].count:
            raise source.error(f"damaged: {what}, before offset {cursor.offset}, is not as long as its pickle says")
        source.require(cursor.offset, nbytes, what)
        places[key] = cursor.offset, nbytes
        cursor.offset += nbytes

    def open_storage(key: str, label: str, header: Header) -> Stored:
        if key not in places or places[key][1] != header.nbytes:
            raise source.error(f"damaged: the storage of {label} is missing, or has another length")
        return Raw(source, label, header, places[key][0])

    contents = contents_of(source, root, Rebuilder(source, open_storage))
    return replace(contents, version="legacy", byteorder="little", end=cursor.offset)
