"""One array of a Zarr store."""

import base64
import posixpath
import struct
import warnings
from contextlib import suppress
from typing import Any

import numpy as np
import zarr
from zarr.core.buffer import default_buffer_prototype
from zarr.storage import StorePath

from nd64.io._interface import packing
from nd64.io._interface.chunked import Chunked, blaming
from nd64.io._interface.stored import Stored, Unsupported, checked_header
from nd64.io._tensors.elements import ELEMENTS, ByteOrder
from nd64.io._tensors.errors import quote
from nd64.io._tensors.tensor import Block, Box, Header, tensor_label

from .stores import Keys


class _Array(Chunked):
    def __init__(self, store: Keys, key: str, array: Any, label: str, header: Header, byteorder: ByteOrder) -> None:
        super().__init__(store.source, label, header, byteorder)
        self.chunks = array.chunks
        if min(self.chunks or [1]) < 1:
            raise self.source.error(f"{label} has the impossible chunks {quote(self.chunks)}")
        self._store, self._key, self._array, self._version = store, key, array, store.version(key)

    def _fill(self, out: Block, box: Box) -> None:
        self._array.get_basic_selection(box, out=default_buffer_prototype().nd_buffer.from_numpy_array(out))
        # Afterwards, since a chunk that has vanished reads as fill values.
        if self._store.version(self._key) != self._version:
            raise self.source.error(f"{self.label} was replaced or removed while it was being read")


def _settings(document: Any, key: str) -> list[Any]:
    """The values of a key at any depth, since codecs can hold codecs."""
    found, unvisited = [], [document]
    while unvisited:
        if isinstance(part := unvisited.pop(), dict):
            found += [part[key]] if key in part else []
            unvisited += part.values()
        elif isinstance(part, list):
            unvisited += part
    return found


def _packing(document: dict[str, Any], attributes: dict[str, Any]) -> dict[str, Any]:
    """xarray keeps _FillValue as Zarr 2's own fill value, and in Zarr 3 spells a float in base64."""
    found = {name: attributes[name] for name in packing.ATTRIBUTES if attributes.get(name) is not None}
    if "_ARRAY_DIMENSIONS" in attributes and isinstance(document.get("fill_value"), int | float):
        found.setdefault("_FillValue", document["fill_value"])
    if isinstance(spelled := found.get("_FillValue"), str):
        with suppress(ValueError, struct.error):
            found["_FillValue"] = float(spelled) if spelled == "NaN" else struct.unpack("<d", base64.b64decode(spelled))
    return found


def read_array(store: Keys, key: str, document: dict[str, Any], attributes: dict[str, Any]) -> Stored | Unsupported:
    """`document` is what `key` holds."""
    source, path = store.source, posixpath.dirname(key)
    label = tensor_label(path) if path else "the array"
    coding = {name: value for name, value in document.items() if name != "attributes"}
    codecs = [name for field in ("id", "name") for name in _settings(coding, field) if isinstance(name, str)]
    if any("pickle" in name.lower() for name in codecs):
        return Unsupported(source, label, "object", (), "holds pickles, which are never loaded")
    with blaming(source, label), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of codecs and types that other programs may lack
        array = zarr.Array.from_dict(StorePath(store, path), document)
        dtype = np.dtype(array.dtype)
        if dtype.name not in ELEMENTS or ELEMENTS[dtype.name].is_small_float:
            return Unsupported(source, label, dtype.name, array.shape, f"has the dtype {quote(dtype.name)}")
        header = checked_header(source, label, ELEMENTS[dtype.name], array.shape)
        is_big = str(document.get("dtype")).startswith(">") or "big" in _settings(coding, "endian")
        stored = _Array(store, key, array, label, header, "big" if is_big else "little")
        return packing.unpacked(stored, _packing(document, attributes))
