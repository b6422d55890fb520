"""Unpacking a dataset's chunks ourselves. h5py does it under a lock, and so on one core however many threads ask."""

import itertools
import math
from collections.abc import Sequence
from contextlib import AbstractContextManager

import h5py
import numpy as np

from nd64._core import copy
from nd64._ops.conversion import asarray
from nd64.io._files.unpacking import zlib
from nd64.io._tensors.tensor import Block, Box, ranges_of

_PIPELINES = [[], [h5py.h5z.FILTER_DEFLATE], [h5py.h5z.FILTER_SHUFFLE, h5py.h5z.FILTER_DEFLATE]]
_SMALLEST_CHUNK_BYTES = 16 << 10  # that is worth Python's time for each


def filters_of(dataset: h5py.Dataset) -> list[int]:
    properties = dataset.id.get_create_plist()
    return [properties.get_filter(index)[0] for index in range(properties.get_nfilters())]


def suits(dataset: h5py.Dataset) -> bool:
    is_large = math.prod(dataset.chunks or [0]) * dataset.dtype.itemsize >= _SMALLEST_CHUNK_BYTES
    # Of a dataset without any chunk, HDF5 reports no error and an arbitrary size for each.
    return is_large and filters_of(dataset) in _PIPELINES and dataset.id.get_storage_size() > 0


def fill(out: Block, opened: AbstractContextManager[h5py.Dataset], box: Box) -> bool:
    """False if the box has gaps, or a chunk in it was never written or skipped a filter. Those are left to h5py."""
    with opened as dataset:
        shape, dtype, is_deflated, is_shuffled = dataset.chunks, dataset.dtype, dataset.compression, dataset.shuffle
        ranges = ranges_of(box, dataset.shape)
        if any(r.step != 1 for r in ranges):
            return False
        starts = [range(r.start - r.start % step, r.stop, step) for r, step in zip(ranges, shape, strict=True)]
        try:
            chunks = {corner: dataset.id.read_direct_chunk(corner) for corner in itertools.product(*starts)}
        except (OSError, RuntimeError):
            return False
    if any(skipped for skipped, _ in chunks.values()):
        return False
    for corner, (_, packed) in chunks.items():
        shared = [range(max(at, r.start), min(at + n, r.stop)) for at, n, r in zip(corner, shape, ranges, strict=True)]
        raw = _inflate(packed, math.prod(shape), dtype.itemsize, is_shuffled) if is_deflated else packed
        values = np.frombuffer(raw, dtype).reshape(shape)
        part = values[_counted_from(corner, shared)].astype(out.dtype, copy=False)
        row = f"V{part.shape[-1] * part.itemsize}"  # as one element each, short rows are copied five times as fast
        out[_counted_from([r.start for r in ranges], shared)].view(row)[...] = part.view(row)
    return True


def _counted_from(corner: Sequence[int], ranges: list[range]) -> Box:
    return tuple(slice(r.start - at, r.stop - at) for at, r in zip(corner, ranges, strict=True))


def _inflate(packed: bytes, count: int, itemsize: int, is_shuffled: bool) -> Block:
    inflater = zlib.decompressobj()
    raw = np.frombuffer(inflater.decompress(packed, count * itemsize + 1), np.uint8)
    if raw.size != count * itemsize or not inflater.eof:
        raise ValueError("a chunk is not as long as its shape says")
    if is_shuffled:  # the first bytes of all elements, then the second, and so on
        raw = np.asarray(copy(asarray(raw.reshape(itemsize, count)).T, None, True))
    return raw.ravel()
