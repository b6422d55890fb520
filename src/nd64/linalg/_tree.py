"""Reducing a tall matrix to a triangle that has the same singular values, in one pass.

Each chunk of rows is replaced by the R of its QR factorization, and then each few of those by theirs. That is the tree
of TSQR, whose error grows only with its depth. The tree depends on the shape alone, and so do the bits.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from nd64 import _core
from nd64._base.dtypes import float64
from nd64._ops.creation import empty_like
from nd64._ops.joining import concat
from nd64._ops.products import matmul
from nd64._runtime.progress import track
from nd64.linalg._stacks import empty_columns, require_memory

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import DType

_MOST_SHORT_ROWS = 512
_ROWS_PER_COLUMN = 4  # at least, in a tall matrix

# Each block of a chunk rounds its triangle anew. With so few, what is left of a repeated column stays well under the
# default cutoff for the rank.
_MOST_CHUNK_ROWS = 8192
_FEW_CHUNKS = 16  # fewer are made a power of two, to go round the threads
_LONG_CHUNK_ROWS, _LONG_CHUNK_ROWS_PER_COLUMN = 2048, 16  # beside such chunks, merging takes no time
FAN = 4  # the triangles that are merged at once
_MOST_BYTES_AT_ONCE = 512 << 20  # between two reports of progress

_WIDEST_DOUBLED_CORE = 1024  # a wider triangle is no small problem
_WIDEST_DOUBLED_CHUNK = 16  # so narrow a chunk is folded nearly as fast in double precision


def is_tall(x: NDArray) -> bool:
    return x.size > 0 and x.shape[-2] > max(_MOST_SHORT_ROWS, _ROWS_PER_COLUMN * x.shape[-1])


def is_oblong(x: NDArray) -> bool:
    return max(x.shape[-2:]) > _MOST_SHORT_ROWS and (is_tall(x) or is_tall(x.mT))


def doubled(dtype: DType) -> DType:
    return _core.result_dtype("linalg", dtype, float64)


def core_dtype(order: int, working: DType) -> DType:
    """For the square problem to which a tall one comes down."""
    return doubled(working) if order <= _WIDEST_DOUBLED_CORE else working


def rows_per_chunk(rows: int, columns: int) -> int:
    count = -(-rows // max(_MOST_CHUNK_ROWS, _ROWS_PER_COLUMN * columns))
    if count < _FEW_CHUNKS:
        is_worth_halving = rows > _ROWS_PER_COLUMN * max(columns, _MOST_SHORT_ROWS)
        count = max(1 << (count - 1).bit_length(), 1 + is_worth_halving)
        while count < _FEW_CHUNKS and rows >= 2 * count * max(_LONG_CHUNK_ROWS, _LONG_CHUNK_ROWS_PER_COLUMN * columns):
            count *= 2
    return -(-rows // count)


class _Tree:
    """Triangles of a matrix of so many `columns`, beside which there may be right-hand sides."""

    def __init__(self, operation: str, working: DType, a: NDArray, b: NDArray | None = None) -> None:
        self.operation, self.columns = operation, a.shape[-1]
        self.dtype = core_dtype(self.columns, working)
        self.height, self.width = self.columns + (b is not None), self.columns + (0 if b is None else b.shape[-1])
        require_memory(operation, a, 2 * self.height * self.width, self.dtype)

    def level(self, x: list[NDArray], dtype: DType, chunk_rows: int, q: NDArray | None = None) -> NDArray:
        *batch, rows, _ = x[0].shape
        shape = (*batch, -(-rows // chunk_rows) * self.height, self.width)
        triangles = _core.empty(self.operation, shape, self.dtype)
        _core.triangularize(self.operation, triangles, x[0], x[1] if x[1:] else None, q, dtype, chunk_rows)
        return triangles

    def merged(self, triangles: NDArray) -> NDArray:
        while triangles.shape[-2] > self.height:
            sides = [triangles[..., self.columns :]] if self.height > self.columns else []
            triangles = self.level([triangles[..., : self.columns], *sides], self.dtype, FAN * self.height)
        return triangles

    def root(self, x: list[NDArray], dtype: DType, chunk_rows: int, advance: Callable[[int], None]) -> NDArray:
        """A large tree is taken a branch at a time, so that few triangles are held at once."""
        rows, branch = x[0].shape[-2], chunk_rows
        while FAN * branch < rows:
            branch *= FAN
        chunks = -(-rows // chunk_rows)
        fits = chunks * self.height * self.width * self.dtype.itemsize <= _core.memory_room() // 4
        if chunks <= FAN or (fits and (x[0].nbytes <= _MOST_BYTES_AT_ONCE or chunks <= FAN * _core.threads())):
            triangles = self.level(x, dtype, chunk_rows)
            advance(x[0].nbytes)
            return self.merged(triangles)
        branches = ([part[..., start : start + branch, :] for part in x] for start in range(0, rows, branch))
        return self.merged(concat([self.root(parts, dtype, chunk_rows, advance) for parts in branches], axis=-2))


def triangle(operation: str, working: DType, a: NDArray, *sides: NDArray) -> NDArray:
    """R, in the `core_dtype`. With right-hand sides b it is `[[R, Q.H @ b], [0, the norms of the rest of b]]`."""
    tree, operands = _Tree(operation, working, a, *sides), [_core.readable(x, "lengthwise") for x in (a, *sides)]
    dtype = doubled(working) if tree.columns <= _WIDEST_DOUBLED_CHUNK else working
    with track(operation, a.nbytes) as advance:
        return tree.root(operands, dtype, rows_per_chunk(*a.shape[-2:]), advance)


def merged_triangles(operation: str, columns: int, *triangles: NDArray) -> NDArray:
    """The `triangle` of all the rows of which these are the triangles."""
    first = triangles[0]
    sides = [first[:, columns:]] if first.shape[1] > columns else []
    return _Tree(operation, first.dtype, first[:, :columns], *sides).merged(concat(triangles))


class TreeBasis:
    """`x = Q @ r`, with the Q of every node kept. Those of the chunks go to `q`."""

    def __init__(self, operation: str, x: NDArray, q: NDArray, chunk_rows: int) -> None:
        tree, self._operation = _Tree(operation, q.dtype, x), operation
        require_memory(operation, x, chunk_rows * tree.columns, q.dtype)
        self._levels = [(q, chunk_rows)]
        self.r = tree.level([x], q.dtype, chunk_rows, q)
        while self.r.shape[-2] > tree.height:
            q = empty_columns(operation, self.r.shape, q.dtype)
            self._levels.append((q, FAN * tree.height))
            self.r = tree.level([self.r], q.dtype, FAN * tree.height, q)

    def expand(self, y: NDArray) -> None:
        """Replaces `q` by `Q @ y`, for a square `y`."""
        n = y.shape[-1]
        for q, chunk_rows in reversed(self._levels):
            product = empty_like(q[..., :chunk_rows, :])
            for index, start in enumerate(range(0, q.shape[-2], chunk_rows)):
                chunk, factor = q[..., start : start + chunk_rows, :], y[..., index * n : (index + 1) * n, :]
                chunk[...] = matmul(chunk, factor.astype(q.dtype, copy=False), out=product[..., : chunk.shape[-2], :])
            y = q
