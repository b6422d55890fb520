"""Other libraries' arrays, such as h5py's and Zarr's, read a few of their own chunks at a time."""

from __future__ import annotations

import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import numpy as np

from nd64 import _core
from nd64._lazy.cells import Pool, ReadAhead
from nd64._lazy.graph import Foreign
from nd64._runtime.settings import config

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import DType
    from nd64._lazy.view import Region

# How a reader will go through an array: in the order of its strides, by its first axis, by its longest, as products
# and factorizations do, or at random.
Walk: TypeAlias = Literal["stored", "rows", "lengthwise", "scattered"]

_CELL_BYTES = 4 << 20  # enough to hide the cost of a call, and little enough to be in the cache when it is used
_POOL_BYTES = 128 << 20
_COPIES_IN_UNPACKING = 4  # of a chunk: packed, unpacked, and as much again that malloc holds on to
_BAND_SHARE = 0.4  # of the room, so that two operands leave some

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
    """A thin slice counts for the whole chunks that it takes to read."""
    chunk = _chunk_of(leaf)
    counts, elements = [1] * len(chunk), min(_CELL_BYTES, _core.memory_limit() // 64) // leaf.dtype.itemsize
    taken = [-(-step // r.step) for r, step in zip(region, chunk, strict=True)]
    for axis in reversed(range(len(chunk))):
        affordable = max(elements // (math.prod(chunk) * math.prod(counts)), 1)
        counts[axis] = min(affordable, -(-len(region[axis]) // taken[axis]))
    return [min(count * step, len(r)) for count, step, r in zip(counts, taken, region, strict=True)]


class _Cells(NamedTuple):
    """A region's cells, and the order of their axes."""

    extents: list[int]
    shape: list[int]
    order: list[int]
    itemsize: int

    @property
    def grid(self) -> list[int]:
        return [-(-extent // step) for extent, step in zip(self.extents, self.shape, strict=True)]

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.itemsize

    @property
    def band(self) -> int:
        """A walk comes back to a cell until it has left so many behind, so they are what must be held."""
        is_crossed = math.prod(self.shape[axis] for axis in self.order[:-1]) > 1
        return math.prod(self.grid[axis] for axis in self.order[1:]) if is_crossed else 1


def _arrange(leaf: Foreign, region: Region, walk: Walk, room: int) -> _Cells:
    cells = _Cells([len(r) for r in region], _cell_shape(leaf, region), list(range(len(region))), leaf.dtype.itemsize)
    if 2 * math.prod(cells.grid[1:]) * cells.nbytes <= min(_POOL_BYTES, room // 4):  # threads may be in two bands
        return cells
    if walk == "stored":
        cells.order.sort(key=lambda axis: -cells.grid[axis])
    elif walk == "lengthwise":
        cells.order.sort(key=lambda axis: -cells.extents[axis])
    if walk in ("rows", "lengthwise") and cells.band > 1 and not config().spill_dir:
        # A band that cannot be held is read in layers, at the price of unpacking its chunks once for each.
        layers = -(-(cells.band + 1) * cells.nbytes // max(int(room * _BAND_SHARE), 1))
        cells.shape[cells.order[0]] = -(-cells.shape[cells.order[0]] // layers)
    return cells


def _read_cell(leaf: Foreign, region: Region, cells: _Cells, number: int) -> NDArray:
    box, grid = list(region), cells.grid
    for axis in reversed(cells.order):
        number, at = divmod(number, grid[axis])
        box[axis] = region[axis][at * cells.shape[axis] :][: cells.shape[axis]]
    values = _core.asarray(leaf.array[tuple(slice(r.start, r[-1] + 1, r.step if r.step > 1 else None) for r in box)])
    wanted = leaf.dtype.name, tuple(map(len, box))
    if (found := (values.dtype.name, values.shape)) != wanted:
        raise ValueError(f"a slice of the {type(leaf.array).__name__} should be {wanted}, but is {found}")
    return _core.permute(values, cells.order)


def read_by_cells(leaf: Foreign, region: Region, walk: Walk) -> NDArray:
    """A region of a leaf as a computed array."""
    room, threads = _core.memory_room(), _core.threads()
    cells = _arrange(leaf, region, walk, room)
    count, enough = math.prod(cells.grid), min(2 * (cells.band + threads), math.prod(cells.grid))
    usual = min(enough, max(min(_POOL_BYTES, room // 4) // cells.nbytes, 2))
    most = max(min(enough, int(room * _BAND_SHARE) // cells.nbytes), usual)
    # What is wanted beyond the usual may spill.
    needed = most if most > cells.band or not config().spill_dir else enough
    wanted = {"stored": usual, "rows": needed, "lengthwise": needed, "scattered": count}[walk]

    read: Callable[[int], NDArray] = partial(_read_cell, leaf, region, cells)
    is_ours = isinstance(leaf.array, Sliceable)
    if is_ours and leaf.array.concurrent and walk != "scattered" and threads > 1:
        spare = room * 3 // 4 - min(wanted, most) * cells.nbytes
        unpacked = max(cells.nbytes, math.prod(leaf.array.chunks or ()) * cells.itemsize)
        # Twice the threads, since a reader also waits for the disk and for Python.
        if (readers := min(2 * threads, spare // (_COPIES_IN_UNPACKING * unpacked + cells.nbytes), count - 1)) > 0:
            read = ReadAhead(read, count, readers)

    extents, shape = ([own[axis] for axis in cells.order] for own in (cells.extents, cells.shape))
    pool = Pool(read, count, (shape, leaf.dtype), (wanted, usual) if wanted > usual else (usual,), adopts=is_ours)
    whole = _core.computed_foreign(extents, leaf.dtype, shape, pool.fetch, walk == "stored" and 2 * cells.band > usual)
    return _core.permute(whole, [cells.order.index(axis) for axis in range(len(region))])
