"""List a file's format and tensors without reading their values."""

import argparse
import dataclasses
import json

from nd64._runtime.settings import format_size
from nd64.io import FileInfo, TensorInfo, inspect
from nd64.io._tensors.errors import quote

from ._terminal import count_of, say, say_table


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("--json", action="store_true", help="print JSON, for programs")


def run(arguments: argparse.Namespace) -> int:
    info = inspect(arguments.file)
    if arguments.json:
        print(json.dumps(dataclasses.asdict(info), indent=2))
        return 0
    say(f"{arguments.file}: {_summary(info)}")
    for key, value in info.metadata.items():
        say(f"  {key} = {quote(value)}")
    if info.tensors:
        rows = [_row(position, tensor) for position, tensor in enumerate(info.tensors)]
        say_table([("name", "dtype", "shape", "size", "storage"), *rows])
    return 0


def _summary(info: FileInfo) -> str:
    kind = " ".join(filter(None, ["gzipped" if info.gzipped else None, info.format, info.version]))
    tensors = count_of(len(info.tensors), "tensor")
    held = "one array" if info.container == "array" else f"a {info.container} of {tensors}"
    size = format_size(sum(tensor.nbytes for tensor in info.tensors))
    return f"{kind}, {info.byteorder}-endian, {held}, {size}"


def _row(position: int, tensor: TensorInfo) -> tuple[str, ...]:
    return (
        str(position) if tensor.name is None else tensor.name or "''",
        tensor.dtype or "-",
        "-" if tensor.shape is None else str(tensor.shape),
        format_size(tensor.nbytes) if tensor.byteorder else "-",
        tensor.storage + (", Fortran order" if tensor.fortran else ""),
    )
