"""The safetensors format: a JSON header, then the values without gaps."""

import json
import math
from collections.abc import Mapping
from typing import TypeGuard

from nd64.io._files.output import Destination, Output
from nd64.io._files.source import Cursor, Source
from nd64.io._interface.contents import Contents, Entry, check_count
from nd64.io._interface.stored import Raw, Unsupported, check_rank, checked_header
from nd64.io._tensors.elements import ELEMENTS
from nd64.io._tensors.errors import quote
from nd64.io._tensors.limits import MAX_HEADER_BYTES, MAX_TENSORS
from nd64.io._tensors.tensor import Bundle, Tensor, checked_metadata, tensor_label

from .json_text import mentions, most_members, parse_json

_NAME_OF_CODE = {
    "BOOL": "bool",
    **{f"I{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"U{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"F{bits}": f"float{bits}" for bits in (16, 32, 64)},
    "BF16": "bfloat16",
    "C64": "complex64",
    "F8_E4M3": "float8_e4m3fn",
    "F8_E4M3FNUZ": "float8_e4m3fnuz",
    "F8_E5M2": "float8_e5m2",
    "F8_E5M2FNUZ": "float8_e5m2fnuz",
    "F8_E8M0": "float8_e8m0fnu",
}
DTYPES = {name: code for code, name in _NAME_OF_CODE.items()}
_SUB_BYTE = {"F4": ("float4_e2m1fn", 4), "F6_E2M3": ("float6_e2m3fn", 6), "F6_E3M2": ("float6_e3m2fn", 6)}

_METADATA = "__metadata__"
CONTAINER_KEY = "nd64.container"  # in the metadata of a file that was saved from a list or a single array


def recognises(head: bytes) -> bool:
    """The JSON may start with white space, even with more than the head holds."""
    opening = head[8:].lstrip(b" \t\r\n")[:1]
    return len(head) > 8 and opening in (b"{", b"") and int.from_bytes(head[:8], "little") < 1 << 40


def read(source: Source) -> Contents:
    contents = read_named(source)
    return contents.unnamed_as(contents.metadata.pop(CONTAINER_KEY, None))


def read_named(source: Source) -> Contents:
    length = Cursor(source).integer(8, "little", "the header length")
    if (count := most_members(source, 8, length, depth=1)) > MAX_TENSORS:
        check_count(source, count - mentions(source, 8, length, _METADATA))
    header = parse_json(source, 8, length, "the safetensors header")
    metadata = header.pop(_METADATA, None) or {}
    if not isinstance(metadata, dict) or not all(isinstance(value, str) for value in metadata.values()):
        raise source.error(f"its {_METADATA} does not map strings to strings")
    check_count(source, len(header))

    data_start = 8 + length
    entries = [_read_entry(source, tensor_label(name), fields, data_start) for name, fields in header.items()]
    _check_tiling(source, {name: fields["data_offsets"] for name, fields in header.items()}, data_start)
    return Contents(source, "safetensors", "dict", entries, list(header), metadata=metadata, byteorder="little")


def _is_counts(value: object) -> TypeGuard[list[int]]:
    return isinstance(value, list) and all(type(item) is int and 0 <= item < 1 << 64 for item in value)


def _read_entry(source: Source, label: str, fields: object, data_start: int) -> Entry:
    known = fields if isinstance(fields, dict) else {}
    code, shape, offsets = known.get("dtype"), known.get("shape"), known.get("data_offsets")
    if not (isinstance(code, str) and _is_counts(shape) and _is_counts(offsets) and len(offsets) == 2):
        raise source.error(f"{label} lacks a valid dtype, shape or data_offsets: {quote(fields)}")
    check_rank(source, label, len(shape))
    if code not in _NAME_OF_CODE and code not in _SUB_BYTE:
        raise source.error(f"{label} has the unknown dtype {quote(code)}")
    dtype, bits = _SUB_BYTE.get(code) or (_NAME_OF_CODE[code], 8 * ELEMENTS[_NAME_OF_CODE[code]].itemsize)
    start, end = offsets
    if 8 * (end - start) != math.prod(shape) * bits:
        raise source.error(f"{label} has {end - start} bytes, which is not {code} of shape {quote(shape)}")
    if code in _SUB_BYTE:
        source.require(data_start + start, end - start, label)
        return Unsupported(source, label, dtype, shape, f"has the sub-byte dtype {dtype}")
    return Raw(source, label, checked_header(source, label, ELEMENTS[dtype], shape), data_start + start)


def _check_tiling(source: Source, ranges: Mapping[str, list[int]], data_start: int) -> None:
    covered, previous = 0, ""
    for name, (start, end) in sorted(ranges.items(), key=lambda item: item[1]):
        if start < covered:
            raise source.error(f"tensors {quote(previous)} and {quote(name)} overlap at offset {data_start + start}")
        if start > covered:
            raise source.error(f"no tensor owns the {start - covered} bytes before {tensor_label(name)}")
        covered, previous = end, name
    if extra := source.size - data_start - covered:
        raise source.error(f"no tensor owns the last {extra} bytes, from offset {data_start + covered}")


def write(destination: Destination, bundle: Bundle, *, metadata: Mapping[str, str] | None = None) -> None:
    tensors = bundle.named()
    header = encode_header(tensors, full_metadata(bundle, metadata))
    with destination.open(bundle.nbytes) as output:
        write_file(output, header, tensors)


def full_metadata(bundle: Bundle, metadata: Mapping[str, str] | None) -> dict[str, str]:
    """The user's metadata, validated, and our mark if the tensors have no names of their own."""
    return checked_metadata(metadata) | ({} if bundle.container == "dict" else {CONTAINER_KEY: bundle.container})


def _widest_first(tensors: Mapping[str, Tensor]) -> list[str]:
    """The order of the values. No gaps are allowed, so only this one keeps every tensor aligned."""
    return sorted(tensors, key=lambda name: -tensors[name].header.element.itemsize)


def encode_header(tensors: Mapping[str, Tensor], metadata: Mapping[str, str]) -> bytes:
    if _METADATA in tensors:
        raise ValueError(f"save: safetensors reserves the name {_METADATA!r}")
    ranges, offset = {}, 0
    for name in _widest_first(tensors):
        ranges[name] = [offset, offset := offset + tensors[name].header.nbytes]
    header: dict[str, object] = {_METADATA: metadata} if metadata else {}
    for name, tensor in tensors.items():
        code = DTYPES[tensor.header.element.name]
        header[name] = {"dtype": code, "shape": tensor.header.shape, "data_offsets": ranges[name]}
    text = json.dumps(header, ensure_ascii=False, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    if len(text) > MAX_HEADER_BYTES:
        raise ValueError(f"save: the header would have {len(text)} bytes; safetensors allows {MAX_HEADER_BYTES}")
    return len(text).to_bytes(8, "little") + text


def write_file(output: Output, header: bytes, tensors: Mapping[str, Tensor]) -> None:
    output.write(header)
    for name in _widest_first(tensors):
        output.write_values(tensors[name].in_c_order())
