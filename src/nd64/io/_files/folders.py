"""Replacing a store that is a folder, so that readers, and a crash, see all of the old one or all of the new one."""

import ctypes
import errno
import os
import shutil
import stat
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

from .atomic import naming, replaceable, sync_folder, temporary_name
from .disk import require_room
from .permissions import Permissions

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


@contextmanager
def replacing_folder(path: str, marks: Collection[str], nbytes: int, *, sync: bool) -> Iterator[str]:
    """Yield a new folder, with room for `nbytes`, that takes the place of `path` if the block succeeds.

    It may replace a file, an empty folder, or a folder that holds one of `marks`.
    """
    target = os.path.realpath(path)
    temporary = os.path.join(os.path.dirname(target), temporary_name())
    with ExitStack() as cleanup, naming(path):
        permissions = _replaceable(path, marks)
        cleanup.callback(_remove, temporary)
        os.mkdir(temporary, 0o700 if permissions else 0o777)
        fd = os.open(temporary, os.O_RDONLY)
        cleanup.callback(os.close, fd)
        if permissions:
            permissions.give_to(fd)
        require_room(fd, nbytes, path)
        yield temporary
        if sync:
            _sync_all(temporary)
        if _replaceable(path, marks):
            _exchange(temporary, target)
        else:
            os.rename(temporary, target)
        if sync:
            sync_folder(os.path.dirname(target))
        _remove(temporary)  # now the old store; if this is interrupted, the callback finishes it


def _replaceable(path: str, marks: Collection[str]) -> Permissions | None:
    """Refuse what must not be replaced, and give the permissions of what is there."""
    if not os.path.isdir(path):
        old = replaceable(path.rstrip("/"))
        readers = old.mode & (stat.S_IRUSR | stat.S_IRGRP | stat.S_IROTH) if old else 0
        return old and replace(old, mode=old.mode | readers >> 2)  # who could read the file may search the folder
    names = os.listdir(path)
    if names and not any(mark in names for mark in marks):
        raise FileExistsError(errno.EEXIST, "This folder is not a store, so it is not replaced", path)
    if not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)
    return Permissions.of(path)


def _sync_all(root: str) -> None:
    for folder, _, names in os.walk(root):
        for name in names:
            with open(os.path.join(folder, name), "rb", buffering=0) as file:
                os.fsync(file.fileno())
        sync_folder(folder)


def _exchange(new: str, old: str) -> None:
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.renameat2(_AT_FDCWD, os.fsencode(new), _AT_FDCWD, os.fsencode(old), _RENAME_EXCHANGE) == 0:
        return
    if (cause := ctypes.get_errno()) not in (errno.EINVAL, errno.ENOSYS):
        raise OSError(cause, os.strerror(cause))
    # NFS cannot exchange. There the name leads nowhere for a moment, while both stores are whole.
    aside = os.path.join(os.path.dirname(old), temporary_name())
    try:
        os.rename(old, aside)
        os.rename(new, old)
    finally:
        with suppress(FileNotFoundError):
            os.rename(aside, new if os.path.lexists(old) else old)


def _remove(path: str) -> None:
    with suppress(OSError):
        os.unlink(path)
    shutil.rmtree(path, ignore_errors=True)
