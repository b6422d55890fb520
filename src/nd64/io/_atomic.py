"""Replacing a file so that readers, and a crash, see all of the old one or all of the new one."""

import errno
import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO


def temporary_name() -> str:
    return f".nd64-{secrets.token_hex(8)}.tmp"


def is_special(path: str) -> bool:
    """Whether the path is a pipe or a device, which must be written to rather than replaced."""
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


@contextmanager
def replacing(path: str, *, sync: bool = True) -> Iterator[IO[bytes]]:
    """Yield a new file that takes the place of `path` if the block succeeds, and vanishes otherwise.

    A symbolic link is followed and stays a link. The old file's permissions are kept, and its owner where
    we may. Arrays that map the old file keep their values, since it is never written to.
    """
    folder, name = os.path.split(os.path.realpath(path))
    temporary = temporary_name()
    with ExitStack() as cleanup, _naming(path):
        old = _replaceable_status(path)
        folder_fd = os.open(folder, os.O_PATH | os.O_DIRECTORY)
        cleanup.callback(os.close, folder_fd)
        cleanup.callback(_remove, temporary, folder_fd)
        fd, anonymous = _create(temporary, folder_fd)
        with open(fd, "r+b") as file:
            if old is not None:
                _inherit(fd, old)
            yield file
            file.flush()
            if sync:
                os.fsync(fd)
            if anonymous:
                os.link(f"/proc/self/fd/{fd}", temporary, dst_dir_fd=folder_fd)
        os.replace(temporary, name, src_dir_fd=folder_fd, dst_dir_fd=folder_fd)
        if sync:
            _sync_folder(folder)


@contextmanager
def _naming(path: str) -> Iterator[None]:
    """Make a system error name the user's file, where it names none or our temporary one."""
    try:
        yield
    except OSError as error:
        if error.errno is not None and (error.filename is None or ".nd64-" in str(error)):
            raise OSError(error.errno, error.strerror, path) from None
        raise


def _replaceable_status(path: str) -> os.stat_result | None:
    if os.path.isdir(path) or path.endswith("/") or not path:
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), path)
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "Not a regular file", path)
    # Renaming needs only the folder's permission, but a read-only file is read-only for a reason.
    if not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)
    return status


def _create(name: str, folder_fd: int) -> tuple[int, bool]:
    """Open the new file, without a name where possible, so that even a killed process leaves nothing."""
    if os.path.isdir("/proc/self/fd"):
        with suppress(OSError):
            return os.open(".", os.O_TMPFILE | os.O_RDWR, 0o666, dir_fd=folder_fd), True
    return os.open(name, os.O_CREAT | os.O_EXCL | os.O_RDWR, 0o666, dir_fd=folder_fd), False


def _inherit(fd: int, old: os.stat_result) -> None:
    # Anyone may keep a group they belong to, only root an owner, and some file systems have neither.
    for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
        with suppress(OSError):
            os.fchown(fd, owner, group)
    with suppress(PermissionError):
        os.fchmod(fd, stat.S_IMODE(old.st_mode))


def _remove(name: str, folder_fd: int) -> None:
    with suppress(OSError):
        os.unlink(name, dir_fd=folder_fd)


def _sync_folder(folder: str) -> None:
    # The file is in place by now; a folder that cannot be read or synced does not undo that.
    with suppress(OSError):
        fd = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(fd)
        finally:
            os.close(fd)
