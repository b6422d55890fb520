"""Other libraries' arrays that lie on disk, such as h5py's and Zarr's, read a slice at a time."""

import math
import operator
from collections.abc import Iterator
from typing import Any

import numpy as np

from nd64._core import memory_room
from nd64._ops.blocks import blocks
from nd64._ops.creation import empty
from nd64._runtime.settings import config

from .tensor import BLOCK_BYTES, ArrayTensor, Block, Box, Header, Shape, Tensor

# Such arrays are in memory already, or like pandas' take slices for labels.
_NOT_TO_BE_SLICED = ("__array_interface__", "__dlpack__", "iloc")


def as_tensor(value: Any) -> Tensor:
    """Wrap what a user gives to be saved, without reading or copying an array."""
    if not _may_be_on_disk(value):
        return ArrayTensor.of(value)
    try:
        np.dtype(value.dtype)
        shape = tuple(map(operator.index, value.shape))
        corner = value[(slice(0, 1),) * len(shape)]
    except (TypeError, ValueError, LookupError, NotImplementedError):
        return ArrayTensor.of(value)
    # The slice's dtype is the one that counts: netCDF unpacks scaled integers to floats.
    first = ArrayTensor.of(corner).header
    return _Sliced(value, Header(first.element, shape)) if shape and first.size == 1 else ArrayTensor.of(value)


def _may_be_on_disk(value: Any) -> bool:
    if any(hasattr(type(value), name) for name in _NOT_TO_BE_SLICED):
        return False
    # Each slice of a Dask array could repeat the whole of its computation.
    if hasattr(type(value), "__dask_graph__") and value.__dask_graph__() is not None:
        return False
    return all(hasattr(value, name) for name in ("shape", "dtype", "__getitem__"))


class _Sliced(Tensor):
    def __init__(self, array: Any, header: Header) -> None:
        self.header = header
        self._array = array
        self._block_size = BLOCK_BYTES // header.element.itemsize

    def in_c_order(self) -> Tensor:
        return self

    def blocks(self) -> Iterator[Block]:
        chunk = self._chunk_to_keep_whole()
        for piece in self._bands(chunk) if chunk else map(self._read, blocks(self.header.shape, self._block_size)):
            yield from piece.in_c_order().blocks()

    def _chunk_to_keep_whole(self) -> Shape | None:
        """The shape of the store's chunks, if reading in C order would unpack each of them many times."""
        chunk, shape = getattr(self._array, "chunks", None), self.header.shape
        if not isinstance(chunk, tuple) or [type(extent) for extent in chunk] != [int] * len(shape):
            return None
        band_bytes = self.header.nbytes // shape[0] * chunk[0]
        has_room = config().spill_dir or band_bytes <= memory_room() // 2
        return chunk if math.prod(chunk[:-1]) > 1 and has_room else None

    def _bands(self, chunk: Shape) -> Iterator[ArrayTensor]:
        """Whole rows of chunks, gathered in an array of ours, which spills if it must."""
        element, (length, *row_shape) = self.header.element, self.header.shape
        height = chunk[0] * max(1, self._block_size // (chunk[0] * math.prod(row_shape)))
        buffer = empty((min(height, length), *row_shape), dtype=element.carrier)
        for top in range(0, length, height):
            band = buffer[: length - top]
            for rows, *others in _whole_chunks(band.shape, chunk, self._block_size):
                band[(rows, *others)] = self._read((slice(top + rows.start, top + rows.stop), *others)).native()
            yield ArrayTensor(element, band)

    def _read(self, box: Box) -> ArrayTensor:
        piece = ArrayTensor.of(self._array[box])
        wanted = self.header.element.name, tuple(part.stop - part.start for part in box)
        if (found := (piece.header.element.name, piece.header.shape)) != wanted:
            raise ValueError(f"save: a slice of the {type(self._array).__name__} should be {wanted}, but is {found}")
        return piece


def _whole_chunks(shape: Shape, chunk: Shape, size: int) -> Iterator[Box]:
    """Cover a shape with boxes that cut no chunk, of about `size` elements."""
    grid = [-(-extent // step) for extent, step in zip(shape, chunk, strict=True)]
    for box in blocks(grid, max(1, size // math.prod(chunk))):
        yield tuple(
            slice(part.start * step, min(part.stop * step, extent))
            for part, step, extent in zip(box, chunk, shape, strict=True)
        )
