"""The error for unreadable files, and the wording that messages share."""

import reprlib


class FormatError(ValueError):
    """A file is damaged, is not a tensor file, or holds something that cannot be loaded."""

    __module__ = "nd64"


_BRIEF = reprlib.Repr()
_BRIEF.maxstring = _BRIEF.maxother = 200


def quote(value: object) -> str:
    """Show a value taken from a file: shortened, and with control characters escaped."""
    return _BRIEF.repr(value)
