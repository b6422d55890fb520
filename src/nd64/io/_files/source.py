"""Random access to the bytes of a file, with every read checked against its length."""

import errno
import hashlib
import io
import os
import stat
import sys
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import PurePosixPath
from typing import IO, Any, Literal, TypeAlias

from nd64._base.array import NDArray
from nd64._core import map_file
from nd64.io._tensors.elements import ByteOrder
from nd64.io._tensors.errors import FormatError, quote
from nd64.io._tensors.tensor import BLOCK_BYTES

from .disk import spool

MapMode: TypeAlias = Literal["r", "r+", "c"]

_WINDOW_BYTES = 1 << 12


class Source:
    """A regular file being read, from `start` on, which is where offsets count from. The caller owns the descriptor.

    `path` is None for a file object, and for the scratch copy of a pipe or a gzip file.
    """

    def __init__(self, name: str, fd: int, path: str | None = None, start: int = 0) -> None:
        self.name = name
        self.path = path
        self.absolute_path = path and os.path.join(os.getcwd() if path[0] != "/" else "", path)
        self.start = start
        self._fd = fd
        self._status = os.fstat(fd)
        self._length = max(self._status.st_size - start, 0)
        self._mapping: NDArray | None = None
        self.neighbours: dict[str, Source] = {}
        self._window = b"", 0
        self._is_kept = False

    @property
    def size(self) -> int:
        return self._reach(sys.maxsize)

    def _reach(self, end: int) -> int:
        """How many bytes can be read, which is at least `end` if there are so many."""
        return self._length

    @property
    def identity(self) -> tuple[int, int]:
        return self._status.st_dev, self._status.st_ino

    def keep(self) -> None:
        """Stay readable after the caller has closed the descriptor."""
        if not self._is_kept:
            self._fd, self._is_kept = os.dup(self._fd), True
            weakref.finalize(self, os.close, self._fd).atexit = False

    def part(self, name: str, offset: int) -> "Source":
        """The file that starts `offset` bytes into this one."""
        return Source(name, self._fd, None, self.start + offset)

    def error(self, cause: str) -> FormatError:
        return FormatError(f"{self.name}: {cause}")

    def shrunk(self) -> FormatError:
        return self.error("the file was cut off while it was being read")

    @contextmanager
    def descriptor(self, *, writable: bool = False) -> Iterator[int]:
        yield self._fd

    def as_file(self) -> io.BufferedReader:
        """The content as a file object, for the standard library's readers."""
        return io.BufferedReader(_Reader(self))

    @cached_property
    def sha1(self) -> str:
        with self.as_file() as file:
            return hashlib.file_digest(file, lambda: hashlib.sha1(usedforsecurity=False)).hexdigest()

    def require(self, offset: int, count: int, what: str) -> None:
        if offset < 0 or count < 0 or offset + count > self._reach(offset + count):
            raise self.error(
                f"cut off or damaged: {count} bytes are needed for {what} at offset {offset}, "
                f"but the file has {self.size}"
            )

    def head(self, count: int) -> bytes:
        """The first bytes, or all if there are fewer."""
        return self.read(0, min(count, self._reach(count)), "the header")

    def read(self, offset: int, count: int, what: str) -> bytes:
        """Read a header's bytes, through a window since fields are small and close together."""
        window, start = self.window(offset, count, what)
        return window[offset - start : offset - start + count]

    def window(self, offset: int, count: int, what: str) -> tuple[bytes, int]:
        """Bytes that include the `count` at `offset`, and the offset of their first."""
        window, start = self._window
        if offset < start or not 0 <= count <= start + len(window) - offset:
            self.require(offset, count, what)
            buffer = bytearray(min(max(count, _WINDOW_BYTES), self._length - offset))
            self.read_into(memoryview(buffer), offset)
            window, start = self._window = bytes(buffer), offset
        return window, start

    def read_into(self, buffer: memoryview, offset: int) -> None:
        with self.descriptor() as fd:
            while buffer:
                count = os.preadv(fd, [buffer], self.start + offset)
                if count == 0:
                    raise self.shrunk()
                buffer, offset = buffer[count:], offset + count

    def mapping(self, mode: MapMode) -> NDArray:
        """The whole file as bytes, even those before `start`. All its tensors share the one mapping."""
        if self._mapping is None:
            with self.descriptor(writable=mode == "r+") as fd:
                self._mapping = map_file(fd, mode, self.name)
        if self._mapping.size < self.start + self._length:
            raise self.shrunk()
        return self._mapping

    def neighbour(self, location: str, *, links_may_leave: bool) -> "Source":
        """A file that this one refers to by a path, which must stay inside this one's folder."""
        if location not in self.neighbours:
            self.neighbours[location] = self._find_neighbour(location, links_may_leave)
        return self.neighbours[location]

    def locate(self, location: str, *, links_may_leave: bool = False) -> str:
        """The absolute path of something in this file's folder, which need not exist."""
        if self.absolute_path is None:
            raise self.error(f"it refers to {quote(location)}, so it must be an uncompressed file given by path")
        relative = PurePosixPath(location)
        if not location.isprintable():
            raise self.error(f"it refers to {quote(location)}, which is not a file name")
        if relative.is_absolute() or ".." in relative.parts:
            raise self.error(f"it refers to {quote(location)}, which is outside its folder")
        path = os.path.join(os.path.dirname(self.absolute_path), location)
        if not links_may_leave and not (os.path.realpath(path) + "/").startswith(self._homes):
            raise self.error(f"it refers to {quote(location)}, a link that leads outside its folder")
        return path

    @cached_property
    def _homes(self) -> tuple[str, ...]:
        """There are two, since download caches make a model and its data links into one shared folder."""
        path = self.absolute_path or ""
        folders = os.path.realpath(os.path.dirname(path)), os.path.dirname(os.path.realpath(path))
        return tuple(os.path.join(folder, "") for folder in folders)

    def _find_neighbour(self, location: str, links_may_leave: bool) -> "Source":
        absolute = self.locate(location, links_may_leave=links_may_leave)
        path = os.path.join(os.path.dirname(self.path or ""), location)
        try:
            if not stat.S_ISREG(os.stat(absolute).st_mode):
                raise self.error(f"it refers to {quote(location)}, which is not a regular file")
            with open(absolute, "rb", buffering=0) as file:
                return _Neighbour(path, file.fileno(), path)
        except OSError as error:
            raise self.error(f"it needs the file {quote(location)}: {error.strerror}") from None


class _Neighbour(Source):
    """Opened for each use, since a model can have more data files than a process has descriptors."""

    def keep(self) -> None:
        pass

    @contextmanager
    def descriptor(self, *, writable: bool = False) -> Iterator[int]:
        with open(self.absolute_path or "", "r+b" if writable else "rb", buffering=0) as file:
            if not os.path.samestat(os.fstat(file.fileno()), self._status):
                raise self.error("the file was replaced while it was being read")
            yield file.fileno()


class Spooled(Source):
    """A stream, copied to a scratch file only as far as it is needed, so that what follows is left in it."""

    def __init__(self, name: str, read: Callable[[int], bytes], scratch: IO[bytes]) -> None:
        super().__init__(name, scratch.fileno())
        self._read = read
        self._scratch = scratch
        self._ended = False

    def _reach(self, end: int) -> int:
        while self._length < end and not self._ended:
            block = self._read(min(end - self._length, BLOCK_BYTES))
            spool(block, self._scratch, self.name)
            self._length += len(block)
            self._ended = not block
        return self._length


class _Reader(io.RawIOBase):
    """It has its own position, since the descriptor's may belong to the user's file object."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + (0, self._position, self._source.size)[whence]
        if position < 0:
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        part = memoryview(buffer)[: max(self._source.size - self._position, 0)]
        self._source.read_into(part, self._position)
        self._position += len(part)
        return len(part)


class Cursor:
    """Reads consecutive fields of a header."""

    def __init__(self, source: Source, offset: int = 0) -> None:
        self.source = source
        self.offset = offset

    def take(self, count: int, what: str) -> bytes:
        field = self.source.read(self.offset, count, what)
        self.offset += count
        return field

    def integer(self, width: int, byteorder: ByteOrder, what: str, *, signed: bool = False) -> int:
        return int.from_bytes(self.take(width, what), byteorder, signed=signed)
