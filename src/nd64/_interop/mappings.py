"""Finds the file behind a mapping that another library made."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple


class MappedFile(NamedTuple):
    """`offset` is that of the mapping's first byte. `fd` is an O_PATH descriptor, if the file still has its name."""

    path: str
    device: int
    inode: int
    offset: int
    shared: bool
    writable: bool
    fd: int | None = None


def _described_by_kernel(begin: int, end: int) -> MappedFile | None:
    """The one file that covers the addresses. Advice can split a mapping into several lines."""
    files = set()
    with open("/proc/self/maps", errors="surrogateescape") as maps:
        for line in maps:
            addresses, permissions, offset, device, inode, *path = line.rstrip("\n").split(maxsplit=5)
            low, high = (int(address, 16) for address in addresses.split("-"))
            if low >= end:
                break
            if high > begin:
                number = os.makedev(*(int(part, 16) for part in device.split(":")))
                start = int(offset, 16) + begin - low
                files.add(MappedFile("".join(path), number, int(inode), start, "s" in permissions, "w" in permissions))
    file = files.pop() if len(files) == 1 else None
    is_device = file is not None and file.path.startswith("/dev/") and not file.path.startswith("/dev/shm/")
    return file if file and file.inode and not is_device else None


@contextmanager
def mapped_file(begin: int, end: int) -> Iterator[MappedFile | None]:
    """Yield the regular file that a range of addresses maps, or None if it is best treated as plain memory."""
    file = None
    try:
        file = _described_by_kernel(begin, end)
        fd = os.open(file.path, os.O_PATH) if file else None  # closing any other kind would drop the program's locks
    except OSError:
        fd = None
    if file is None or fd is None:
        yield file
        return
    try:
        status = os.fstat(fd)
        if (status.st_dev, status.st_ino) != (file.device, file.inode):
            yield file
        else:
            yield file._replace(fd=fd) if stat.S_ISREG(status.st_mode) else None
    finally:
        os.close(fd)
