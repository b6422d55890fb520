"""npy files that are filled in place or grown: `create` and `append`."""

import fcntl
import operator
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO

import numpy as np
from numpy.typing import DTypeLike

from nd64._array import NDArray
from nd64._progress import track

from . import _npy
from ._atomic import replacing
from ._cast import Cast
from ._disk import require_room, reserve
from ._elements import ELEMENTS, NATIVE
from ._limits import MAX_ARRAY_BYTES, MAX_RANK
from ._open import PathLike
from ._output import Destination, Output
from ._source import Source
from ._stored import Advance, Raw
from ._tensor import ArrayTensor, Header, Tensor


def create(path: PathLike, shape: int | Iterable[int], dtype: DTypeLike = np.float64) -> NDArray:
    """Create an npy file of zeros, replacing any old one, and return it as a writable mapped array.

    The disk space is reserved at once, so filling the array cannot run out of it; if there is too little,
    OSError gives the sizes. The file is in this host's byte order. `flush()` waits for changes to be on disk.
    """
    with creating(os.fsdecode(path), shape, dtype) as array:
        return array


@contextmanager
def creating(path: str, shape: int | Iterable[int], dtype: DTypeLike) -> Iterator[NDArray]:
    """Like `create`, but the file takes its name only if the block that fills it succeeds."""
    header = _new_header(shape, dtype)
    preamble = _npy.encode_preamble(header, NATIVE)
    with replacing(path) as file:
        reserve(file.fileno(), 0, len(preamble) + header.nbytes, path)
        file.write(preamble)
        file.truncate(len(preamble) + header.nbytes)
        yield Raw(Source(path, file.fileno(), path), "the array", header, len(preamble), NATIVE).view("r+")


def _new_header(shape: int | Iterable[int], dtype: DTypeLike) -> Header:
    extents = tuple(map(operator.index, shape if isinstance(shape, Iterable) else [shape]))
    name = np.dtype(dtype).name
    if name not in _npy.DTYPES:
        raise TypeError(f"create: an npy file cannot hold {name}")
    header = Header(ELEMENTS[name], extents)
    if len(extents) > MAX_RANK or min(extents, default=0) < 0 or header.span > MAX_ARRAY_BYTES:
        raise ValueError(f"create: no {name} array can have the shape {extents}")
    return header


def append(path: PathLike, rows: object) -> None:
    """Grow an npy file along its first axis, or start it if there is none.

    `rows` must match the file in every other axis, and its dtype must cast safely to the file's. The new
    values reach the disk before the header admits them, so an interrupted append leaves the file as it was.
    Appends from several processes take turns. Arrays that already map the file keep their old length.
    """
    name = os.fsdecode(path)
    added = ArrayTensor.of(rows).in_c_order()
    if not added.header.shape:
        raise ValueError("append: rows must have at least one axis")
    with _locked(name) as file, track(f"append {name}", added.header.nbytes) as advance:
        source = Source(name, file.fileno(), name)
        if source.size == 0:
            _start(name, added, advance)
            return
        old = _read_growable(source)
        added = _fit(name, old.header, added, is_literal=isinstance(rows, list | tuple))
        shape = (old.header.shape[0] + added.header.shape[0], *old.header.shape[1:])
        preamble = _npy.encode_preamble(_new_header(shape, old.header.element.name), old.byteorder, length=old.offset)
        if len(preamble) == old.offset:
            _extend(file, old, added, preamble, advance)
        else:
            _rewrite(name, Header(old.header.element, shape), old, added, advance)


@contextmanager
def _locked(name: str) -> Iterator[IO[bytes]]:
    """Open a file that no other append is working on. An empty one stands in for a missing one."""
    while True:
        with open(os.open(name, os.O_RDWR | os.O_CREAT, 0o666), "r+b", buffering=0) as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            # Whoever held the lock may have replaced the file.
            if not _is_current(name, file):
                continue
            try:
                yield file
            finally:
                if _is_current(name, file) and os.path.isfile(name) and os.path.getsize(name) == 0:
                    os.unlink(os.path.realpath(name))
            return


def _is_current(name: str, file: IO[bytes]) -> bool:
    try:
        return os.path.samestat(os.fstat(file.fileno()), os.stat(name))
    except FileNotFoundError:
        return False


def _read_growable(source: Source) -> Raw:
    def starts_npy(offset: int) -> bool:
        return source.read(offset, min(len(_npy.MAGIC), source.size - offset), "the magic") == _npy.MAGIC

    if not starts_npy(0):
        raise source.error("only an uncompressed npy file can be appended to")
    (old,) = _npy.read(source).loadable()
    assert isinstance(old, Raw)
    if not old.header.shape or old.header.fortran:
        kind = "Fortran-ordered" if old.header.fortran else "0-d"
        raise ValueError(f"append: {source.name} holds a {kind} array, which cannot grow by rows")
    # Other trailing bytes are what an interrupted append left, and are overwritten.
    if starts_npy(old.end):
        raise ValueError(f"append: {source.name} holds a second array, which would be overwritten")
    return old


def _fit(name: str, header: Header, rows: Tensor, *, is_literal: bool) -> Tensor:
    """Check rows against the file's header, and give them its dtype."""
    if rows.header.shape[1:] != header.shape[1:]:
        raise ValueError(f"append: rows of shape {rows.header.shape} do not fit {name}, of shape {header.shape}")
    have, want = rows.header.element, header.element
    # Python numbers have a kind but no width, so they only have to be in range.
    narrowable = is_literal and (have.kind == want.kind or (have.kind == "i" and want.kind != "b"))
    if not narrowable and not np.can_cast(np.float32 if have.is_small_float else have.carrier, want.carrier):
        raise TypeError(f"append: {have.name} rows cannot be cast safely to the {want.name} of {name}")
    return rows if have == want else Cast(rows, want, "append: rows")


def _start(name: str, rows: Tensor, advance: Advance) -> None:
    header = _new_header(rows.header.shape, rows.header.element.name)
    with Destination(name, advance).open(header.nbytes) as output:
        output.write(_npy.encode_preamble(header))
        output.write_values(rows)


def _extend(file: IO[bytes], old: Raw, added: Tensor, preamble: bytes, advance: Advance) -> None:
    fd, output = file.fileno(), Output(file, advance)
    require_room(fd, added.header.nbytes, old.source.name)
    try:
        file.seek(old.end)
        output.write_values(added, old.byteorder)
        file.truncate()
        os.fsync(fd)
    except BaseException:
        file.truncate(old.end)
        raise
    file.seek(0)
    output.write(preamble)
    os.fsync(fd)


def _rewrite(name: str, header: Header, old: Raw, added: Tensor, advance: Advance) -> None:
    """Copy a file whose header has no room for the new length into one whose header has plenty."""
    with Destination(name, advance).open(header.nbytes) as output:
        output.write(_npy.encode_preamble(header, old.byteorder))
        for data in old.encoded(old.byteorder):
            output.write(data)
        output.write_values(added, old.byteorder)
