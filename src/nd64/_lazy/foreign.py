"""Other libraries' arrays, such as h5py's and Zarr's, read a few of their own chunks at a time."""

from __future__ import annotations

import contextlib
import math
import operator
from abc import ABC, abstractmethod
from collections import Counter, deque
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from nd64 import _core
from nd64._lazy.graph import Foreign

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import DType
    from nd64._lazy.view import Region

# How a reader will go through an array: in the order of its strides, by its first axis, or at random.
Walk: TypeAlias = Literal["stored", "rows", "scattered"]

_CELL_BYTES = 4 << 20  # enough to hide the cost of a call, and little enough to be in the cache when it is used
_POOL_BYTES = 128 << 20
_MOST_FETCHES = 3  # of one cell. `var` makes so many; more mean that the walk goes against the chunks

# Such arrays are in memory already, or like pandas' take slices for labels.
_NOT_TO_BE_SLICED = ("__array_interface__", "__dlpack__", "iloc")


class Sliceable(ABC):
    """One of our own. If it is `concurrent`, the cells that a walk will need next are read on other threads."""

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
        excess = -(-math.prod(parts) * leaf.dtype.itemsize // max(_core.memory_limit() // 8, 1))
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


class _Pool:
    """The cells that are at hand. The oldest makes way for the next."""

    def __init__(self, leaf: Foreign, region: Region, cell: list[int], order: list[int], sizes: Sequence[int]) -> None:
        """`sizes` are numbers of cells to hold, of which it takes the first that there is room for."""
        self._leaf, self._order, self._sizes = leaf, order, sizes
        self._region, self._cell = [region[axis] for axis in order], [cell[axis] for axis in order]
        self._grid = [-(-len(r) // step) for r, step in zip(self._region, self._cell, strict=True)]
        self._free: list[NDArray] = []
        self._held: deque[tuple[int, NDArray]] = deque()
        self._fetches: Counter[int] = Counter()

    def _grow_to(self, cells: int) -> None:
        if (more := cells - len(self._free) - len(self._held)) > 0:
            self._free.extend(_core.empty("lazy", (more, *self._cell), self._leaf.dtype))

    def _free_slot(self, place: Callable[[int, NDArray | None], None]) -> NDArray:
        for size in self._sizes[:-1]:
            with contextlib.suppress(MemoryError):
                self._grow_to(size)
                break
        self._sizes = self._sizes[-1:]
        self._grow_to(self._sizes[0])
        if self._free:
            return self._free.pop()
        oldest, slot = self._held.popleft()
        place(oldest, None)
        return slot

    def _read(self, cell: int) -> NDArray:
        corner = np.unravel_index(cell, self._grid)
        parts = [r[at * step : (at + 1) * step] for r, at, step in zip(self._region, corner, self._cell, strict=True)]
        box = [parts[self._order.index(axis)] for axis in range(len(parts))]
        key = tuple(slice(r.start, r[-1] + 1, r.step if r.step > 1 else None) for r in box)
        values = _core.asarray(self._leaf.array[key])
        wanted = self._leaf.dtype.name, tuple(map(len, box))
        if (found := (values.dtype.name, values.shape)) != wanted:
            raise ValueError(f"a slice of the {type(self._leaf.array).__name__} should be {wanted}, but is {found}")
        return _core.permute(values, self._order)

    def fetch(self, cell: int, place: Callable[[int, NDArray | None], None]) -> None:
        values = self._read(cell)
        self._fetches[cell] += 1
        if self._fetches[cell] == _MOST_FETCHES + 1:
            self._sizes = (math.prod(self._grid), *self._sizes)
        slot = self._free_slot(place)
        self._held.append((cell, slot))
        slot[tuple(map(slice, values.shape))] = values
        place(cell, slot)


def read_by_cells(leaf: Foreign, region: Region, walk: Walk) -> NDArray:
    """A region of a leaf as a computed array."""
    shape, cell = [len(r) for r in region], _cell_shape(leaf, region)
    grid = [-(-extent // step) for extent, step in zip(shape, cell, strict=True)]
    cells = math.prod(grid)
    affordable = max(min(_POOL_BYTES, _core.memory_room() // 4) // (math.prod(cell) * leaf.dtype.itemsize), 2)

    # A walk comes back to a cell until it has left that band of cells behind, so the band is what must be held.
    order = list(range(len(shape)))
    if walk == "stored" and cells // grid[0] > affordable:
        order.sort(key=lambda axis: -grid[axis])
    is_crossed = math.prod(cell[axis] for axis in order[:-1]) > 1
    band = cells // grid[order[0]] if is_crossed else 1
    enough = min(2 * (band + _core.threads()), cells)
    wanted = {"stored": (), "rows": (enough,), "scattered": (cells,)}[walk]
    pool = _Pool(leaf, region, cell, order, (*wanted, min(enough, affordable)))

    ordered = [[extents[axis] for axis in order] for extents in (shape, cell)]
    whole = _core.computed_foreign(
        ordered[0], leaf.dtype, ordered[1], pool.fetch, walk == "stored" and band > affordable
    )
    return _core.permute(whole, [order.index(axis) for axis in range(len(shape))])
