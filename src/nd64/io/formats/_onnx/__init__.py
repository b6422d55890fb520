"""ONNX: the tensors of a model, or a bare one. The larger modules are imported on first use."""

from collections.abc import Iterator
from typing import Any

from nd64.io._files.output import Destination
from nd64.io._files.source import Source
from nd64.io._interface.contents import Contents
from nd64.io._interface.format import Finding, Sign, WritableFormat
from nd64.io._tensors.tensor import Bundle

from .protobuf import BYTES, VARINT
from .schema import DTYPES

_HIGHEST_LEADING_FIELD = 15


def _recognises(head: bytes) -> bool:
    """ONNX has no magic, so this only tells whether the first byte could start a message."""
    return bool(head) and 1 <= head[0] >> 3 <= _HIGHEST_LEADING_FIELD and head[0] & 7 in (VARINT, BYTES)


def _read(source: Source) -> Contents:
    from .reader import read

    return read(source)


def _write(destination: Destination, bundle: Bundle, **options: Any) -> None:
    from .writer import write

    write(destination, bundle, **options)


def _find_swaps(contents: Contents) -> Iterator[Finding]:
    from .reversed_shapes import find_reversed_shapes

    return find_reversed_shapes(contents)


def _patch(contents: Contents, findings: list[Finding], target: str) -> None:
    from .patching import patch_model

    patch_model(contents, findings, target)


FORMAT = WritableFormat(
    name="onnx",
    recognises=_recognises,
    sign=Sign.HINT,
    read=_read,
    find_swaps=_find_swaps,
    patch=_patch,
    extensions=(".onnx", ".pb"),
    dtypes=DTYPES,
    write=_write,
    options=("external_data",),
)
