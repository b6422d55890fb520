"""Least squares and PCA on a cluster. Each chunk of rows becomes a triangle where it lies, and only those travel."""

# mypy: allow-untyped-calls

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import dask.array as da
from dask.delayed import Delayed
from dask.task_spec import TaskRef
from dask.tokenize import tokenize
from numpy.linalg import LinAlgError

from nd64._base.array import NDArray
from nd64._base.typing import DType
from nd64._core import as_array_or_lazy
from nd64._lazy.array import lazy
from nd64._ops.conversion import asarray
from nd64._ops.creation import zeros
from nd64._ops.joining import concat
from nd64.linalg import _leading, _least_squares
from nd64.linalg._covariance import centred, column_means
from nd64.linalg._minimizing import from_triangle
from nd64.linalg._stacks import dtypes_for
from nd64.linalg._tall import has_headroom
from nd64.linalg._tree import FAN, merged_triangles, triangle

from ._chunk_type import graph_on, require_known_shape
from ._from_array import from_array
from ._graph import Graph
from ._workers import fit_cluster, fit_this_worker


def _in_whole_rows(x: da.Array) -> da.Array:
    whole: da.Array = x if x.numblocks[1] == 1 else x.rechunk({0: "auto", 1: -1}, method="tasks")
    return whole


def _reduce(operation: str, leaf: Callable[..., Any], merge: Callable[..., Any], *arrays: da.Array) -> Any:
    """Of matrices whose chunks are the same whole rows."""
    fit_cluster()
    graph = Graph(tokenize(operation, leaf, *arrays))
    leaves = [
        graph.add(operation, (index,), leaf, *(TaskRef((x.name, index, 0)) for x in arrays))
        for index, rows in enumerate(arrays[0].chunks[0])
        if rows
    ]
    root = graph.add_tree(f"{operation}-merge", (), merge, leaves, FAN)
    name = graph.name(operation)
    return Delayed(root.key, graph_on(arrays, name, graph.tasks), layer=name).compute()


def _require_headroom(operation: str, part: NDArray, place: str = "") -> None:
    if not has_headroom(part):
        raise LinAlgError(f"{operation}: the matrix holds NaN, infinity or values too near to it{place}")


def _joint_triangle(working: DType, a: Any, b: Any) -> NDArray:
    fit_this_worker()
    return triangle("lstsq", working, asarray(a), _least_squares.as_sides(asarray(b)))


def lstsq(a: da.Array, b: Any, rcond: float | None = None, *, ridge: float = 0.0) -> _least_squares.LstsqResult:
    """`nd64.linalg.lstsq` for a Dask array of many rows, computed now. `b` may be an array that the client has."""
    require_known_shape("lstsq", a)
    b = b if isinstance(b, da.Array) else from_array(b)
    require_known_shape("lstsq", b)
    dtype, working = dtypes_for("lstsq", a.dtype, b.dtype)
    penalty = _least_squares.check_problem(a, b, working, rcond, ridge)
    if a.size == 0:
        return _least_squares.lstsq(zeros(a.shape, dtype=a.dtype), b.compute())
    a, n = _in_whole_rows(a), a.shape[1]
    sides = (b if b.ndim == 2 else b[:, None]).rechunk((a.chunks[0], -1), method="tasks")
    joint = _reduce("lstsq", partial(_joint_triangle, working), partial(merged_triangles, "lstsq", n), a, sides)
    _require_headroom("lstsq", joint[:, :n])
    _require_headroom("lstsq", joint, " on its right-hand side")
    found = from_triangle(joint, penalty)
    return _least_squares.as_result(found._replace(values=found.values[: len(a)]), a.shape, b.shape, dtype)


class _Cloud(NamedTuple):
    """Rows whose mean is `origin + offset`, which is finer than one number can be, and the triangle about that."""

    rows: int
    origin: NDArray
    offset: NDArray
    triangle: NDArray


def _cloud(working: DType, chunk: Any) -> _Cloud:
    fit_this_worker()
    x = asarray(chunk)
    origin, z = centred("pca", x, working)
    offset = column_means("pca", as_array_or_lazy(lazy(x).astype(working) - origin))
    return _Cloud(len(x), origin.astype(offset.dtype), offset, triangle("pca", working, z))


def _merged_clouds(*clouds: _Cloud) -> _Cloud:
    """The scatter of the whole is that within the clouds, and that of their means."""
    rows, (_, origin, _, first) = sum(cloud.rows for cloud in clouds), clouds[0]
    offsets = [cloud.origin - origin + cloud.offset for cloud in clouds]
    mean = asarray(sum(offset * (cloud.rows / rows) for cloud, offset in zip(clouds, offsets, strict=True)))
    between = [(offset - mean)[None] * math.sqrt(cloud.rows) for cloud, offset in zip(clouds, offsets, strict=True)]
    parts = [*(cloud.triangle for cloud in clouds), concat(between).astype(first.dtype)]
    return _Cloud(rows, origin, mean, merged_triangles("pca", len(origin), *parts))


def pca(x: da.Array, k: int | None = None, *, seed: int = 0) -> _leading.PCAResult:
    """`nd64.linalg.pca` for a Dask array of many rows, computed now, in one pass over its chunks."""
    require_known_shape("pca", x)
    k, working = _leading.check_pca(x.shape, x.dtype, k)
    if x.size == 0:
        return _leading.pca(zeros(x.shape, dtype=x.dtype))
    cloud = _reduce("pca", partial(_cloud, working), _merged_clouds, _in_whole_rows(x))
    _require_headroom("pca", cloud.triangle)
    _, values, components = _leading.truncated_svd(cloud.triangle, k, seed=seed)
    mean = (cloud.origin + cloud.offset).astype(working)
    return _leading.as_components(mean, (values / math.sqrt(cloud.rows - 1)) ** 2, components)
