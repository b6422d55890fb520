"""`load`: a tensor in a file, as chunks that each worker maps or decodes for itself."""

# mypy: allow-untyped-calls

import os
import weakref
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import dask.array as da
from dask.tokenize import tokenize

from nd64 import _core
from nd64._base.array import NDArray
from nd64._base.typing import DType
from nd64.io import FormatError
from nd64.io._bookmark import Bookmark
from nd64.io._interface.contents import Contents, Keys
from nd64.io._interface.stored import Raw
from nd64.io._open import PathLike, open_contents
from nd64.io._tensors.elements import ELEMENTS

from ._chunk_type import meta
from ._workers import fit_cluster, fit_this_worker, open_shared


class _Version(NamedTuple):
    """One state of a file. Device and inode numbers would differ from host to host."""

    path: str
    size: int
    modified: int

    @classmethod
    def of(cls, path: str, fd: int) -> Self:
        status = os.fstat(fd)
        return cls(path, status.st_size, status.st_mtime_ns)


# A worker can have more chunks than a process may have mappings.
_mappings: weakref.WeakValueDictionary[_Version, NDArray] = weakref.WeakValueDictionary()


def _mapping(version: _Version) -> NDArray:
    fd = open_shared(version.path, os.O_RDONLY)
    try:
        if _Version.of(version.path, fd) != version:
            raise FormatError(f"{version.path}: the size or time of the file has changed since it was loaded")
        mapping = _mappings.get(version)
        if mapping is None:
            mapping = _mappings[version] = _core.map_file(fd, "r", version.path)
        return mapping
    finally:
        os.close(fd)


@dataclass(frozen=True)
class _TensorInFile:
    """Where a tensor's values are, which is all that the graph holds. Indexing it gives a chunk."""

    file: _Version
    offset: int
    element: str
    shape: tuple[int, ...]
    fortran: bool
    byteorder: Any
    chunks = None

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def dtype(self) -> DType:
        return ELEMENTS[self.element].loaded_dtype

    def __getitem__(self, key: Any) -> NDArray:
        fit_this_worker()
        element = ELEMENTS[self.element]
        chunk = _core.view_bytes(_mapping(self.file), self.offset, self.shape, element.carrier, self.fortran)[key]
        if not element.stored_as(self.byteorder).isnative:  # decided here, since hosts may differ
            chunk = _core.copy(chunk)
            _core.byteswap(chunk, chunk)
        return element.interpret(chunk)


@dataclass(frozen=True)
class _EncodedTensor:
    """A tensor whose file each task opens and parses for itself."""

    bookmark: Bookmark
    shape: tuple[int, ...]
    dtype: DType
    chunks: tuple[int, ...] | None

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __getitem__(self, key: Any) -> NDArray:
        fit_this_worker()
        os.close(open_shared(self.bookmark.path, os.O_RDONLY))  # for its advice if this worker cannot see the file
        return self.bookmark.lazy()[key].compute()


def locate(path: str, contents: Contents, keys: Keys, selector: str) -> _TensorInFile | _EncodedTensor:
    """Find the one tensor that `keys` select. `selector` is the caller's way to choose among several."""
    name, tensor = contents.source.name, contents.select(keys).only(selector)
    if not tensor.divisible or contents.gzipped or not (os.path.isfile(path) or os.path.isdir(path)):
        storage = "gzipped" if contents.gzipped else "in a stream" if tensor.divisible else tensor.storage
        raise ValueError(f"{name}: workers cannot map {tensor.label}, which is {storage}; `nd64 convert` it to npy")
    header = tensor.header
    header.element.warn_if_widened(name, stacklevel=3)
    if not isinstance(tensor, Raw) or tensor.source.path is None:
        return _EncodedTensor(Bookmark.of(path, keys, tensor), header.shape, header.element.loaded_dtype, tensor.chunks)
    with tensor.source.descriptor() as fd:
        version = _Version.of(os.path.abspath(tensor.source.path), fd)
    return _TensorInFile(version, tensor.offset, header.element.name, header.shape, header.fortran, tensor.byteorder)


def in_chunks(tensor: _TensorInFile | _EncodedTensor, chunks: Any) -> da.Array:
    fit_cluster()
    # Dask cannot choose sizes for an array without elements.
    wanted = -1 if 0 in tensor.shape else chunks
    chunks = da.core.normalize_chunks(wanted, tensor.shape, dtype=tensor.dtype, previous_chunks=tensor.chunks)
    array: da.Array = da.from_array(
        tensor,
        chunks,
        name=f"load-{tokenize(repr(tensor), chunks)}",
        asarray=False,
        fancy=False,
        meta=meta(tensor.ndim, tensor.dtype),
        inline_array=True,
    )
    return array


def load(path: PathLike, chunks: Any = "auto", *, name: str | int | None = None) -> da.Array:
    """A tensor in any file that `nd64.load` reads, as a Dask array. No values are read yet.

    A chunk is a read-only view of the file, mapped by the worker that needs it, or a copy if the tensor is
    chunked, quantized or in the other byte order. The client and every worker must see the file at the same path.

    Args:
        path: The file.
        chunks: Anything that `dask.array.from_array` takes.
        name: The tensor's name, or its position in a list, if the file holds several.

    Raises:
        ValueError: The tensor is gzipped, deflated or sparse, so a part of it cannot be read alone.
        FormatError: The file is damaged or, at the time of computing, has changed.
        KeyError: `name` is not in the file.
    """
    with open_contents("load", os.fsdecode(path)) as contents:
        tensor = locate(os.fsdecode(path), contents, name, "name=")
    return in_chunks(tensor, chunks)
