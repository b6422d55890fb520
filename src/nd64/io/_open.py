"""Opening a path or a file object, and telling its format from its content."""

import gzip
import io
import os
import stat
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, TypeAlias

from nd64._runtime.settings import format_size

from ._files.disk import scratch_file, spool
from ._files.foreign import describe_foreign
from ._files.source import Source, Spooled
from ._interface.contents import Contents
from ._interface.format import HEAD_BYTES, MAGIC_BYTES, Format, Sign
from ._tensors.errors import FormatError
from ._tensors.limits import MAX_EXPANDED_BYTES
from ._tensors.tensor import BLOCK_BYTES
from .formats._table import READABLE, TABLE, WRITABLE

PathLike: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
File: TypeAlias = PathLike | IO[bytes]

_GZIP_MAGIC = b"\x1f\x8b\x08"
_STRONGEST_FIRST = sorted(TABLE, key=lambda row: -row.sign)


def path_or_stream(operation: str, file: File, method: str) -> str | IO[bytes]:
    """Normalise a file argument, which as a file object must have `method`."""
    if isinstance(file, str | bytes | os.PathLike):
        return os.fsdecode(file)
    if isinstance(file, io.TextIOBase) or not hasattr(file, method):
        raise TypeError(f"{operation}: expected a path or a binary file object, not {type(file).__name__}")
    return file


def name_of(file: str | IO[bytes]) -> str:
    name = file if isinstance(file, str) else getattr(file, "name", None)
    return name if isinstance(name, str) and name else f"<{type(file).__name__}>"


@contextmanager
def open_contents(operation: str, file: File, *, writable: bool = False, consume: bool = False) -> Iterator[Contents]:
    """Parse a file's headers. Its tensors can be read until the block ends.

    A seekable file object is put back where it was. With `consume` any file object is left just past what was
    parsed, so that arrays saved one after another can be loaded one after another.
    """
    target = path_or_stream(operation, file, "read")
    stream = target if not isinstance(target, str) and getattr(target, "seekable", bool)() else None
    start = stream.tell() if stream else 0
    with ExitStack() as stack:
        if isinstance(target, str) and (found := _recognise_folder(target)):
            fd = os.open(target, os.O_PATH)
            stack.callback(os.close, fd)
            mark = next((mark for mark in found.folder_marks if _holds(target, mark)), found.folder_marks[0])
            yield found.open(Source(target, fd, os.path.join(target, mark)))
            return
        source = packed = _open_source(stack, target, writable)
        head = _head(source)
        if start and not head:
            raise source.error("the file object is at its end; seek to where the data starts")
        gzipped = head.startswith(_GZIP_MAGIC) and not _recognise(head)
        if gzipped:
            # Judged by its start first, so that a large archive of something else is not unpacked in vain.
            found = _identify(source, next(_gunzip(source, HEAD_BYTES), b""), look_further=False)
            source = _scratch_copy(stack, source.name, _gunzip(source, BLOCK_BYTES))
        else:
            found = _identify(source, head)
        contents = found.open(source)
        contents.gzipped = gzipped
        yield contents
        if stream:
            parsed = packed.size if gzipped or contents.end is None else contents.end
            stream.seek(start + parsed if consume else start)


def _open_source(stack: ExitStack, target: str | IO[bytes], writable: bool) -> Source:
    name = name_of(target)
    file = target
    if isinstance(file, str):
        file = stack.enter_context(open(file, "r+b" if writable else "rb"))  # noqa: SIM115
    # Wrappers such as gzip's also have a descriptor, but theirs does not hold the bytes they return.
    if isinstance(getattr(file, "raw", file), io.FileIO):
        mode = os.fstat(file.fileno()).st_mode
        if stat.S_ISREG(mode) and file.readable():
            file.flush()
            return Source(name, file.fileno(), target if isinstance(target, str) else None, file.tell())
        if stat.S_ISCHR(mode) or stat.S_ISBLK(mode):
            raise FormatError(f"{name}: this is a device, not a tensor file")
    if isinstance(target, str):  # a pipe, whose writer would fail if we closed it early
        return _scratch_copy(stack, name, iter(lambda: file.read(BLOCK_BYTES), b""))
    return Spooled(name, file.read, stack.enter_context(scratch_file()))


def _head(source: Source) -> bytes:
    """Enough to tell the format, and no more of a stream in which another array may follow."""
    magic = source.head(MAGIC_BYTES)
    found = _recognise(magic)
    return magic if found and found.delimited else source.head(HEAD_BYTES)


def _scratch_copy(stack: ExitStack, name: str, blocks: Iterator[bytes]) -> Source:
    scratch = stack.enter_context(scratch_file())
    for block in blocks:
        spool(block, scratch, name)
    return Source(name, scratch.fileno())


def _gunzip(source: Source, block_size: int) -> Iterator[bytes]:
    with source.as_file() as file:
        try:
            with gzip.GzipFile(fileobj=file) as unpacked:
                while block := unpacked.read(block_size):
                    if unpacked.tell() > MAX_EXPANDED_BYTES:
                        raise source.error(f"it expands past the limit of {format_size(MAX_EXPANDED_BYTES)}")
                    yield block
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise source.error(f"cut off or damaged gzip file: {error}") from None


def _recognise(head: bytes) -> Format | None:
    for row in _STRONGEST_FIRST:
        if row.recognises(head):
            return row
    return None


def _recognise_folder(path: str) -> Format | None:
    if not os.path.isdir(path):
        return None
    marked = next((row for row in TABLE for mark in row.folder_marks if _holds(path, mark)), None)
    # Some writers leave a store's root without a mark.
    return marked or next(
        (row for row in WRITABLE if row.folder_marks and path.rstrip("/").endswith(row.extensions)), None
    )


def _holds(folder: str, name: str) -> bool:
    return os.path.exists(os.path.join(folder, name))


def _identify(source: Source, head: bytes, *, look_further: bool = True) -> Format:
    """The file's format, or a FormatError that says what it is instead."""
    found = _recognise(head)
    if found and found.sign > Sign.HINT:
        return found
    if further := next((row for row in TABLE if look_further and row.found_further(source)), None):
        return further
    if description := describe_foreign(head):
        raise source.error(description)
    if not found:
        raise source.error(f"cut off, or not {READABLE}: it starts with {head[:8].hex(' ')}")
    return found
