"""Where writers put their bytes: a file replaced atomically, or a stream, gzipped or not."""

import errno
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import IO

from nd64.io._tensors.elements import ByteOrder
from nd64.io._tensors.tensor import BLOCK_BYTES, Advance, Tensor, Zeros

from .atomic import replacing
from .disk import guarantee, reserve, scratch_file
from .permissions import Permissions
from .special import is_special, open_special

GZIP_SUFFIX = ".gz"


def is_gzip_name(path: str) -> bool:
    return path.lower().endswith(GZIP_SUFFIX)


class Output:
    """One file being written."""

    def __init__(self, file: IO[bytes], advance: Advance) -> None:
        self._file = file
        self.advance = advance
        self.offset = 0

    @property
    def file(self) -> IO[bytes]:
        """For a library that does the writing. It can be read too, if it was opened as seekable."""
        return self._file

    def write(self, data: bytes | memoryview) -> None:
        self.offset += len(data)
        self._send(data)

    def _send(self, data: bytes | memoryview) -> None:
        if not isinstance(self._file, io.RawIOBase):
            self._file.write(data)
            return
        # An unbuffered file may take only a part.
        rest = memoryview(data)
        while rest:
            taken: int | None = self._file.write(rest)
            if taken is None:
                raise BlockingIOError(errno.EAGAIN, "save: the file object is non-blocking")
            rest = rest[taken:]

    def encode(self, tensor: Tensor, byteorder: ByteOrder = "little") -> Iterator[memoryview]:
        """Yield a tensor's bytes, counting them as progress."""
        for data in tensor.encoded(byteorder):
            yield data
            self.advance(len(data))

    def write_values(self, tensor: Tensor, byteorder: ByteOrder = "little") -> None:
        if isinstance(tensor, Zeros):
            self._file.flush()
            guarantee(self._file.fileno(), self.offset, tensor.header.nbytes, tensor.file_name)
            self.offset = self._file.seek(0, os.SEEK_END)
            return
        for data in self.encode(tensor, byteorder):
            self.write(data)

    def patch(self, offset: int, data: bytes) -> None:
        """Overwrite earlier bytes of an output that was opened as seekable."""
        self._file.seek(offset)
        self._file.write(data)
        self._file.seek(self.offset)


class _GzipOutput(Output):
    """zlib's own gzip header holds no name and no time, so the bytes are always the same."""

    def __init__(self, file: IO[bytes], advance: Advance) -> None:
        super().__init__(file, advance)
        self._deflater = zlib.compressobj(wbits=16 + zlib.MAX_WBITS)

    def _send(self, data: bytes | memoryview) -> None:
        super()._send(self._deflater.compress(data))

    def finish(self) -> None:
        super()._send(self._deflater.flush())


@dataclass(frozen=True)
class Destination:
    """A path or a binary file object, not yet opened, so that writers can validate first."""

    target: str | IO[bytes]
    advance: Advance
    sync: bool = True
    gzipped: bool = False
    permissions: Permissions | None = None  # by default, those of the file that is replaced

    @property
    def path(self) -> str:
        """Empty for a file object."""
        return self.target if isinstance(self.target, str) else ""

    @property
    def is_plain_file(self) -> bool:
        return isinstance(self.target, str) and not self.gzipped and not is_special(self.target)

    def file_name(self, purpose: str) -> str:
        """The name that companions are named after."""
        if not self.is_plain_file:
            raise ValueError(f"save: {purpose} must be written to a path, not to a stream or a gzip file")
        return os.path.basename(self.path)

    @contextmanager
    def open(self, nbytes: int = 0, *, seekable: bool = False) -> Iterator[Output]:
        """Start a file that will hold at least `nbytes`, which are reserved on its disk at once."""
        if self.is_plain_file:
            with replacing(self.path, sync=self.sync, permissions=self.permissions) as file:
                reserve(file.fileno(), nbytes, self.path)
                yield Output(file, self.advance)
        # Even streams that call themselves seekable may only append, as gzip's do.
        elif seekable or self._overwrites():
            with scratch_file() as scratch:
                yield Output(scratch, self.advance)
                scratch.seek(0)
                with self._open_stream() as stream:
                    while block := scratch.read(BLOCK_BYTES):
                        stream.write(block)
        else:
            with self._open_stream() as stream:
                yield stream

    def _overwrites(self) -> bool:
        """Whether this is an open file with content, which may be what is being saved."""
        return is_special(self.path) and os.path.getsize(self.path) > 0

    @contextmanager
    def _open_stream(self) -> Iterator[Output]:
        with self._open_file() as file:
            if self.gzipped:
                yield (output := _GzipOutput(file, self.advance))
                output.finish()
            else:
                yield Output(file, self.advance)

    def _open_file(self) -> AbstractContextManager[IO[bytes]]:
        if not isinstance(self.target, str):
            return nullcontext(self.target)
        return open_special(self.target) if is_special(self.target) else replacing(self.target, sync=self.sync)
