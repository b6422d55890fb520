"""Finds out what lies behind memory that another library allocated."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple


class Backing(NamedTuple):
    """A shared mapping of a file from `offset` on, or, with no path, private anonymous memory."""

    path: str = ""
    fd: int = -1
    offset: int = 0


class _Region(NamedTuple):
    permissions: str
    inode: int
    path: str
    file_start: int  # the address at which the file's first byte would be


def _only_region(begin: int, end: int) -> _Region | None:
    """The one kind of mapping that covers the addresses. Advice can split a mapping into several lines."""
    regions = set()
    with open("/proc/self/maps", errors="surrogateescape") as maps:
        for line in maps:
            addresses, permissions, offset, _, inode, *path = line.rstrip("\n").split(maxsplit=5)
            low, high = (int(address, 16) for address in addresses.split("-"))
            if low >= end:
                break
            if high > begin:
                regions.add(_Region(permissions, int(inode), "".join(path), low - int(offset, 16) if int(inode) else 0))
    return regions.pop() if len(regions) == 1 else None


def _open_file(region: _Region) -> int | None:
    """The mapped file, unless its name has since gone to another."""
    status = os.stat(region.path)
    if not stat.S_ISREG(status.st_mode) or status.st_ino != region.inode:
        return None
    return os.open(region.path, os.O_RDWR if "w" in region.permissions else os.O_RDONLY)


@contextmanager
def backing_of(begin: int, end: int) -> Iterator[Backing | None]:
    """Yield what backs a range of addresses, or None if it is best treated as plain memory."""
    try:
        region = _only_region(begin, end)
        fd = _open_file(region) if region and region.inode and region.permissions.endswith("s") else None
    except OSError:
        region = fd = None
    if region and fd is not None:
        try:
            yield Backing(region.path, fd, begin - region.file_start)
        finally:
            os.close(fd)
    else:
        yield Backing() if region and not region.inode and region.permissions.endswith("p") else None
