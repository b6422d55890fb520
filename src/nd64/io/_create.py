"""`create`: a file of zeros that is filled in place."""

import operator
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import DTypeLike

from nd64._base.array import NDArray

from ._files.atomic import replacing
from ._files.disk import guarantee
from ._files.output import is_gzip_name
from ._files.source import Source
from ._files.special import is_special
from ._interface.format import WritableFormat
from ._interface.stored import Raw
from ._load import load
from ._naming import choose_format, warn_if_misnamed
from ._open import PathLike
from ._save import write_bundle
from ._tensors.elements import ELEMENTS, NATIVE
from ._tensors.limits import MAX_ARRAY_BYTES, MAX_RANK
from ._tensors.tensor import Bundle, Header, Zeros
from .formats._table import FOR_ONE_ARRAY


def create(path: PathLike, shape: int | Iterable[int], dtype: DTypeLike = np.float64) -> NDArray:
    """Create a file of zeros, replacing any old one, and return it as a writable mapped array.

    The extension picks the format. If that format cannot be filled in place, as npz and gzip never can, the file
    is an npy in this host's byte order, with a warning.

    The disk space is reserved at once, so filling the array cannot run out of it; if there is too little,
    OSError gives the sizes. `flush()` waits for changes to be on disk.
    """
    name = os.fsdecode(path)
    # NumPy knows the names of bfloat16 and float8 only once ml_dtypes is imported.
    dtype_name = dtype if isinstance(dtype, str) and dtype in ELEMENTS else np.dtype(dtype).name
    chosen = choose_format(None, name, "array")
    if chosen is not FOR_ONE_ARRAY and _can_be_mapped(chosen, name, dtype_name):
        write_bundle(name, Bundle("array", [], [Zeros(new_header(shape, dtype_name, chosen), name)]), chosen)
        loaded = load(name, mmap="r+")
        array: NDArray = loaded[0] if isinstance(loaded, list) else loaded
        return array
    warn_if_misnamed("create", name, FOR_ONE_ARRAY.name)
    with creating_npy(name, shape, dtype_name) as array:
        return array


def _can_be_mapped(chosen: WritableFormat, path: str, dtype: str) -> bool:
    if not chosen.can_be_filled or is_gzip_name(path) or is_special(path) or dtype not in chosen.dtypes:
        return False
    return ELEMENTS[dtype].stored_as("little").isnative


@contextmanager
def creating_npy(path: str, shape: int | Iterable[int], dtype: str) -> Iterator[NDArray]:
    """Like `create`, but the file takes its name only if the block that fills it succeeds."""
    header = new_header(shape, dtype)
    preamble = FOR_ONE_ARRAY.encode_preamble(header, NATIVE)
    with open(path, "w+b") if os.path.isfile(path) and is_special(path) else replacing(path) as file:
        file.write(preamble)
        file.flush()
        guarantee(file.fileno(), len(preamble), header.nbytes, path)
        yield Raw(Source(path, file.fileno(), path), "the array", header, len(preamble), NATIVE).view("r+")


def new_header(shape: int | Iterable[int], dtype: str, chosen: WritableFormat = FOR_ONE_ARRAY) -> Header:
    extents = tuple(map(operator.index, shape if isinstance(shape, Iterable) else [shape]))
    if dtype not in chosen.dtypes:
        raise TypeError(f"create: an {chosen.name} file cannot hold {dtype}")
    header = Header(ELEMENTS[dtype], extents)
    if len(extents) > MAX_RANK or min(extents, default=0) < 0 or header.span > MAX_ARRAY_BYTES:
        raise ValueError(f"create: no {dtype} array can have the shape {extents}")
    return header
