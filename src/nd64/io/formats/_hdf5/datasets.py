"""One dataset: mapped if its values lie in a file as they would in memory, and otherwise read by h5py."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any

import h5py
import numpy as np

from nd64.io._interface import packing
from nd64.io._interface.chunked import Chunked
from nd64.io._interface.stored import Raw, Stored, Unsupported, checked_header
from nd64.io._tensors.elements import ELEMENTS, byteorder_of
from nd64.io._tensors.errors import quote
from nd64.io._tensors.tensor import Block, Box, Header

from . import chunks, matlab
from .links import Links, Place, is_at_its_path, opened, text_of

_KINDS = {"S": "string", "O": "object", "V": "structured", "M": "datetime"}
_LAYOUTS = {h5py.h5d.COMPACT: "compact", h5py.h5d.CONTIGUOUS: "contiguous", h5py.h5d.VIRTUAL: "virtual"}


class _Dataset(Chunked):
    """The file is opened for each read, so nothing of h5py's outlives one."""

    def __init__(self, place: Place, dataset: h5py.Dataset, label: str, header: Header, dtype: np.dtype[Any]) -> None:
        super().__init__(place.source, label, header, byteorder_of(dtype))
        self.storage = _LAYOUTS.get(dataset.id.get_create_plist().get_layout(), self.storage)
        self.chunks = dataset.chunks and dataset.chunks + header.shape[dataset.ndim :]
        self._path, self._rank, self._dtype, self._form = place.path, dataset.ndim, dtype, _form_of(dataset)
        self._is_unpacked_here = _is_plain(dataset) and dtype == dataset.dtype and chunks.suits(dataset)

    @contextmanager
    def _opened(self) -> Iterator[h5py.Dataset]:
        with opened(self.source) as file:
            dataset = file.get(self._path)
            is_lost = self.storage == "virtual" and not is_at_its_path(self.source)
            if is_lost or not isinstance(dataset, h5py.Dataset) or _form_of(dataset) != self._form:
                raise self.source.error(f"{self.label} was replaced or removed while it was being read")
            yield dataset

    def _fill(self, out: Block, box: Box) -> None:
        if self._is_unpacked_here and chunks.fill(out, self._opened(), box):
            return
        with self._opened() as dataset:
            values = np.asarray(dataset[box[: self._rank]]).view(self._dtype)
        # Further axes are those of an element that is itself an array.
        out[...] = values[(slice(None),) * self._rank + box[self._rank :]]


def _form_of(dataset: h5py.Dataset) -> tuple[object, ...]:
    return dataset.shape, dataset.dtype, dataset.chunks, chunks.filters_of(dataset)


def _is_plain(dataset: h5py.Dataset) -> bool:
    """Whether its elements are stored as NumPy has them, unlike integers of 12 bits, say."""
    return bool(dataset.id.get_type() == h5py.h5t.py_create(dataset.dtype, logical=True))


def _numeric(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """h5py knows its own spelling of complex numbers, but not MATLAB's."""
    for spelling in ("<f4", ">f4", "<f8", ">f8"):
        if dtype == np.dtype([("real", spelling), ("imag", spelling)]):
            return np.dtype(f"{spelling[0]}c{dtype.itemsize}")
    return dtype


def _missing_filter(properties: Any) -> str | None:
    for code, _, _, name in map(properties.get_filter, range(properties.get_nfilters())):
        if not h5py.h5z.filter_avail(code):
            with suppress(ImportError):
                import_module("hdf5plugin")
        if not h5py.h5z.filter_avail(code):
            return f"needs the filter {code}, {quote(text_of(name))}; try `pip install hdf5plugin`"
    return None


def _check_sources(place: Place, properties: Any, links: Links) -> None:
    """HDF5 would read a virtual dataset's sources from anywhere, and take a missing one for fill values."""
    place.source.locate(".")
    for index in range(properties.get_virtual_count()):
        file, path = properties.get_virtual_filename(index), properties.get_virtual_dsetname(index)
        if "%" in file + path:
            raise place.source.error("its sources are named by a pattern")
        root = links.root(place.source if file == "." else place.source.neighbour(file, links_may_leave=False))
        part = links.follow(root, path.encode())
        own = part.id.get_create_plist()
        if part.source is not root.source or own.get_layout() == h5py.h5d.VIRTUAL or own.get_external_count():
            raise place.source.error(f"its source {quote(path)} is itself kept in other datasets or files")


def _stored(place: Place, dataset: h5py.Dataset, label: str, links: Links) -> Stored | Unsupported:
    source, dtype = place.source, _numeric(dataset.dtype.base)
    shape = (*(dataset.shape or ()), *dataset.dtype.shape)
    if dataset.shape is None:
        return Unsupported(source, label, dtype.name, (), "has no shape and no values")
    if dtype.name not in ELEMENTS:
        kind = "string" if h5py.check_string_dtype(dtype) else _KINDS.get(dtype.kind, dtype.name)
        return Unsupported(source, label, kind, shape, f"has the dtype {kind}")
    header, properties = checked_header(source, label, ELEMENTS[dtype.name], shape), place.id.get_create_plist()
    if reason := _missing_filter(properties):
        return Unsupported(source, label, dtype.name, shape, reason)

    is_plain, byteorder = _is_plain(dataset), byteorder_of(dtype)
    if properties.get_external_count():
        file, offset, size = properties.get_external(0)
        if not is_plain or size < header.nbytes:
            return Unsupported(source, label, dtype.name, shape, "is kept outside the file, in parts or in an odd type")
        return Raw(source.neighbour(os.fsdecode(file), links_may_leave=False), label, header, offset, byteorder)
    if properties.get_layout() == h5py.h5d.VIRTUAL:
        _check_sources(place, properties, links)
    elif (
        is_plain and properties.get_layout() == h5py.h5d.CONTIGUOUS and 0 < place.id.get_storage_size() == header.nbytes
    ):
        return Raw(source, label, header, place.id.get_offset(), byteorder)
    return _Dataset(place, dataset, label, header, dtype)


def read_dataset(place: Place, links: Links) -> Stored | Unsupported:
    dataset = h5py.Dataset(place.id)
    stored = _stored(place, dataset, place.label, links)
    if isinstance(stored, Unsupported):
        return stored
    attributes = dataset.attrs
    if matlab.CLASS in attributes:
        return matlab.as_matlab_has_it(stored, attributes)
    return packing.unpacked(stored, {name: attributes[name] for name in packing.ATTRIBUTES if name in attributes})
