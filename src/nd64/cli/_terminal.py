"""Printing text that may come from a file, and so may hold anything."""

import sys
from collections.abc import Sequence
from typing import TextIO


def escape(text: str) -> str:
    """Spell out the characters that would break a line or command the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def say(line: str, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    print(escape(line).encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def complain(message: str) -> None:
    say(f"nd64: {message}", sys.stderr)


def say_table(rows: Sequence[Sequence[str]]) -> None:
    cells = [[escape(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        say("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def count_of(count: int, noun: str) -> str:
    return f"{count} {noun}" + ("" if count == 1 else "s")
