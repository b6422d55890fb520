"""Disk space: refusing early, reserving, and scratch files."""

import ctypes
import errno
import os
import tempfile
from typing import IO

from nd64._runtime import settings as _config
from nd64._runtime.settings import format_size

_NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG
_SCRATCH_MARGIN = 64 << 20  # left free for other programs

# Python has only posix_fallocate, which writes to every block where the file system cannot reserve.
_fallocate = ctypes.CDLL(None, use_errno=True).fallocate
_fallocate.argtypes = ctypes.c_int, ctypes.c_int, ctypes.c_int64, ctypes.c_int64


def require_room(fd: int, nbytes: int, name: str) -> None:
    """Raise OSError, with the sizes, unless the file's disk can take `nbytes` more."""
    disk = os.fstatvfs(fd)
    free = disk.f_bavail * disk.f_frsize
    # Some network and virtual file systems report no size at all.
    if disk.f_blocks and nbytes > free:
        reason = f"not enough disk space: {format_size(nbytes)} needed, {format_size(free)} free"
        raise OSError(errno.ENOSPC, reason, name)


def reserve(fd: int, nbytes: int, name: str) -> None:
    """Check that there is room for a new file that is about to be written, and take it if that is free of cost."""
    require_room(fd, nbytes, name)
    if nbytes and _fallocate(fd, 0, 0, nbytes) and (cause := ctypes.get_errno()) in _NO_ROOM:
        raise _refusal(cause, nbytes, name)


def guarantee(fd: int, offset: int, nbytes: int, name: str) -> None:
    """End a file with `nbytes` zeros from `offset`, allocated at any cost: a mapping cannot report a full disk."""
    # What `reserve` has added to the file is there already.
    require_room(fd, nbytes - max(os.fstat(fd).st_size - offset, 0), name)
    try:
        if nbytes:
            os.posix_fallocate(fd, offset, nbytes)
    except OSError as error:
        if error.errno and error.errno not in (errno.EOPNOTSUPP, errno.EINVAL):
            raise _refusal(error.errno, nbytes, name) from None
    os.ftruncate(fd, offset + nbytes)


def _refusal(cause: int, nbytes: int, name: str) -> OSError:
    return OSError(cause, f"cannot reserve {format_size(nbytes)}: {os.strerror(cause)}", name)


def scratch_file() -> IO[bytes]:
    """An unlinked file in the spill folder, which vanishes when it is closed."""
    return tempfile.TemporaryFile(dir=_config._current.spill_dir or None)


def spool(block: bytes, scratch: IO[bytes], name: str) -> None:
    """Add a block of a stream of unknown length to a scratch file, stopping before the disk is full."""
    if scratch.tell() > _SCRATCH_MARGIN:
        require_room(scratch.fileno(), len(block) + _SCRATCH_MARGIN, f"scratch copy of {name}")
    scratch.write(block)
    scratch.flush()
