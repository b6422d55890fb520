"""`save`: one npy file, of which each worker writes the chunks it holds."""

# mypy: allow-untyped-calls

import errno
import itertools
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import dask.array as da
from dask.base import compute_as_if_collection
from dask.core import flatten
from dask.task_spec import Task, TaskRef
from dask.tokenize import tokenize

from nd64._ops.conversion import asarray
from nd64.io._files.atomic import replacing
from nd64.io._files.disk import reserve
from nd64.io._files.output import is_gzip_name
from nd64.io._files.special import is_special
from nd64.io._naming import choose_format, warn_if_misnamed
from nd64.io._open import PathLike
from nd64.io._tensors.elements import ELEMENTS, ByteOrder
from nd64.io._tensors.tensor import ArrayTensor, Header
from nd64.io.formats import _npy

from ._chunk_type import graph_on, require_known_shape
from ._workers import fit_cluster, open_shared

_SHORTEST_WRITE_BYTES = 4096  # a page; shorter writes would have several tasks share each one


@dataclass(frozen=True)
class _UnfinishedFile:
    """The file under its temporary name. The values start at `offset`."""

    path: str
    offset: int
    header: Header
    byteorder: ByteOrder

    def write(self, region: tuple[slice, ...], block: Any) -> None:
        """Put a chunk in its place. Doing so twice is harmless, as it must be for a task that is retried.

        The file is not mapped, because hosts that share a page of it would overwrite each other's part.
        """
        chunk = asarray(block, dtype=self.header.element.carrier)
        shape = tuple(part.stop - part.start for part in region)
        if chunk.shape != shape:
            raise ValueError(f"save: a chunk has shape {chunk.shape}, but its array declares {shape}")
        runs = self._runs(region)
        position = end = 0
        fd = open_shared(self.path, os.O_WRONLY)
        try:
            for data in ArrayTensor.of(chunk).in_c_order().encoded(self.byteorder):
                while data:
                    if position == end:
                        position, end = next(runs)
                    written = os.pwrite(fd, data[: end - position], position)
                    data, position = data[written:], position + written
        finally:
            os.close(fd)  # which is when a network file system sends the data

    def _runs(self, region: tuple[slice, ...]) -> Iterator[tuple[int, int]]:
        """The ranges of the file that a region occupies, in order."""
        shape, itemsize = self.header.shape, self.header.element.itemsize
        strides = [itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
        cut = max((axis for axis, part in enumerate(region) if part != slice(0, shape[axis])), default=0)
        length = itemsize * math.prod(part.stop - part.start for part in region[cut:])
        corner = self.offset + sum(part.start * stride for part, stride in zip(region, strides, strict=True))
        steps = [
            range(0, (region[axis].stop - region[axis].start) * strides[axis], strides[axis]) for axis in range(cut)
        ]
        for offsets in itertools.product(*steps):
            start = corner + sum(offsets)
            yield start, start + length


def _with_long_runs(x: da.Array) -> da.Array:
    """Join chunks so narrow that each of their rows would cost a system call for a few bytes."""
    for axis in range(x.ndim - 1, 0, -1):
        if x.size == 0 or x.numblocks[axis] == 1:
            continue
        wanted = _SHORTEST_WRITE_BYTES // (x.itemsize * math.prod(x.shape[axis + 1 :]))
        if x.chunksize[axis] >= wanted:
            break
        growth = -(-min(wanted, x.shape[axis]) // x.chunksize[axis])
        x = x.rechunk({0: max(1, x.chunksize[0] // growth), axis: growth * x.chunksize[axis]})
        if x.numblocks[axis] > 1:
            break
    return x


def _write_chunks(file: _UnfinishedFile, x: da.Array) -> None:
    name = f"save-{tokenize(file.path)}"
    tasks = {
        (name, *key[1:]): Task((name, *key[1:]), file.write, region, TaskRef(key))
        for key, region in zip(flatten(x.__dask_keys__()), da.core.slices_from_chunks(x.chunks), strict=True)
    }
    compute_as_if_collection(da.Array, graph_on([x], name, tasks), list(tasks))


def save(path: PathLike, darr: da.Array, *, byteorder: ByteOrder = "little") -> None:
    """Compute a Dask array into one npy file, which the client and every worker must be able to reach.

    No values pass through the client. The file takes its name only when it is complete, so a failure leaves
    any old one whole, and `darr` may be computed from the file that it replaces.

    Raises:
        ValueError: The extension names another format, npy lacks the dtype, or the shape is not known.
        OSError: The file cannot be written. Too little disk space is found out before any work is done.
    """
    path = os.fsdecode(path)
    require_known_shape("save", darr)
    chosen = choose_format(None, path, "array")
    # Programs that save an npy as "x.h5" or "x.zarr" must keep working, so they get a warning.
    if chosen.name != "npy" and not (is_gzip_name(path) or chosen.needs_path):
        raise ValueError(f"save: workers write npy, not {chosen.name} as {path} asks; `nd64 convert` can follow")
    if darr.dtype.name not in _npy.DTYPES:
        raise ValueError(f"save: an npy file cannot hold {darr.dtype}")
    if byteorder not in ("little", "big"):
        raise ValueError(f"save: byteorder must be 'little' or 'big', not {byteorder!r}")
    if is_special(path):
        raise OSError(errno.EINVAL, "Workers cannot write to a pipe, a device or the client's open file", path)
    warn_if_misnamed("save", path, "npy")

    fit_cluster()
    header = Header(ELEMENTS[darr.dtype.name], darr.shape)
    preamble = _npy.encode_preamble(header, byteorder)
    with replacing(path, named=True) as file:
        reserve(file.fileno(), len(preamble) + header.nbytes, path)
        file.write(preamble)
        file.truncate(len(preamble) + header.nbytes)
        shared = os.readlink(f"/proc/self/fd/{file.fileno()}")
        _write_chunks(_UnfinishedFile(shared, len(preamble), header, byteorder), _with_long_runs(darr))
