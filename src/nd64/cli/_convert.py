"""Copy a file's tensors into another format, dtype or byte order, in little memory."""

import argparse

from nd64._runtime.settings import config, format_size
from nd64.io._convert import convert
from nd64.io._open import open_contents
from nd64.io._tensors.elements import ELEMENTS
from nd64.io.formats._mxnet import VERSIONS
from nd64.io.formats._table import FORMATS

from ._files import keys_of, refuse_overwriting, report_written
from ._terminal import count_of

# Most tensors stream through one block. This bounds the rest: those that must be transposed or made dense.
_MEMORY_LIMIT = 128 << 20


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="IN")
    parser.add_argument("output", metavar="OUT", help="its extension picks the format")
    parser.add_argument("--format", choices=FORMATS, help="the format, whatever the extension")
    parser.add_argument("--name", action="append", help="copy only this tensor; may be repeated")
    parser.add_argument(
        "--dtype",
        choices=ELEMENTS,
        metavar="DTYPE",
        help="cast to this dtype; of several tensors, only those of its kind, such as the floats",
    )
    parser.add_argument("--byteorder", choices=["little", "big"], default="little", help="for npy, npz, HDF5 and Zarr")
    parser.add_argument("--mxnet-version", choices=VERSIONS, help="the record version, for old readers")
    parser.add_argument("--zarr-version", choices=FORMATS["zarr"].versions, help="by default, v3")
    parser.add_argument("--compress", action="store_true", help="for npz, HDF5 and Zarr")


def run(arguments: argparse.Namespace) -> int:
    settings = config()
    limit = min(settings.memory_limit, _MEMORY_LIMIT) if settings.spill_dir else None
    with config(memory_limit=limit), open_contents("convert", arguments.input) as contents:
        # Converting in place is safe only when everything is carried over, which an ONNX graph is not.
        if arguments.name or contents.may_hold_more:
            refuse_overwriting(arguments.input, arguments.output)
        written = convert(
            contents.select(keys_of(contents, arguments.name)),
            arguments.output,
            format=arguments.format,
            dtype=arguments.dtype,
            byteorder=arguments.byteorder,
            version=arguments.mxnet_version or arguments.zarr_version,
            compress=arguments.compress,
        )
    report_written(arguments.output, f"{count_of(len(written.tensors), 'tensor')}, {format_size(written.nbytes)}")
    return 0
