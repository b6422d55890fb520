"""Opening a path or a file object, and telling its format from its content."""

import gzip
import io
import os
import stat
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, TypeAlias

from nd64._config import format_size

from ._files.disk import scratch_file, spool
from ._files.foreign import HEAD_BYTES, describe_folder, describe_foreign, is_json_object
from ._files.source import Source, Spooled
from ._interface.contents import Contents
from ._tensors.errors import FormatError
from ._tensors.limits import MAX_EXPANDED_BYTES
from ._tensors.tensor import BLOCK_BYTES
from .formats import _mxnet, _npy
from .formats._npz import members as _npz
from .formats._npz.zip_writer import END_SIGNATURE, LOCAL_SIGNATURE
from .formats._onnx import reader as _onnx_reader
from .formats._safetensors import shards as _shards
from .formats._safetensors import single as _safetensors

PathLike: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
File: TypeAlias = PathLike | IO[bytes]

_GZIP_MAGIC = b"\x1f\x8b\x08"
_MAGIC_BYTES = 9  # enough to know npy and MXNet files, even from safetensors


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
        source = packed = _open_source(stack, target, writable)
        head = _head(source)
        if start and not head:
            raise source.error("the file object is at its end; seek to where the data starts")
        gzipped = head.startswith(_GZIP_MAGIC) and not _safetensors.recognises(head)
        if gzipped:
            # Judged by its start first, so that a large archive of something else is not unpacked in vain.
            read = _choose_reader(source, next(_gunzip(source, HEAD_BYTES), b""))
            source = _scratch_copy(stack, source.name, _gunzip(source, BLOCK_BYTES))
        else:
            read = _choose_reader(source, head)
        contents = read(source)
        contents.gzipped = gzipped
        yield contents
        if stream:
            parsed = packed.size if gzipped or contents.end is None else contents.end
            stream.seek(start + parsed if consume else start)


def _open_source(stack: ExitStack, target: str | IO[bytes], writable: bool) -> Source:
    name = name_of(target)
    file = target
    if isinstance(file, str):
        if description := describe_folder(file):
            raise FormatError(f"{name}: {description}")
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
    magic = source.head(_MAGIC_BYTES)
    has_own_end = magic.startswith((_npy.MAGIC, *_mxnet.HOST_ORDERS)) and not _safetensors.recognises(magic)
    return magic if has_own_end else source.head(HEAD_BYTES)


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


def _choose_reader(source: Source, head: bytes) -> Callable[[Source], Contents]:
    # A safetensors file starts with a length, which can look like any short magic, so it goes first.
    if _safetensors.recognises(head):
        return _safetensors.read
    if head.startswith(_npy.MAGIC):
        return _npy.read
    if head.startswith((LOCAL_SIGNATURE, END_SIGNATURE)):
        return _npz.read
    if head[:8] in _mxnet.HOST_ORDERS:
        return _mxnet.read
    if is_json_object(head):
        return _shards.read
    if description := describe_foreign(head):
        raise source.error(description)
    if _onnx_reader.recognises(head):
        return _onnx_reader.read
    raise source.error(
        f"cut off, or not an npy, npz, MXNet, safetensors or ONNX file: it starts with {head[:8].hex(' ')}"
    )
