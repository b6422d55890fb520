"""NumPy's npy format, versions 1 to 3."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nd64.io._files.output import Destination
from nd64.io._files.source import Cursor, Source
from nd64.io._interface.contents import Contents
from nd64.io._interface.format import PlainFormat
from nd64.io._interface.stored import Raw, Unsupported, checked_header
from nd64.io._tensors.elements import ELEMENTS, NATIVE, ByteOrder
from nd64.io._tensors.errors import quote
from nd64.io._tensors.limits import MAX_NPY_HEADER_BYTES
from nd64.io._tensors.tensor import Bundle, Header

MAGIC = b"\x93NUMPY"
ALIGNMENT = 64
DTYPES = frozenset(name for name, element in ELEMENTS.items() if not element.is_small_float)

_GROWTH_DIGITS = 21  # room for the first extent to grow in place; the same as NumPy leaves
_CODES = {f"{ELEMENTS[name].kind}{ELEMENTS[name].itemsize}": ELEMENTS[name] for name in DTYPES}
_CODES["b2"] = ELEMENTS["bfloat16"]  # MXNet 2's two spellings of a type that NumPy lacks
_MXNET_BFLOAT16 = "[('bfloat16', '<u2')]"
# NumPy writes a kind and a size, but also reads its letters and names, such as "d" and "float64".
_SPELLINGS = {
    **{letter: np.dtype(letter).str[1:] for letter in np.typecodes["All"]},
    **{name: np.dtype(scalar).str[1:] for name, scalar in np.sctypeDict.items() if scalar.__module__ == "numpy"},
}

_REFUSALS = {
    "O": ("object", "holds pickled Python objects, which are never loaded"),
    "[": ("structured", "has a structured dtype"),
    "U": ("string", "holds strings"),
    "S": ("string", "holds strings"),
    "M": ("datetime", "holds dates"),
    "m": ("timedelta", "holds time spans"),
    "V": ("void", "holds untyped bytes, which is how NumPy saves bfloat16 and float8"),
    "f": ("longdouble", "holds long doubles, whose layout depends on the host"),
    "c": ("clongdouble", "holds long doubles, whose layout depends on the host"),
}

# The header is a Python dict literal with three known keys. Matching it is safer than any evaluation.
_ITEM = re.compile(r"""\s*u?['"](\w+)['"]\s*:\s*u?('[^']*'|"[^"]*"|True|False|\([^()]*\)|\[.*\])\s*(?:,|$)""")
_EXTENT = re.compile(r"\s*(-?[0-9]{1,30})L?\s*")


@dataclass(frozen=True)
class Preamble:
    """Everything in an npy before the values, which start at `length`."""

    version: str
    length: int
    byteorder: ByteOrder
    header: Header | Unsupported


def read_header_text(source: Source, label: str, take: Callable[[int, str], bytes]) -> tuple[str, str, int]:
    """Consume the preamble, giving the version, the header's text and the length of it all."""
    start = take(len(MAGIC) + 2, "the npy magic")
    if not start.startswith(MAGIC):
        raise source.error(f"{label} is not an npy array")
    major, minor = start[len(MAGIC) :]
    if not 1 <= major <= 3 or minor:
        raise source.error(f"{label} has the unknown npy version {major}.{minor}")
    width = 2 if major == 1 else 4
    length = int.from_bytes(take(width, "the header length"), "little")
    if length > MAX_NPY_HEADER_BYTES:
        raise source.error(f"{label} has a header of {length} bytes; the limit is {MAX_NPY_HEADER_BYTES}")
    # Version 3 is UTF-8, but only field names, which we refuse, go beyond ASCII.
    return f"{major}.0", take(length, "the header").decode("latin-1").strip(), len(start) + width + length


def read_preamble(source: Source, label: str, take: Callable[[int, str], bytes]) -> Preamble:
    version, text, length = read_header_text(source, label, take)
    fields = _parse_header(text)
    if fields is None:
        raise source.error(f"{label} has a damaged npy header: {quote(text)}")
    descr, fortran, shape = fields
    if descr == _MXNET_BFLOAT16:
        descr = "<b2"
    order, code = (descr[0], descr[1:]) if descr.startswith(("<", ">", "|", "=")) else ("|", descr)
    byteorder: ByteOrder = "big" if order == ">" else "little" if order == "<" else NATIVE
    code = _SPELLINGS.get(code.partition("[")[0], code)

    if code in _CODES:
        if _CODES[code].itemsize == 1 and order != ">":
            byteorder = "little"
        header = checked_header(source, label, _CODES[code], shape, fortran=fortran)
        return Preamble(version, length, byteorder, header)
    if code[:1] not in _REFUSALS or (code[0] in "fc" and code[1:] not in ("12", "16", "24", "32")):
        raise source.error(f"{label} has the unknown dtype {quote(descr)}")
    dtype, reason = _REFUSALS[code[0]]
    return Preamble(version, length, byteorder, Unsupported(source, label, dtype, shape, reason))


def _parse_header(text: str) -> tuple[str, bool, list[int]] | None:
    if not (text.startswith("{") and text.endswith("}")):
        return None
    body, position = text[1:-1].rstrip(), 0
    fields: dict[str, str] = {}
    while position < len(body) and len(fields) < 3 and (item := _ITEM.match(body, position)):
        fields[item[1]], position = item[2], item.end()
    if position < len(body) or fields.keys() != {"descr", "fortran_order", "shape"}:
        return None
    if fields["fortran_order"] not in ("True", "False") or not fields["shape"].startswith("("):
        return None
    listed = fields["shape"][1:-1].strip()
    extents = [_EXTENT.fullmatch(extent) for extent in listed.removesuffix(",").split(",")] if listed else []
    if None in extents:
        return None
    shape = [int(extent[1]) for extent in extents if extent]
    return fields["descr"].strip("'\""), fields["fortran_order"] == "True", shape


def read(source: Source) -> Contents:
    label = "the array"
    preamble = read_preamble(source, label, Cursor(source).take)
    if isinstance(preamble.header, Unsupported):
        return Contents(source, "npy", "array", [preamble.header], version=preamble.version)
    tensor = Raw(source, label, preamble.header, preamble.length, preamble.byteorder)
    return Contents(source, "npy", "array", [tensor], version=preamble.version, end=tensor.end)


def encode_preamble(header: Header, byteorder: ByteOrder = "little", *, length: int | None = None) -> bytes:
    """The bytes before the values, as NumPy writes them.

    With `length` they are padded to just that many, or if they do not fit, to the next aligned length.
    """
    element = header.element
    order = "|" if element.itemsize == 1 else {"little": "<", "big": ">"}[byteorder]
    descr = f"{order}{element.kind}{element.itemsize}"
    text = f"{{'descr': '{descr}', 'fortran_order': {header.fortran}, 'shape': {header.shape}, }}"
    fixed = len(MAGIC) + 4
    needed = fixed + len(text) + 1
    if length is None and header.shape:
        needed += _GROWTH_DIGITS - len(str(header.shape[-1 if header.fortran else 0]))
    if length is None or not needed <= length <= fixed + 0xFFFF:
        length = (needed // ALIGNMENT + 1) * ALIGNMENT
    padded = text.ljust(length - fixed - 1) + "\n"
    return MAGIC + b"\x01\x00" + len(padded).to_bytes(2, "little") + padded.encode("ascii")


def write(destination: Destination, bundle: Bundle, *, byteorder: ByteOrder = "little") -> None:
    if len(bundle.tensors) != 1:
        raise ValueError(f"save: an npy file holds one array, not {len(bundle.tensors)}; use npz")
    (tensor,) = bundle.named().values()
    with destination.open(bundle.nbytes) as output:
        output.write(encode_preamble(tensor.header, byteorder))
        output.write_values(tensor, byteorder)


FORMAT = PlainFormat(
    name="npy",
    recognises=lambda head: head.startswith(MAGIC),
    delimited=True,
    read=read,
    extensions=(".npy",),
    dtypes=DTYPES,
    write=write,
    options=("byteorder",),
    holds_several=False,
    encode_preamble=encode_preamble,
)
