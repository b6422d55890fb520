"""Random access to the bytes of a file, with every read checked against its length."""

import hashlib
import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import PurePosixPath
from typing import Literal, TypeAlias

from nd64._array import NDArray
from nd64._core import map_file

from ._elements import ByteOrder
from ._errors import FormatError, quote

MapMode: TypeAlias = Literal["r", "r+", "c"]

_WINDOW_BYTES = 1 << 14


class Source:
    """A regular file being read. The caller owns the descriptor.

    `path` is None for a file object, and for the scratch copy of a pipe or a gzip file.
    """

    def __init__(self, name: str, fd: int, path: str | None = None) -> None:
        self.name = name
        self.path = path
        self._fd = fd
        self._status = os.fstat(fd)
        self.size = self._status.st_size
        self._mapping: NDArray | None = None
        self._neighbours: dict[str, Source] = {}
        self._window_start = 0
        self._window = b""

    def error(self, cause: str) -> FormatError:
        return FormatError(f"{self.name}: {cause}")

    def shrunk(self) -> FormatError:
        return self.error("the file was cut off while it was being read")

    @contextmanager
    def descriptor(self, *, writable: bool = False) -> Iterator[int]:
        yield self._fd

    @contextmanager
    def as_file(self) -> Iterator[io.BufferedReader]:
        """The content as a file object, for the standard library's readers."""
        with self.descriptor() as fd, open(fd, "rb", closefd=False) as file:
            file.seek(0)
            yield file

    @cached_property
    def sha1(self) -> str:
        with self.as_file() as file:
            return hashlib.file_digest(file, lambda: hashlib.sha1(usedforsecurity=False)).hexdigest()

    def require(self, offset: int, count: int, what: str) -> None:
        if offset < 0 or count < 0 or offset + count > self.size:
            raise self.error(
                f"cut off or damaged: {count} bytes are needed for {what} at offset {offset}, "
                f"but the file has {self.size}"
            )

    def read(self, offset: int, count: int, what: str) -> bytes:
        """Read a header's bytes, through a window since fields are small and close together."""
        start = offset - self._window_start
        if start < 0 or not 0 <= count <= len(self._window) - start:
            self.require(offset, count, what)
            window = bytearray(min(max(count, _WINDOW_BYTES), self.size - offset))
            self.read_into(memoryview(window), offset)
            self._window, self._window_start, start = bytes(window), offset, 0
        return self._window[start : start + count]

    def read_into(self, buffer: memoryview, offset: int) -> None:
        with self.descriptor() as fd:
            while buffer:
                count = os.preadv(fd, [buffer], offset)
                if count == 0:
                    raise self.shrunk()
                buffer, offset = buffer[count:], offset + count

    def mapping(self, mode: MapMode) -> NDArray:
        """The whole file as bytes. All its tensors share the one mapping."""
        if self._mapping is None:
            with self.descriptor(writable=mode == "r+") as fd:
                self._mapping = map_file(fd, mode, self.name)
        if self._mapping.size < self.size:
            raise self.shrunk()
        return self._mapping

    def neighbour(self, location: str, *, links_may_leave: bool) -> "Source":
        """A file that this one refers to by a path, which must stay inside this one's folder."""
        if location not in self._neighbours:
            self._neighbours[location] = self._find_neighbour(location, links_may_leave)
        return self._neighbours[location]

    def _find_neighbour(self, location: str, links_may_leave: bool) -> "Source":
        if self.path is None:
            raise self.error(f"it refers to {quote(location)}, so it must be an uncompressed file given by path")
        relative = PurePosixPath(location)
        if not location.isprintable():
            raise self.error(f"it refers to {quote(location)}, which is not a file name")
        if relative.is_absolute() or ".." in relative.parts:
            raise self.error(f"it refers to {quote(location)}, which is outside its folder")
        folder = os.path.dirname(self.path)
        path = os.path.join(folder, location)
        # Download caches make a model and its data links into one shared folder.
        homes = os.path.realpath(folder), os.path.dirname(os.path.realpath(self.path))
        target = PurePosixPath(os.path.realpath(path))
        if not links_may_leave and not any(target.is_relative_to(home) for home in homes):
            raise self.error(f"it refers to {quote(location)}, a link that leads outside its folder")
        try:
            if not stat.S_ISREG(os.stat(path).st_mode):
                raise self.error(f"it refers to {quote(location)}, which is not a regular file")
            with open(path, "rb", buffering=0) as file:
                return _Neighbour(path, file.fileno(), path)
        except OSError as error:
            raise self.error(f"it needs the file {quote(location)}: {error.strerror}") from None


class _Neighbour(Source):
    """Opened for each use, since a model can have more data files than a process has descriptors."""

    @contextmanager
    def descriptor(self, *, writable: bool = False) -> Iterator[int]:
        with open(self.name, "r+b" if writable else "rb", buffering=0) as file:
            if not os.path.samestat(os.fstat(file.fileno()), self._status):
                raise self.error("the file was replaced while it was being read")
            yield file.fileno()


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
