"""A zip of npy members, as NumPy, SciPy's sparse matrices and MXNet 2 use it. `members` is imported on first use."""

from typing import Any

from nd64.io._files.output import Destination
from nd64.io._files.source import Source
from nd64.io._interface.contents import Contents
from nd64.io._interface.format import WritableFormat
from nd64.io._tensors.tensor import Bundle
from nd64.io.formats import _npy

from .zip_writer import END_SIGNATURE, LOCAL_SIGNATURE


def _read(source: Source) -> Contents:
    from .members import read

    return read(source)


def _write(destination: Destination, bundle: Bundle, **options: Any) -> None:
    from .members import write

    write(destination, bundle, **options)


FORMAT = WritableFormat(
    name="npz",
    recognises=lambda head: head.startswith((LOCAL_SIGNATURE, END_SIGNATURE)),
    read=_read,
    extensions=(".npz",),
    dtypes=_npy.DTYPES,
    write=_write,
    options=("byteorder", "compress"),
    can_be_filled=False,
)
