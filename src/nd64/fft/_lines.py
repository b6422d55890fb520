"""Transforming the last axis of an array with NumPy's pocketfft, a few lines at a time on our threads."""

from __future__ import annotations

import contextlib
import itertools
import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from nd64 import _core
from nd64._base.dtypes import complex64, inexact_dtype, real_dtype
from nd64._ops.blocks import blocks
from nd64._ops.views import permute_dims

if TYPE_CHECKING:
    from numpy.typing import NDArray as NumPyArray

    from nd64._base.array import NDArray
    from nd64._base.typing import DType

Norm = Literal["backward", "ortho", "forward"]
_Box = tuple[slice, ...]

PART_POINTS = 1 << 16  # in one task: enough to hide the cost of calling NumPy

# Measured peaks with NumPy 2.4, which does single precision in double: a line, its result and the work space.
_BYTES_PER_POINT = 80
_BYTES_PER_POINT_BY_CONVOLUTION = 176

# The work space that is granted however little room the arrays have left: the larger of these.
_GRANTED_BYTES = 32 << 20
_GRANTED_PART_OF_LIMIT = 8  # one part in so many

_SHORTEST_RUN = 512  # elements; shorter stretches of a file use too little of each page
_TILE_ELEMENTS = 1 << 19  # room for long runs along two axes at once


def _has_large_prime_factor(n: int) -> bool:
    """Above the square root, for which pocketfft may turn to a convolution of twice the length."""
    rest, factor = n, 2
    while factor * factor <= rest:
        if rest % factor:
            factor += 1
        else:
            rest //= factor
    return rest * rest > n


def _parts_that_fit(n: int) -> int:
    """Some memory is granted even if arrays have taken the whole limit, as other scratch is."""
    per_point = _BYTES_PER_POINT_BY_CONVOLUTION if _has_large_prime_factor(n) else _BYTES_PER_POINT
    room = max(_core.memory_room(), _core.memory_limit() // _GRANTED_PART_OF_LIMIT, _GRANTED_BYTES)
    return room // max(n * per_point, PART_POINTS * _BYTES_PER_POINT)


def line_fits(n: int) -> bool:
    return n <= PART_POINTS or _parts_that_fit(n) > 0


def spectrum_dtype(name: str, x: NDArray) -> DType:
    return _core.result_dtype(name, inexact_dtype(x.dtype), complex64)


def _finest_first(x: NDArray) -> list[int]:
    return sorted(range(x.ndim), key=lambda axis: abs(x.strides[axis]) or math.inf)


def _is_scattered(x: NDArray, part: _Box) -> bool:
    """Whether every part like this one lies in slivers all over `x`."""
    run, extents = 1, x[part].shape
    for axis in _finest_first(x):
        run *= extents[axis]
        if extents[axis] < x.shape[axis]:
            return run < _SHORTEST_RUN
    return False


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


def _stand_in(name: str, x: NDArray, part: _Box) -> NDArray:
    """Room for an array on disk with contiguous lines, if it needs that and may have it. Otherwise the array."""
    with contextlib.suppress(MemoryError):
        if _is_scattered(x, part):
            return _core.empty(name, x.shape, x.dtype)
    return x


def _pocketfft(name: str, values: NumPyArray[Any], n: int, norm: Norm) -> NumPyArray[Any]:
    """It normalises last, so its sums can overflow where the result fits. Those are done again, scaled down."""
    transform = getattr(np.fft, name)
    try:
        with np.errstate(all="ignore", over="raise"):
            return np.asarray(transform(values, n, -1, norm))
    except FloatingPointError:
        headroom = 4.0 ** (n.bit_length() + 1)
    with np.errstate(all="ignore"):
        result = transform(values, n, -1, norm)
        np.copyto(result, transform(values / headroom, n, -1, norm) * headroom, where=~np.isfinite(result))
    return np.asarray(result)


def _in_parallel(name: str, work: Callable[[_Box], None], parts: Sequence[_Box], threads: int) -> None:
    """On at most so many threads, and the same ones throughout, since malloc keeps what each has freed."""
    if threads <= 1:
        for part in parts:
            work(part)
    elif threads >= min(_core.threads(), len(parts)):
        _core.parallel(name, lambda index: work(parts[index]), len(parts))
    else:  # the pool is busy with these, so each share stays on its thread
        _core.parallel(name, lambda first: _in_parallel(name, work, parts[first::threads], len(parts)), threads)


def transform_lines(name: str, lines: NDArray, target: NDArray, n: int, norm: Norm) -> None:
    """Neither array is empty. They may be the same one, but do not otherwise overlap."""
    if lines.ndim > 2 and _core.is_on_disk(lines):  # take the lines in the file's order
        last = lines.ndim - 1
        order = [*(axis for axis in reversed(_finest_first(lines)) if axis != last), last]
        lines, target = permute_dims(lines, order), permute_dims(target, order)
    spectrum = spectrum_dtype(name, lines)
    read_as = spectrum if lines.dtype.kind == "c" else real_dtype(spectrum)
    parts = list(blocks(lines.shape[:-1], PART_POINTS // n))
    source, sink = (_stand_in(name, x, parts[0]) if _core.is_on_disk(x) else x for x in (lines, target))
    if source is not lines:
        _copy_in_tiles(source, lines)

    def transform_part(box: _Box) -> None:
        part = source[box]
        in_place = part.dtype == read_as and _core.is_contiguous(part) and not _core.is_on_disk(part)
        sink[box] = _pocketfft(name, np.asarray(part if in_place else _core.copy(part, read_as, True)), n, norm)

    _in_parallel(name, transform_part, parts, _parts_that_fit(n) if len(parts) > 1 else 1)
    if sink is not target:
        _copy_in_tiles(target, sink)
