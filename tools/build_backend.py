"""meson-python's build hooks, with an editable install that outlives its build environment.

meson-python's own editable loader rebuilds on import, with tools that pip has deleted by then. Here the
binaries are built once and placed in src/, which goes on the path. After changing C or Cython, install again.
"""

import base64
import hashlib
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from mesonpy import build_sdist, build_wheel, get_requires_for_build_sdist, get_requires_for_build_wheel

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
]

SOURCES = Path(__file__).resolve().parent.parent / "src"

get_requires_for_build_editable = get_requires_for_build_wheel


def _record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def build_editable(
    wheel_directory: str, config_settings: dict[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    """Build a wheel that holds only the metadata and a path to src/."""
    contents = {"nd64.pth": f"{SOURCES}\n".encode()}
    with tempfile.TemporaryDirectory() as scratch:
        wheel_name: str = build_wheel(scratch, config_settings)
        with zipfile.ZipFile(Path(scratch, wheel_name)) as wheel:
            for name in wheel.namelist():
                if name.endswith(".so"):
                    (SOURCES / name).unlink(missing_ok=True)  # a running process may have the old one mapped
                    wheel.extract(name, SOURCES)
                elif name.endswith(".dist-info/RECORD"):
                    record = name
                elif ".dist-info/" in name:
                    contents[name] = wheel.read(name)
    lines = [_record_line(name, content) for name, content in contents.items()]
    contents[record] = "".join([*lines, f"{record},,\n"]).encode()
    with zipfile.ZipFile(Path(wheel_directory, wheel_name), "w") as wheel:
        for name, content in contents.items():
            wheel.writestr(name, content)
    return wheel_name
