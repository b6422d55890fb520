"""`append`: growing an npy file in place."""

import fcntl
import os
from contextlib import suppress
from typing import IO

import numpy as np

from nd64._runtime.progress import track

from ._create import new_header
from ._files.disk import require_room
from ._files.output import Destination, Output
from ._files.source import Source
from ._files.special import is_special
from ._interface.format import HEAD_BYTES
from ._interface.stored import Raw
from ._naming import warn_if_misnamed
from ._open import PathLike
from ._tensors.cast import Cast
from ._tensors.tensor import Advance, Header, Tensor
from ._tensors.unread import as_tensor
from .formats._table import FOR_ONE_ARRAY


def append_to_file(path: PathLike, rows: object) -> None:
    name = os.fsdecode(path)
    added = as_tensor(rows).in_c_order()
    if not added.header.shape:
        raise ValueError("append: rows must have at least one axis")
    if not os.path.exists(name):
        warn_if_misnamed("append", name, FOR_ONE_ARRAY.name)
    try:
        while True:
            # An empty file stands in for a missing one, so that there is something to lock.
            with open(os.open(name, os.O_RDWR | os.O_CREAT, 0o666), "r+b", buffering=0) as file:
                fcntl.flock(file, fcntl.LOCK_EX)
                if _is_current(name, file):  # whoever held the lock may have replaced it
                    with track(f"append {name}", added.header.nbytes) as advance:
                        _add(name, file, added, advance, is_literal=isinstance(rows, list | tuple))
                    return
    except BaseException:
        with suppress(OSError):
            _remove_stand_in(name)
        raise


def _add(name: str, file: IO[bytes], added: Tensor, advance: Advance, *, is_literal: bool) -> None:
    source = Source(name, file.fileno(), name)
    if source.size == 0:
        _start(name, added, advance)
        return
    old = _read_growable(source)
    added = _fit(name, old.header, added, is_literal=is_literal)
    shape = (old.header.shape[0] + added.header.shape[0], *old.header.shape[1:])
    header = new_header(shape, old.header.element.name)
    preamble = FOR_ONE_ARRAY.encode_preamble(header, old.byteorder, length=old.offset)
    if len(preamble) == old.offset:
        _extend(file, old, added, preamble, advance)
    else:
        _rewrite(name, header, old, added, advance)


def _remove_stand_in(name: str) -> None:
    """Raises OSError if there is none, or another append has it."""
    if is_special(name):
        return
    with open(name, "r+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if _is_current(name, file) and os.path.getsize(name) == 0:
            os.unlink(os.path.realpath(name))


def _is_current(name: str, file: IO[bytes]) -> bool:
    try:
        return os.path.samestat(os.fstat(file.fileno()), os.stat(name))
    except FileNotFoundError:
        return False


def _read_growable(source: Source) -> Raw:
    def starts_array(offset: int) -> bool:
        return FOR_ONE_ARRAY.recognises(source.read(offset, min(HEAD_BYTES, source.size - offset), "the magic"))

    if not starts_array(0):
        raise source.error(f"only an uncompressed {FOR_ONE_ARRAY.name} file can be appended to")
    (old,) = FOR_ONE_ARRAY.read(source).loadable()
    assert isinstance(old, Raw)
    if not old.header.shape or old.header.fortran:
        kind = "Fortran-ordered" if old.header.fortran else "0-d"
        raise ValueError(f"append: {source.name} holds a {kind} array, which cannot grow by rows")
    # Other trailing bytes are what an interrupted append left, and are overwritten.
    if starts_array(old.end):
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
    header = new_header(rows.header.shape, rows.header.element.name)
    with Destination(name, advance).open(header.nbytes) as output:
        output.write(FOR_ONE_ARRAY.encode_preamble(header))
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
        output.write(FOR_ONE_ARRAY.encode_preamble(header, old.byteorder))
        for data in old.encoded(old.byteorder):
            output.write(data)
        output.write_values(added, old.byteorder)
