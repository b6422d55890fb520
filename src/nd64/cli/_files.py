"""What the commands that read one file and write another have in common."""

import os
from collections.abc import Sequence

from nd64.io._files.special import is_special
from nd64.io._interface.contents import Contents

from ._terminal import say


def select(contents: Contents, names: Sequence[str] | None) -> Contents:
    """Apply `--name`, which in a file without names is a position."""
    if names is None or contents.container == "dict":
        return contents.select(names)
    return contents.select(int(name) if name.isdecimal() and name not in contents.names else name for name in names)


def refuse_overwriting(source: str, target: str) -> None:
    if os.path.exists(target) and os.path.samefile(source, target):
        raise ValueError(f"{target} is the input, which would be lost; choose another name")


def report_written(target: str, what: str) -> None:
    # A pipe may well be the standard output, where a message would corrupt the file.
    if not is_special(target):
        say(f"wrote {target}: {what}")
