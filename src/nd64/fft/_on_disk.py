"""Reaching the lines of an array on disk without passing over its file once for every few of them."""

from __future__ import annotations

import contextlib
import itertools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from nd64 import _core

if TYPE_CHECKING:
    from nd64._base.array import NDArray

_PART_POINTS = 1 << 16  # about as many as are transformed at a time
_SHORTEST_RUN = 512  # elements; shorter stretches of a file use too little of each page
_TILE_ELEMENTS = 1 << 19  # room for long runs along two axes at once


def _finest_first(x: NDArray) -> list[int]:
    return sorted(range(x.ndim), key=lambda axis: abs(x.strides[axis]) or math.inf)


def _is_scattered(x: NDArray) -> bool:
    """Whether the lines that are transformed together lie in slivers all over `x`."""
    finer = list(itertools.takewhile(lambda axis: axis != x.ndim - 1, _finest_first(x)))
    across, together = math.prod(x.shape[axis] for axis in finer), max(_PART_POINTS // x.shape[-1], 1)
    return together < min(across, _SHORTEST_RUN)


def _copy_in_tiles(target: NDArray, source: NDArray) -> None:
    """Through memory, in tiles that have long runs in both, so that each is passed over once."""
    tile = [1] * source.ndim
    for x, volume in (source, _SHORTEST_RUN), (target, _TILE_ELEMENTS), (source, _TILE_ELEMENTS):
        for axis in _finest_first(x):
            tile[axis] = max(tile[axis], min(x.shape[axis], volume * tile[axis] // math.prod(tile)))
    buffer = _core.asarray(np.empty(tile, source.dtype))
    for corner in itertools.product(*map(range, [0] * source.ndim, source.shape, tile)):
        box = tuple(slice(at, at + extent) for at, extent in zip(corner, tile, strict=True))
        values = buffer[tuple(map(slice, source[box].shape))]
        values[...] = source[box]
        target[box] = values


def _stand_in(name: str, x: NDArray) -> NDArray:
    """Room for an array on disk with contiguous lines, if it needs that and may have it. Otherwise the array."""
    with contextlib.suppress(MemoryError):
        if _is_scattered(x):
            return _core.empty(name, x.shape, x.dtype)
    return x


def with_whole_lines(name: str, lines: NDArray, target: NDArray, work: Callable[[NDArray, NDArray], None]) -> None:
    """Calls `work(lines, target)`, with a stand-in for either if its lines are scattered over a file."""
    if not (_core.is_on_disk(lines) or _core.is_on_disk(target)):
        work(lines, target)
        return
    source, sink = (_stand_in(name, x) if _core.is_on_disk(x) else x for x in (lines, target))
    if source is not lines:
        _copy_in_tiles(source, lines)
    work(source, sink)
    if sink is not target:
        _copy_in_tiles(target, sink)
