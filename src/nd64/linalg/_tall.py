"""Shortening tall matrices without changing their singular values.

LAPACK adds down whole columns in the working precision, so its error grows with their length. Here the rows are cut
into short blocks, and each is replaced by the R of its QR factorization. Repeating that is the tree of TSQR, whose
error grows only with its depth. The blocks depend on the shape alone.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from nd64 import _core
from nd64._ops.blocks import BLOCK_ELEMENTS, blocks
from nd64._ops.products import matmul
from nd64._ops.views import reshape
from nd64.linalg._stacks import copy_to_columns, empty_columns, require_lapack_size, require_memory, with_headroom

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import DType

# With blocks of this size, what rounding leaves of a repeated column stays under the default cutoff for the rank.
_BLOCK_ROWS = 512
_ROWS_PER_COLUMN = 4  # at least, in a block, so that each round of factors is several times shorter


def _most_rows(columns: int) -> int:
    return max(_BLOCK_ROWS, _ROWS_PER_COLUMN * columns)


def is_tall(x: NDArray) -> bool:
    return x.size > 0 and x.shape[-2] > _most_rows(x.shape[-1])


def is_oblong(x: NDArray) -> bool:
    return max(x.shape[-2:]) > _BLOCK_ROWS and (is_tall(x) or is_tall(x.mT))


def prepared(operation: str, x: NDArray, working: DType) -> tuple[NDArray, float]:
    """`with_headroom`, which reads all of `x`, once it is known that a block of it is not too large."""
    short, long = sorted(x.shape[-2:])
    elements = short * min(long, _most_rows(short))
    require_memory(operation, x, elements, working)
    require_lapack_size(operation, x, elements)
    return with_headroom(operation, x, working)


class _Cut:
    """Equal blocks of a tall matrix's rows. The few that are left over pass into the shorter matrix as they are."""

    def __init__(self, x: NDArray) -> None:
        rows, self.columns = x.shape[-2:]
        self.count = -(-rows // _most_rows(self.columns))
        self.rows, self.left_over = divmod(rows, self.count)

    def blocks(self, x: NDArray) -> NDArray:
        """A view of the blocks of a matrix, tall or shortened, as a stack."""
        *batch, rows, columns = x.shape
        rows -= self.left_over
        return reshape(x[..., :rows, :], (*batch, self.count, rows // self.count, columns), copy=False)

    def start(self, operation: str, x: NDArray, block_rows: int, dtype: DType) -> NDArray:
        """A matrix that has the left-over rows of `x`, and whose blocks of `block_rows` are yet to be written."""
        rows = self.count * block_rows
        result = empty_columns(operation, (*x.shape[:-2], rows + self.left_over, x.shape[-1]), dtype)
        result[..., rows:, :] = x[..., x.shape[-2] - self.left_over :, :]
        return result

    def batches(self, operation: str, x: NDArray, columns: int, dtype: DType) -> Iterator[tuple[slice, ...]]:
        """The blocks to copy at once, if they have so many `columns`: enough for the threads, if those fit."""
        elements = self.rows * columns
        require_memory(operation, x, elements, dtype)
        require_lapack_size(operation, x, elements)
        fitting = _core.memory_room() // (2 * elements * dtype.itemsize)
        at_once = max(BLOCK_ELEMENTS // 2 // elements, min(_core.threads(), fitting))
        return blocks((*x.shape[:-2], self.count), at_once)


def shortened(operation: str, dtype: DType, a: NDArray, *sides: NDArray) -> list[NDArray]:
    """`Q.H @ a`, and the same of a right-hand side if there is one, where Q's few columns span those of `a`."""
    cut, operands = _Cut(a), (a, *sides)
    results = [cut.start(operation, x, cut.columns, dtype) for x in operands]
    for box in cut.batches(operation, a, sum(x.shape[-1] for x in operands), dtype):
        copies = [copy_to_columns(operation, cut.blocks(x)[box], dtype) for x in operands]
        _core.run_on_matrices(operation, "triangularize", *copies)
        for result, copy in zip(results, copies, strict=True):
            cut.blocks(result)[box] = copy[..., : cut.columns, :]
    return results


class Shortening:
    """A tall matrix as `Q @ shorter`, with Q kept."""

    def __init__(self, operation: str, dtype: DType, a: NDArray) -> None:
        self._operation, self._cut = operation, (cut := _Cut(a))
        self.shorter = cut.start(operation, a, cut.columns, dtype)
        self._q = empty_columns(operation, cut.blocks(a).shape, dtype)
        for box in cut.batches(operation, a, cut.columns, dtype):
            q = copy_to_columns(operation, cut.blocks(a)[box], dtype)
            r = empty_columns(operation, (*q.shape[:-2], cut.columns, cut.columns), dtype)
            _core.run_on_matrices(operation, "qr", q, r)
            self._q[box], cut.blocks(self.shorter)[box] = q, r

    def expand(self, y: NDArray) -> NDArray:
        """`Q @ y`, column-major."""
        result = self._cut.start(self._operation, y, self._cut.rows, y.dtype)
        matmul(self._q, self._cut.blocks(y), out=self._cut.blocks(result))
        return result
