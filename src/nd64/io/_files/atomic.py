"""Replacing a file so that readers, and a crash, see all of the old one or all of the new one."""

import errno
import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO

from .permissions import Permissions

TEMPORARY_NAMES = r"\.nd64-[0-9a-f]{16}\.tmp"


def temporary_name() -> str:
    return f".nd64-{secrets.token_hex(8)}.tmp"


@contextmanager
def replacing(
    path: str, *, sync: bool = True, permissions: Permissions | None = None, named: bool = False
) -> Iterator[IO[bytes]]:
    """Yield a new file that takes the place of `path` if the block succeeds, and vanishes otherwise.

    A symbolic link is followed and stays a link. The new file has `permissions`, by default the old one's, before
    anything is written to it. Arrays that map the old file keep their values, since it is never written to.
    With `named`, other processes can open the unfinished file, by a temporary name.
    """
    folder, name = os.path.split(os.path.realpath(path))
    temporary = temporary_name()
    with ExitStack() as cleanup, naming(path):
        old = replaceable(path)
        permissions = permissions or old
        folder_fd = os.open(folder, os.O_PATH | os.O_DIRECTORY)
        cleanup.callback(os.close, folder_fd)
        cleanup.callback(_remove, temporary, folder_fd)
        fd, anonymous = _create(temporary, folder_fd, 0o600 if permissions else 0o666, named)
        with open(fd, "r+b") as file:
            if permissions:
                permissions.give_to(fd)
            yield file
            file.flush()
            if sync:
                os.fsync(fd)
            if anonymous:
                os.link(f"/proc/self/fd/{fd}", temporary, dst_dir_fd=folder_fd)
        os.replace(temporary, name, src_dir_fd=folder_fd, dst_dir_fd=folder_fd)
        if sync:
            sync_folder(folder)


@contextmanager
def naming(path: str) -> Iterator[None]:
    """Make a system error name the user's file, where it names none or our temporary one."""
    try:
        yield
    except OSError as error:
        if error.errno is not None and (error.filename is None or ".nd64-" in str(error)):
            raise OSError(error.errno, error.strerror, path) from None
        raise


def replaceable(path: str) -> Permissions | None:
    """Refuse what must not be replaced, and give the permissions of a file that is there."""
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
    return Permissions.of(path)


def _create(name: str, folder_fd: int, mode: int, named: bool) -> tuple[int, bool]:
    """Open the new file, without a name where possible, so that even a killed process leaves nothing."""
    if not named and os.path.isdir("/proc/self/fd"):
        with suppress(OSError):
            return os.open(".", os.O_TMPFILE | os.O_RDWR, mode, dir_fd=folder_fd), True
    return os.open(name, os.O_CREAT | os.O_EXCL | os.O_RDWR, mode, dir_fd=folder_fd), False


def _remove(name: str, folder_fd: int) -> None:
    with suppress(OSError):
        os.unlink(name, dir_fd=folder_fd)


def sync_folder(folder: str) -> None:
    # The file is in place by now; a folder that cannot be read or synced does not undo that.
    with suppress(OSError):
        fd = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(fd)
        finally:
            os.close(fd)
