"""What Dask has to be told about `NDArray`, beyond NumPy's protocols."""

# mypy: allow-untyped-calls

from collections.abc import Mapping, Sequence
from typing import Any

import dask.array as da
import numpy as np
from dask.array import dispatch
from dask.hashing import hash_buffer_hex
from dask.highlevelgraph import HighLevelGraph
from dask.sizeof import sizeof
from dask.task_spec import Task
from dask.tokenize import normalize_token

import _nd64_dask_sizeof
from nd64._base.array import NDArray
from nd64._base.typing import DTypeLike
from nd64._ops.blocks import blocks
from nd64._ops.conversion import asarray
from nd64._ops.creation import empty


def meta(ndim: int, dtype: DTypeLike) -> NDArray:
    """The empty array from which Dask learns the type of the chunks."""
    return empty((0,) * ndim, dtype=dtype)


def graph_on(arrays: Sequence[Any], name: str, tasks: Mapping[Any, Task]) -> HighLevelGraph:
    """The graph of Dask arrays, with a layer of tasks that use their chunks."""
    return HighLevelGraph.from_collections(name, tasks, arrays)


def require_known_shape(operation: str, x: object) -> None:
    """Refuse what is not a Dask array with chunks of known sizes."""
    if not isinstance(x, da.Array):
        raise TypeError(f"{operation}: needs a Dask array, not {type(x).__name__}; see nd64.dask.from_array")
    if not all(isinstance(extent, int) for extent in x.shape):
        raise ValueError(f"{operation}: shape {x.shape} is not known; call compute_chunk_sizes() first")


def _token(x: NDArray) -> Any:
    """Hash the values in C order, a block at a time. Dask's token for NumPy's arrays takes them in memory order."""
    hashes = [hash_buffer_hex(np.asarray(x[(*block, ...)].copy()).ravel().view("u1")) for block in blocks(x.shape)]
    return "nd64", x.dtype.name, x.shape, hashes


def _percentile(x: NDArray, q: Sequence[float], method: str = "linear") -> Any:
    values, count = dispatch.percentile_lookup(np.asarray(x), q, method)
    return values if values is None else asarray(values), count


def register() -> None:
    da.register_chunk_type(NDArray)
    _nd64_dask_sizeof.register(sizeof)  # for a source tree, which has no entry points
    normalize_token.register(NDArray, _token)
    dispatch.empty_lookup.register(NDArray, empty)
    dispatch.percentile_lookup.register(NDArray, _percentile)
    dispatch.to_numpy_dispatch.register(NDArray, lambda x, **options: np.asarray(x))
