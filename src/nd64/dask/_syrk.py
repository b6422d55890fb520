"""`syrk`: the Gram matrix of a Dask array.

Each block on or above the diagonal is a sum of products of chunks. The products are kept in double precision
and added in a tree, each node of which is an accurate sum. So the tree adds to the error of the products only
a few float64 eps per level, and narrower types are rounded once, at the end.
"""

# mypy: allow-untyped-calls

import itertools
import math
from collections.abc import Sequence
from typing import Any

import dask
import dask.array as da
from dask.task_spec import TaskRef
from dask.tokenize import tokenize
from dask.utils import parse_bytes

from nd64 import _core
from nd64._base.array import NDArray
from nd64._base.dtypes import complex128, float64, inexact_dtype
from nd64._base.typing import DType
from nd64._ops import products
from nd64._ops.conversion import asarray
from nd64._ops.creation import empty
from nd64._ops.joining import stack
from nd64._ops.views import matrix_transpose

from ._chunk_type import graph_on, meta, require_known_shape
from ._graph import Graph, Key
from ._workers import fit_cluster, fit_this_worker

_WIDEST_NODE = 16  # the most terms that one task adds, since it waits for them all and holds them at once


def _wide(dtype: DType) -> DType:
    return complex128 if dtype.kind == "c" else float64


def _product(transpose: bool, *chunks: Any) -> NDArray:
    """One term of a block: from two chunks, or on the diagonal from one."""
    fit_this_worker()
    a, b = (asarray(chunk).mT if transpose else asarray(chunk) for chunk in (chunks[0], chunks[-1]))
    out = empty((*a.shape[:-1], b.shape[-2]), dtype=_wide(a.dtype))
    if len(chunks) == 1:
        return products.syrk(a, out=out)
    return products.gemm(a, b, transpose_b=True, out=out)


def _add(*terms: NDArray) -> NDArray:
    return terms[0] + terms[1] if len(terms) == 2 else stack(terms).sum(axis=0)


def _finish(alpha: complex, dtype: DType, total: NDArray) -> NDArray:
    return (total if alpha == 1 else total * alpha).astype(dtype, copy=False)


def _split(sizes: Sequence[int], largest: int) -> tuple[int, ...]:
    """Cut into near-equal parts the sizes that are above `largest`."""
    counts = [max(1, -(-size // largest)) for size in sizes]
    return tuple((size + part) // count for size, count in zip(sizes, counts, strict=True) for part in range(count))


def syrk(darr: da.Array, transpose: bool = False, alpha: complex = 1.0) -> da.Array:
    """`alpha * darr @ darr.T`, or `alpha * darr.T @ darr` if `transpose`, for each matrix in a stack.

    The dtype and the accuracy are those of `nd64.linalg.syrk`, however the input is chunked. Only one
    triangle of blocks is computed, and the other mirrors it exactly. Blocks follow the input's chunks, but
    are cut to stay within Dask's `array.chunk-size`.
    """
    require_known_shape("syrk", darr)
    if darr.ndim < 2:
        raise ValueError(f"syrk: needs a matrix or a stack of them, not shape {darr.shape}")
    alpha, transpose = _core.item(asarray(alpha)), bool(transpose)
    dtype = inexact_dtype(_core.result_dtype("syrk", meta(1, darr.dtype), alpha))
    fit_cluster()

    kept, summed = (darr.ndim - 1, darr.ndim - 2) if transpose else (darr.ndim - 2, darr.ndim - 1)
    stacked = max(1, int(math.prod(darr.chunksize[:-2])))
    room = parse_bytes(dask.config.get("array.chunk-size")) // (_wide(dtype).itemsize * stacked)
    sides = _split(darr.chunks[kept], max(1, math.isqrt(room)))
    darr = darr.rechunk({kept: sides}, method="tasks")
    width = min(max(2, room // max(1, *sides) ** 2), _WIDEST_NODE)

    def chunk(batch: Key, row: int, depth: int) -> TaskRef:
        return TaskRef((darr.name, *batch, *((depth, row) if transpose else (row, depth))))

    graph = Graph(tokenize(darr, transpose, alpha, width))
    triangle = itertools.combinations_with_replacement(range(len(sides)), 2)
    for batch, (i, j) in itertools.product(itertools.product(*map(range, darr.numblocks[:-2])), triangle):
        block, rows = (*batch, i, j), [i] if i == j else [i, j]
        terms = [
            graph.add("syrk-product", (*block, k), _product, transpose, *(chunk(batch, row, k) for row in rows))
            for k in range(darr.numblocks[summed])
        ]
        upper = graph.add("syrk", block, _finish, alpha, dtype, graph.add_tree("syrk-add", block, _add, terms, width))
        if i != j:
            graph.add("syrk", (*batch, j, i), matrix_transpose, upper)

    layers = graph_on([darr], graph.name("syrk"), graph.tasks)
    return da.Array(layers, graph.name("syrk"), (*darr.chunks[:-2], sides, sides), meta=meta(darr.ndim, dtype))
