"""Where writers put their bytes: a file replaced atomically, a stream, or a file with companions."""

import errno
import io
import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import IO, TypeAlias

from ._atomic import is_special, replacing, temporary_name
from ._disk import reserve, scratch_file
from ._elements import ByteOrder
from ._stored import Advance
from ._tensor import BLOCK_BYTES, Tensor


class Output:
    """One file being written."""

    def __init__(self, file: IO[bytes], advance: Advance) -> None:
        self._file = file
        self.advance = advance
        self.offset = 0

    def write(self, data: bytes | memoryview) -> None:
        self.offset += len(data)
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
        for data in self.encode(tensor, byteorder):
            self.write(data)

    def patch(self, offset: int, data: bytes) -> None:
        """Overwrite earlier bytes of an output that was opened as seekable."""
        self._file.seek(offset)
        self._file.write(data)
        self._file.seek(self.offset)


@dataclass(frozen=True)
class Companion:
    """A file that the main one refers to by name, holding at least `nbytes`."""

    nbytes: int
    write: Callable[[Output], None]


WriteMain: TypeAlias = Callable[[Output, Mapping[str, str]], None]


@dataclass(frozen=True)
class Destination:
    """A path or a binary file object, not yet opened, so that writers can validate first."""

    target: str | IO[bytes]
    advance: Advance
    sync: bool = True

    @contextmanager
    def open(self, nbytes: int = 0, *, seekable: bool = False) -> Iterator[Output]:
        """Start a file that will hold at least `nbytes`, which are reserved on its disk at once."""
        with ExitStack() as stack:
            if isinstance(self.target, str) and not is_special(self.target):
                file = stack.enter_context(replacing(self.target, sync=self.sync))
                reserve(file.fileno(), 0, nbytes, self.target)
                yield Output(file, self.advance)
                return
            file = stack.enter_context(open(self.target, "wb")) if isinstance(self.target, str) else self.target
            stream = Output(file, self.advance)
            if not seekable:
                yield stream
                return
            # Even streams that call themselves seekable may only append, as gzip's do.
            scratch = stack.enter_context(scratch_file())
            yield Output(scratch, self.advance)
            scratch.seek(0)
            while block := scratch.read(BLOCK_BYTES):
                stream.write(block)

    def file_name(self, purpose: str) -> str:
        """The name that companions are named after."""
        if not isinstance(self.target, str) or is_special(self.target):
            raise ValueError(f"save: {purpose} must be written to a path, not to a stream")
        return os.path.basename(self.target)

    def write_with_companions(self, companions: Mapping[str, Companion], write_main: WriteMain) -> None:
        """Write several files so that the main one, old or new, always has the companions it refers to.

        No rename covers two files. So the new companions get interim names, and the main file is switched
        to those. Only then are the old companions replaced, and the main file is switched once more.
        `write_main` is told the name under which each companion can be found.
        """
        assert isinstance(self.target, str)
        folder = os.path.dirname(self.target)
        places = {
            name: temporary_name() if os.path.lexists(os.path.join(folder, name)) else name for name in companions
        }
        with ExitStack() as undo:
            for name, companion in companions.items():
                path = os.path.join(folder, places[name])
                undo.callback(_discard, path)
                with Destination(path, self.advance, self.sync).open(companion.nbytes) as output:
                    companion.write(output)
            with self.open() as output:
                write_main(output, places)
            undo.pop_all()

        interim = {name: os.path.join(folder, place) for name, place in places.items() if place != name}
        if interim:
            for name, path in interim.items():
                self._duplicate(path, os.path.join(folder, name))
            with self.open() as output:
                write_main(output, {name: name for name in companions})
            for path in interim.values():
                os.unlink(path)

    def _duplicate(self, path: str, duplicate: str) -> None:
        """Put a file's content in the place of another's: by a hard link, or failing that by a copy."""
        target = os.path.realpath(duplicate)
        with suppress(OSError):
            shutil.copymode(target, path)
            os.unlink(target)
            os.link(path, target)
            return
        with open(path, "rb") as original, replacing(duplicate, sync=self.sync) as copy:
            shutil.copyfileobj(original, copy, BLOCK_BYTES)


def _discard(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)
