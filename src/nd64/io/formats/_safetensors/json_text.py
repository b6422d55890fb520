"""The JSON of a safetensors header or index."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from nd64.io._files.source import Source
from nd64.io._tensors.errors import quote
from nd64.io._tensors.limits import MAX_HEADER_BYTES, MAX_TENSORS

_SCAN_BYTES = 1 << 20
_SHORTEST_MEMBER = len('"":0,')
_INERT = bytes(byte for byte in range(256) if byte not in b'"{}:')


def parse_json(source: Source, offset: int, length: int, what: str) -> dict[str, Any]:
    """Read a JSON object, refusing the repeated keys that JSON itself would let hide a tensor."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in pairs:
            if key in found:
                raise ValueError(f"the name {quote(key)} is used twice")
            found[key] = value
        return found

    source.require(offset, length, what)
    if length > MAX_HEADER_BYTES:
        raise source.error(f"{what} has {length} bytes; the limit is {MAX_HEADER_BYTES}")
    text = source.read(offset, length, what)
    try:
        parsed = json.loads(text, object_pairs_hook=unique)
    except RecursionError:
        raise source.error(f"{what} is nested too deeply") from None
    except ValueError as error:
        raise source.error(f"{what} is damaged: {error}") from None
    if not isinstance(parsed, dict):
        raise source.error(f"{what} is not a JSON object")
    return parsed


def most_members(source: Source, offset: int, length: int, *, depth: int) -> int:
    """The size of the largest object at a depth of nesting, the outermost being at 1, without parsing.

    Parsing takes ten times the text's size in memory. This is 0 where it need not be known: for a text that is too
    short to pass the limit on tensors, or that `parse_json` refuses unread.
    """
    if not MAX_TENSORS * _SHORTEST_MEMBER < length <= min(MAX_HEADER_BYTES, source.size - offset):
        return 0
    most = members = level = 0
    for marks in _punctuation(source, offset, length):
        opens = marks == ord("{")
        levels = level + np.cumsum(opens.astype(np.int8) - (marks == ord("}")))
        level = int(levels[-1])
        # What is left is a brace for each object and a colon for each of its members.
        continued, *begun = map(len, marks[(levels == depth) & (opens | (marks == ord(":")))].tobytes().split(b"{"))
        sizes = [members + continued, *begun]
        most, members = max(most, *sizes), sizes[-1]
    return most


def mentions(source: Source, offset: int, length: int, key: str) -> bool:
    spelled = json.dumps(key).encode()
    return any(spelled in block for block in _blocks(source, offset, length, overlap=len(spelled)))


def _punctuation(source: Source, offset: int, length: int) -> Iterator[np.ndarray[Any, Any]]:
    """The braces and colons that are outside strings, some at a time."""
    escape, in_string = b"", False
    for block in _blocks(source, offset, length):
        text = (escape + block).replace(b"\\\\", b"").replace(b'\\"', b"")
        escape = b"\\" if text.endswith(b"\\") else b""
        marks = np.frombuffer(text.translate(None, _INERT), np.uint8)
        quotes = marks == ord('"')
        quoted = np.logical_xor.accumulate(np.append(in_string, quotes))
        in_string = bool(quoted[-1])
        if (outside := marks[~(quoted[1:] | quotes)]).size:
            yield outside


def _blocks(source: Source, offset: int, length: int, overlap: int = 0) -> Iterator[bytes]:
    for start in range(0, length, _SCAN_BYTES):
        yield source.read(offset + start, min(_SCAN_BYTES + overlap, length - start), "the JSON")
