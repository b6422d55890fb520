"""Other libraries' arrays, such as h5py's and Zarr's, read a few of their own chunks at a time."""

from __future__ import annotations

import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from nd64 import _core
from nd64._lazy.cells import Pool, ReadAhead
from nd64._lazy.graph import Foreign

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import DType
    from nd64._lazy.view import Region

# How a reader will go through an array: in the order of its strides, by its first axis, or at random.
Walk: TypeAlias = Literal["stored", "rows", "scattered"]

_CELL_BYTES = 4 << 20  # enough to hide the cost of a call, and little enough to be in the cache when it is used
_POOL_BYTES = 128 << 20
_COPIES_IN_READING = 3  # of a cell: packed, unpacked, and in the result

# Such arrays are in memory already, or like pandas' take slices for labels.
_NOT_TO_BE_SLICED = ("__array_interface__", "__dlpack__", "iloc")


class Sliceable(ABC):
    """One of our own, whose slices nothing else changes. If it is `concurrent`, several threads gain by reading it."""

    shape: tuple[int, ...]
    dtype: DType
    chunks: tuple[int, ...] | None
    concurrent: bool

    @abstractmethod
    def __getitem__(self, box: tuple[slice, ...]) -> NDArray: ...


def is_sliceable(value: Any) -> bool:
    if any(hasattr(type(value), name) for name in _NOT_TO_BE_SLICED):
        return False
    return all(hasattr(value, name) for name in ("shape", "dtype", "__getitem__")) and bool(value.shape)


def as_leaf(value: Any, dtype: Any) -> Foreign:
    return Foreign(tuple(map(operator.index, value.shape)), _core.dtype(dtype), value)


def probed(value: Any) -> Foreign | None:
    """A leaf, if `value` may lie on disk and a trial shows that it can be sliced."""
    # Each slice of a Dask array could repeat the whole of its computation.
    if not is_sliceable(value) or (hasattr(type(value), "__dask_graph__") and value.__dask_graph__() is not None):
        return None
    try:
        np.dtype(value.dtype)
        corner = _core.as_numpy(value[(slice(0, 1),) * len(value.shape)])
        # The slice's dtype is the one that counts: netCDF unpacks scaled integers to floats.
        return as_leaf(value, corner.dtype) if corner.size == 1 else None
    except (TypeError, ValueError, LookupError, NotImplementedError):
        return None


def _chunk_of(leaf: Foreign) -> tuple[int, ...]:
    """What is best read whole. A chunk too large to hold is unpacked once for each of its parts, so they are few."""
    chunk = getattr(leaf.array, "chunks", ())
    is_regular = isinstance(chunk, tuple) and [type(extent) for extent in chunk] == [int] * len(leaf.shape)
    if not is_regular or 0 in chunk:
        return (1,) * len(leaf.shape)
    parts = list(chunk)
    for axis in range(len(parts)):
        excess = -(-math.prod(parts) * leaf.dtype.itemsize // max(_core.memory_limit() // 4, 1))
        parts[axis] = -(-parts[axis] // excess)
    return tuple(parts)


def aligned(leaf: Foreign, region: Region) -> Region:
    """`region`, grown to begin where a chunk does."""
    return tuple(
        range(r.start - r.start % step, r.stop) if r.step == 1 and len(r) > step else r
        for r, step in zip(region, _chunk_of(leaf), strict=True)
    )


def _cell_shape(leaf: Foreign, region: Region) -> list[int]:
    cell = [min(-(-step // r.step), len(r)) for r, step in zip(region, _chunk_of(leaf), strict=True)]
    elements = min(_CELL_BYTES, _core.memory_limit() // 64) // leaf.dtype.itemsize
    for axis in reversed(range(len(cell))):
        cell[axis] = min(cell[axis] * max(elements // math.prod(cell), 1), len(region[axis]))
    return cell


def _read_cell(leaf: Foreign, region: Region, cell: list[int], order: list[int], number: int) -> NDArray:
    """Cells are numbered, and their axes given, in `order`."""
    corner = np.unravel_index(number, [-(-len(region[axis]) // cell[axis]) for axis in order])
    places = [corner[order.index(axis)] for axis in range(len(cell))]
    box = [r[at * step : (at + 1) * step] for r, at, step in zip(region, places, cell, strict=True)]
    values = _core.asarray(leaf.array[tuple(slice(r.start, r[-1] + 1, r.step if r.step > 1 else None) for r in box)])
    wanted = leaf.dtype.name, tuple(map(len, box))
    if (found := (values.dtype.name, values.shape)) != wanted:
        raise ValueError(f"a slice of the {type(leaf.array).__name__} should be {wanted}, but is {found}")
    return _core.permute(values, order)


def read_by_cells(leaf: Foreign, region: Region, walk: Walk) -> NDArray:
    """A region of a leaf as a computed array."""
    shape, cell = [len(r) for r in region], _cell_shape(leaf, region)
    grid = [-(-extent // step) for extent, step in zip(shape, cell, strict=True)]
    cells = math.prod(grid)
    room = _core.memory_room() // (math.prod(cell) * leaf.dtype.itemsize)  # in cells
    affordable = max(min(_POOL_BYTES // (math.prod(cell) * leaf.dtype.itemsize), room // 4), 2)

    # A walk comes back to a cell until it has left that band of cells behind, so the band is what must be held.
    order = list(range(len(shape)))
    if walk == "stored" and cells // grid[0] > affordable:
        order.sort(key=lambda axis: -grid[axis])
    is_crossed = math.prod(cell[axis] for axis in order[:-1]) > 1
    band = cells // grid[order[0]] if is_crossed else 1
    enough = min(2 * (band + _core.threads()), cells)
    wanted = {"stored": (), "rows": (enough,), "scattered": (cells,)}[walk]
    ordered = [[extents[axis] for axis in order] for extents in (shape, cell)]
    read: Callable[[int], NDArray] = partial(_read_cell, leaf, region, cell, order)
    held, is_ours = min(enough, affordable), isinstance(leaf.array, Sliceable)
    if is_ours and leaf.array.concurrent and walk != "scattered" and _core.threads() > 1:
        # Twice the threads, since a reader also waits for the disk and for Python.
        readers = min(2 * _core.threads(), (room * 3 // 4 - held) // _COPIES_IN_READING, cells - 1)
        read = ReadAhead(read, cells, readers) if readers > 0 else read
    pool = Pool(read, cells, (ordered[1], leaf.dtype), (*wanted, held), adopts=is_ours)
    whole = _core.computed_foreign(
        ordered[0], leaf.dtype, ordered[1], pool.fetch, walk == "stored" and band > affordable
    )
    return _core.permute(whole, [order.index(axis) for axis in range(len(shape))])
