"""Paths that must be written to rather than replaced: pipes, devices, and the names of open files."""

import os
import re
from pathlib import Path
from typing import IO


def is_special(path: str) -> bool:
    if os.path.isfile(path):
        return _descriptor_report(path) is not None
    return os.path.exists(path) and not os.path.isdir(path)


def open_special(path: str) -> IO[bytes]:
    """Open it for writing. Linux opens a descriptor's file anew, which would empty one redirected with `>>`."""
    report = _descriptor_report(path)
    flags = report and re.search(r"flags:\s*(\d+)", report.read_text())
    return open(path, "ab" if flags and int(flags[1], 8) & os.O_APPEND else "wb")


def _descriptor_report(path: str) -> Path | None:
    """The kernel's report on the descriptor that an existing path, such as /dev/stdout or /dev/fd/3, leads to."""
    while os.path.islink(path):
        folder = os.path.realpath(os.path.dirname(path))
        if re.fullmatch(r"/proc/.+/fd", folder):
            return Path(folder + "info", os.path.basename(path))
        path = os.path.join(folder, os.readlink(path))
    return None
