"""The members of a zip: where their bytes are, and their content as a checked stream."""

import copy
import itertools
import struct
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

from nd64._runtime.settings import format_size
from nd64.io._files.source import Source
from nd64.io._files.unpacking import zlib
from nd64.io._interface.contents import check_count
from nd64.io._tensors.errors import FormatError, quote
from nd64.io._tensors.limits import MAX_EXPANDED_BYTES, MAX_TENSORS

from .writer import (
    DIRECTORY_ENTRY,
    DIRECTORY_SIGNATURE,
    END,
    END_64,
    END_64_SIGNATURE,
    END_SIGNATURE,
    LOCAL_HEADER,
    LOCAL_SIGNATURE,
    LOCATOR_64,
)

_MAX_DEFLATE_RATIO = 1032  # a property of the method, so a larger claim is false
_ENCRYPTED = 1
_INPUT_BYTES = 1 << 16
_LONGEST_COMMENT = 0xFFFF


@dataclass(frozen=True)
class Member:
    """One file in a zip. Its possibly deflated bytes start at `offset`."""

    source: Source
    name: str
    offset: int
    stored_size: int
    size: int
    crc: int | None  # None if the writer computed none
    deflated: bool

    @property
    def folder(self) -> str:
        return self.name.rpartition("/")[0]

    @property
    def base_name(self) -> str:
        return self.name.rpartition("/")[2]

    def damaged(self, cause: str) -> FormatError:
        return self.source.error(f"member {quote(self.name)} is damaged: {cause}")

    def check_crc(self, crc: int) -> None:
        if self.crc is not None and crc != self.crc:
            raise self.damaged(f"its checksum is {crc:08x}, but {self.crc:08x} was recorded")


class Archive(NamedTuple):
    source: Source
    members: list[Member]  # those that are files, in order
    comment: bytes


class MemberStream:
    """Reads a member from its start, and checks its checksum on reaching its end."""

    def __init__(self, member: Member) -> None:
        self._member = member
        self._inflater = zlib.decompressobj(-zlib.MAX_WBITS)
        self._consumed = 0
        self._crc = 0
        self.remaining = member.size

    def fork(self) -> Self:
        """A stream that goes on from the same place by itself."""
        twin = copy.copy(self)
        twin._inflater = self._inflater.copy()
        return twin

    def take(self, count: int, what: str) -> bytes:
        member = self._member
        if count > self.remaining:
            raise member.damaged(f"{count} bytes are needed for {what}, but {self.remaining} remain")
        data = b"".join(self._inflate(count)) if member.deflated else self._next_input(count)
        self.remaining -= count
        self._crc = zlib.crc32(data, self._crc)
        if self.remaining == 0:
            member.check_crc(self._crc)
        return data

    def _next_input(self, count: int) -> bytes:
        member = self._member
        count = min(count, member.stored_size - self._consumed)
        self._consumed += count
        return member.source.read(member.offset + self._consumed - count, count, "a member")

    def _inflate(self, count: int) -> Iterator[bytes]:
        while count:
            compressed = self._inflater.unconsumed_tail or self._next_input(min(count + 64, _INPUT_BYTES))
            try:
                data = self._inflater.decompress(compressed, count)
            except zlib.error as error:
                raise self._member.damaged(str(error)) from None
            if not data and (self._inflater.eof or not compressed):
                raise self._member.damaged("its compressed data ends early")
            count -= len(data)
            yield data


def read_directory(source: Source) -> Archive:
    check_count(source, _count_entries(source))
    with source.as_file() as file:
        try:
            archive = zipfile.ZipFile(file)
        except (zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError, struct.error) as error:
            raise source.error(f"cut off or damaged: the zip directory is unreadable ({error})") from None
    check_count(source, len(archive.infolist()))
    members = [_locate(source, entry) for entry in archive.infolist()]

    # Members that share their bytes are how a small zip claims to hold terabytes.
    for first, second in itertools.pairwise(sorted(members, key=lambda member: member.offset)):
        if first.offset + first.stored_size > second.offset:
            raise source.error(f"members {quote(first.name)} and {quote(second.name)} overlap")
    return Archive(source, [member for member in members if not member.name.endswith("/")], archive.comment)


def _count_entries(source: Source) -> int:
    """Count a directory that may pass the limit, of which `zipfile` would first make an object for each entry.

    The count that a zip records is not used, since `zipfile` does not heed it.
    """
    if source.size <= MAX_TENSORS * DIRECTORY_ENTRY.size:
        return 0
    tail_start = max(source.size - END.size - _LONGEST_COMMENT, 0)
    tail = source.read(tail_start, source.size - tail_start, "the directory")
    found = tail.rfind(END_SIGNATURE, 0, len(tail) - END.size + len(END_SIGNATURE))
    if found < 0:
        return 0
    end, length = tail_start + found, END.unpack_from(tail, found)[5]
    if (wide_end := end - LOCATOR_64.size - END_64.size) >= 0:
        signature, *_, wide_length, _ = END_64.unpack(source.read(wide_end, END_64.size, "the directory"))
        if signature == END_64_SIGNATURE:
            end, length = wide_end, wide_length
    count, offset = 0, end - length
    while 0 <= offset <= end - DIRECTORY_ENTRY.size and count <= MAX_TENSORS:
        entry = DIRECTORY_ENTRY.unpack(source.read(offset, DIRECTORY_ENTRY.size, "the directory"))
        if entry[0] != DIRECTORY_SIGNATURE:
            break
        count, offset = count + 1, offset + DIRECTORY_ENTRY.size + sum(entry[10:13])  # the name, extra and comment
    return count


def _locate(source: Source, entry: zipfile.ZipInfo) -> Member:
    label = f"member {quote(entry.orig_filename)}"
    if entry.flag_bits & _ENCRYPTED:
        raise source.error(f"{label} is encrypted")
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise source.error(f"{label} has compression method {entry.compress_type}; only deflate is read")
    if DIRECTORY_SIGNATURE in entry.comment:
        raise source.error(f"the directory entry of {label} is damaged: it hides the entries after it")
    header = source.read(entry.header_offset, LOCAL_HEADER.size, f"the header of {label}")
    signature, *_, name_length, extra_length = LOCAL_HEADER.unpack(header)
    name_offset = entry.header_offset + LOCAL_HEADER.size
    name = source.read(name_offset, name_length, f"the header of {label}")
    spellings = name.decode("utf-8", "replace"), name.decode("cp437")
    if signature != LOCAL_SIGNATURE or entry.orig_filename not in spellings:
        raise source.error(f"damaged: the header of {label} is not at offset {entry.header_offset}")

    # The local extra field need not be as long as the directory's, and the local sizes may be absent.
    offset = name_offset + name_length + extra_length
    source.require(offset, entry.compress_size, label)
    deflated = entry.compress_type == zipfile.ZIP_DEFLATED
    member = Member(source, entry.orig_filename, offset, entry.compress_size, entry.file_size, entry.CRC, deflated)
    if member.size > member.stored_size * (_MAX_DEFLATE_RATIO if deflated else 1):
        raise member.damaged(f"{member.stored_size} bytes cannot hold the {member.size} that it claims")
    if deflated and member.size > MAX_EXPANDED_BYTES:
        limit = format_size(MAX_EXPANDED_BYTES)
        raise source.error(f"{label} would expand to {format_size(member.size)}; the limit is {limit}")
    return member
