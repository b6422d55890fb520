"""`from_array`: chunks that are views of an array the client has."""

# mypy: allow-untyped-calls

import itertools
import uuid
from typing import Any

import dask.array as da
from dask.task_spec import DataNode, Task

from nd64 import _core
from nd64._base.array import NDArray
from nd64._ops.conversion import asarray

from ._chunk_type import meta
from ._workers import fit_cluster, fit_this_worker


def _as_chunk(block: Any) -> NDArray:
    fit_this_worker()
    return asarray(block)


def from_array(x: Any, chunks: Any = "auto") -> da.Array:
    """A Dask array whose chunks are views of `x`, which is neither copied nor hashed.

    Changes to `x` therefore show in what is computed later. On a cluster the values travel with the graph, so
    large data is better saved and given to `load`.

    If `x` is a Dask array, its chunks become `NDArray` where they are, and "auto" keeps their sizes.
    """
    fit_cluster()
    if isinstance(x, da.Array):
        dtype = _core.dtype(x.dtype)
        cut = x if isinstance(chunks, str) and chunks == "auto" else x.rechunk(chunks)
        converted: da.Array = cut.map_blocks(_as_chunk, dtype=dtype, meta=meta(x.ndim, dtype))
        return converted

    x = asarray(x)
    chunks = da.core.normalize_chunks(chunks if x.size else -1, x.shape, dtype=x.dtype)
    name = f"from-array-{uuid.uuid4().hex}"
    keys = itertools.product([name], *(range(len(sizes)) for sizes in chunks))
    graph = {
        key: Task(key, _as_chunk, DataNode(None, x[region]))
        for key, region in zip(keys, da.core.slices_from_chunks(chunks), strict=True)
    }
    return da.Array(graph, name, chunks, meta=meta(x.ndim, x.dtype))
