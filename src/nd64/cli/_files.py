"""What the commands that read one file and write another have in common."""

import os
from collections.abc import Sequence
from pathlib import Path

from nd64._base.array import NDArray
from nd64._core import memory_room
from nd64._lazy.array import Lazy
from nd64._runtime.settings import available_memory
from nd64.io._files.special import is_special
from nd64.io._interface.contents import Contents
from nd64.io._load import load_tensors
from nd64.io._naming import choose_format
from nd64.io._open import open_contents
from nd64.io.formats._table import FOR_SEVERAL

from ._terminal import say


def keys_of(contents: Contents, names: Sequence[str] | None) -> tuple[str | int, ...] | None:
    """What `--name` selects, which in a file without names is a position."""
    if names is None:
        return None
    is_numbered = contents.container != "dict"
    return tuple(
        int(name) if is_numbered and name.isdecimal() and name not in contents.names else name for name in names
    )


def require_axes(command: str, subject: str, shape: tuple[int, ...], least_axes: int) -> None:
    if len(shape) < least_axes:
        raise ValueError(
            f"{subject} has shape {shape}, but {command} needs a {'vector' if least_axes == 1 else 'matrix'}"
        )


def load_matrix(
    command: str, file: str, name: str | None, option: str = "--name", least_axes: int = 2
) -> NDArray | Lazy:
    """Mapped if it can be. Otherwise it is read if it fits, since a job may pass over it many times, or streamed."""
    with open_contents(command, file) as contents:
        tensor = contents.select(keys_of(contents, None if name is None else [name])).only(option)
        require_axes(command, f"{file}: {tensor.label}", tensor.header.shape, least_axes)
        tensor.header.element.warn_if_widened(file)
        if tensor.why_not_mappable() and tensor.header.nbytes > min(memory_room(), available_memory()) // 2:
            return tensor.lazy()
        # Mapping would skip a zip's checksum.
        (matrix,) = load_tensors(contents, [tensor], None if contents.checksum else "r")
    assert matrix is not None
    return matrix


def holds_several(target: str) -> bool:
    return choose_format(None, target, "dict").holds("dict")


def require_room_for_several(command: str, target: str) -> None:
    """Before the work, and not after it."""
    if not holds_several(target):
        raise ValueError(f"{target} can hold one array, but {command} gives several; use .{FOR_SEVERAL.name}")


def refuse_overwriting(source: str, target: str) -> None:
    if os.path.exists(target) and os.path.samefile(source, target):
        raise ValueError(f"{target} is the input, which would be lost; choose another name")
    if Path(target).resolve() in Path(source).resolve().parents and os.path.exists(source):
        raise ValueError(f"{target} holds the input, which would be lost; choose another name")


def report_written(target: str, what: str) -> None:
    # A pipe may well be the standard output, where a message would corrupt the file.
    if not is_special(target):
        say(f"wrote {target}: {what}")
