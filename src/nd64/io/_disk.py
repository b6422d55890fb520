"""Disk space: refusing early, reserving, and scratch files."""

import errno
import os
import tempfile
from collections.abc import Iterable
from typing import IO

from nd64 import _config
from nd64._config import format_size

_SCRATCH_MARGIN = 64 << 20  # left free for other programs


def require_room(fd: int, nbytes: int, name: str) -> None:
    """Raise OSError, with the sizes, unless the file's disk can take `nbytes` more."""
    disk = os.fstatvfs(fd)
    free = disk.f_bavail * disk.f_frsize
    # Some network and virtual file systems report no size at all.
    if disk.f_blocks and nbytes > free:
        reason = f"not enough disk space: {format_size(nbytes)} needed, {format_size(free)} free"
        raise OSError(errno.ENOSPC, reason, name)


def reserve(fd: int, offset: int, nbytes: int, name: str) -> None:
    """Allocate a range of a file now, so that writing it later cannot find the disk full."""
    require_room(fd, nbytes, name)
    try:
        if nbytes:
            os.posix_fallocate(fd, offset, nbytes)
    except OSError as error:
        if error.errno not in (errno.EOPNOTSUPP, errno.EINVAL):
            reason = f"cannot reserve {format_size(nbytes)}: {error.strerror}"
            raise OSError(error.errno, reason, name) from None


def scratch_file() -> IO[bytes]:
    """An unlinked file in the spill folder, which vanishes when it is closed."""
    return tempfile.TemporaryFile(dir=_config._current.spill_dir or None)


def spool(blocks: Iterable[bytes], scratch: IO[bytes], name: str) -> None:
    """Copy a stream of unknown length to a scratch file, stopping before the disk is full."""
    for block in blocks:
        if scratch.tell() > _SCRATCH_MARGIN:
            require_room(scratch.fileno(), len(block) + _SCRATCH_MARGIN, f"scratch copy of {name}")
        scratch.write(block)
    scratch.flush()
