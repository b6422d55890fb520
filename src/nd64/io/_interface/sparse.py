"""Sparse tensors, which are made dense on reading."""

import operator
from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from nd64._base.array import NDArray
from nd64._ops.conversion import asarray
from nd64._ops.creation import zeros
from nd64.io._tensors.errors import FormatError
from nd64.io._tensors.tensor import Advance, Block

from .sequential import Sequential
from .stored import Stored, checked_header, unwatched

_NOWHERE = -1  # the position of a stored value that is only padding


class Sparse(Sequential):
    """Runs of `_run_length` values each, scattered over an array of zeros."""

    repeats_add = False  # as in SciPy; MXNet and ONNX forbid them

    def __init__(self, label: str, shape: Sequence[int], values: Stored, indices: Stored) -> None:
        header = checked_header(values.source, label, values.header.element, shape)
        super().__init__(values.source, label, header, values.byteorder)
        self._values = values
        self._indices = indices
        self._run_length = 1
        self._check_expansion()

    @abstractmethod
    def _locate(self) -> Block:
        """For each stored run, which run of the dense array it is."""

    def _damaged(self, cause: str) -> FormatError:
        return self.source.error(f"{self.label} is a damaged {self.storage} array: {cause}")

    def _integers(self, part: Stored) -> Block:
        if part.header.element.kind not in "iu":
            raise self._damaged(f"its indices are {part.header.element.name}")
        return np.asarray(part.read().reshape((part.header.size,))).astype(np.int64, copy=False)

    def _within(self, indices: Block, extent: int) -> Block:
        if indices.size and not 0 <= indices.min() <= indices.max() < extent:
            raise self._damaged(f"an index is outside an axis of length {extent}")
        return indices

    def _flatten(self, indices: Block) -> Block:
        """Positions, from a row of indices for each axis."""
        positions: Block = np.zeros(indices.shape[1], np.int64)
        for along, extent in zip(indices, self.header.shape, strict=True):
            positions = positions * extent + self._within(along, extent)
        return positions

    def _positions(self) -> tuple[Block, bool]:
        """The checked positions, and whether any is listed twice."""
        positions = self._locate()
        if positions.size * self._run_length != self._values.header.size:
            raise self._damaged(f"{positions.size} indices do not fit {self._values.header.size} values")
        ordered = np.sort(positions)
        repeats = bool(np.any((ordered[1:] == ordered[:-1]) & (ordered[1:] != _NOWHERE)))
        if repeats and (not self.repeats_add or self.header.element.is_small_float):
            raise self._damaged("a position is listed twice")
        return positions, repeats

    def _placed(self) -> tuple[Block, NDArray]:
        """Distinct positions, and a row of values for each."""
        positions, repeats = self._positions()
        values = self._values.read().reshape((positions.size, self._run_length))
        if not (placed := positions != _NOWHERE).all():
            positions, values = positions[placed], values[placed]
        return _add_repeats(positions, values) if repeats else (positions, values)

    def read(self, advance: Advance = unwatched) -> NDArray:
        positions, values = self._placed()
        dense = zeros(self.header.shape, dtype=self.header.element.carrier)
        if values.size and self.header.size:
            dense.reshape((self.header.size // self._run_length, self._run_length))[positions] = values
        advance(self.header.nbytes)
        return dense

    @cached_property
    def _ordered(self) -> tuple[Block, NDArray]:
        positions, values = self._placed()
        order = np.argsort(positions, kind="stable")
        return positions[order], values[order]

    def _run(self, start: int, stop: int) -> Block:
        (positions, values), length = self._ordered, self._run_length
        first, last = start // length, (stop - 1) // length
        low, high = np.searchsorted(positions, [first, last + 1])
        if length <= stop - start:
            rows = np.zeros((last + 1 - first, length), self.header.element.carrier)
            rows[positions[low:high] - first] = values[low:high].copy()
            return rows.ravel()[start - first * length : stop - first * length]
        run = np.zeros(stop - start, self.header.element.carrier)
        for index in range(low, high):  # parts of one or two long rows
            at = int(positions[index]) * length - start
            run[max(at, 0) : at + length] = values[index, max(-at, 0) : len(run) - at]
        return run

    def verify(self, advance: Advance = unwatched) -> None:
        self._positions()
        self._values.verify()
        advance(self.header.nbytes)


def _add_repeats(positions: Block, values: NDArray) -> tuple[Block, NDArray]:
    """Each position once, with the sum of its values in the order they are stored."""
    distinct, slots = np.unique(positions, return_inverse=True)
    sums = np.zeros((distinct.size, values.shape[1]), values.dtype)
    with np.errstate(all="ignore"):
        np.add.at(sums, slots, np.asarray(values))
    return distinct, asarray(sums)


class RowSparse(Sparse):
    """Some rows, and their numbers."""

    storage = "row_sparse"

    def __init__(self, label: str, shape: Sequence[int], values: Stored, indices: Stored) -> None:
        super().__init__(label, shape, values, indices)
        if not shape or values.header.shape[1:] != self.header.shape[1:]:
            raise self._damaged(f"values of shape {values.header.shape} are not rows of {self.header.shape}")
        self._run_length = self.header.size // max(shape[0], 1)

    def _locate(self) -> Block:
        return self._within(self._integers(self._indices), self.header.shape[0])


class Compressed(Sparse):
    """A matrix compressed by rows ("csr"), by columns ("csc") or by rows of blocks ("bsr"), or a csr vector."""

    def __init__(
        self, label: str, shape: Sequence[int], values: Stored, indices: Stored, starts: Stored, storage: str
    ) -> None:
        super().__init__(label, shape, values, indices)
        self.storage = storage
        self._starts = starts
        self._matrix = (1, *shape) if storage == "csr" and len(shape) == 1 else tuple(shape)
        self._block = values.header.shape[1:] if storage == "bsr" else (1, 1)
        if len(self._matrix) != 2:
            raise self._damaged(f"its shape {self.header.shape} is not a matrix's")
        if len(self._block) != 2 or 0 in self._block or any(map(operator.mod, self._matrix, self._block)):
            raise self._damaged(f"blocks of shape {self._block} do not tile {self.header.shape}")

    def _locate(self) -> Block:
        (rows, columns), (height, width) = self._matrix, self._block
        lines, line_length = (columns, rows) if self.storage == "csc" else (rows // height, columns // width)
        along = self._within(self._integers(self._indices), line_length)
        starts = self._within(self._integers(self._starts), along.size + 1)
        counts = np.diff(starts)
        if starts.size != lines + 1 or starts[0] != 0 or starts[-1] != along.size or np.any(counts < 0):
            raise self._damaged("its index pointer does not fit its shape and indices")
        line = np.repeat(np.arange(lines), counts)
        if self.storage == "csc":
            line, along = along, line
        corners: Block = line * (height * columns) + along * width
        if self.storage != "bsr" or not corners.size:
            return corners
        if corners.size != self._values.header.shape[0]:
            raise self._damaged(f"{corners.size} indices do not fit {self._values.header.shape[0]} blocks")
        return np.ravel(corners[:, None, None] + np.arange(height)[:, None] * columns + np.arange(width))


class Diagonals(Sparse):
    """A row of values for each diagonal, whose offset is its index. A value keeps the column that it is stored in."""

    storage = "dia"

    def _locate(self) -> Block:
        offsets, stored = self._integers(self._indices), self._values.header
        if len(self.header.shape) != 2 or len(stored.shape) != 2 or stored.shape[0] != offsets.size:
            raise self._damaged(f"values of shape {stored.shape} are not {offsets.size} diagonals of a matrix")
        rows, columns = self.header.shape
        column = np.arange(stored.shape[1] if stored.size else 0)
        row = column - offsets.clip(-rows, columns)[:, None]
        return np.where((row >= 0) & (row < rows) & (column < columns), row * columns + column, _NOWHERE).ravel()


class IndexLists(Sparse):
    """Values with a list of indices for each axis. The lists are tensors of their own, or the rows of one."""

    storage = "coo"

    def __init__(self, label: str, shape: Sequence[int], values: Stored, *lists: Stored) -> None:
        super().__init__(label, shape, values, lists[0])
        self._lists = lists

    def _locate(self) -> Block:
        rank, count = len(self.header.shape), self._values.header.size
        shapes = [part.header.shape for part in self._lists]
        if shapes not in ([(count,)] * rank, [(rank, count)]):
            raise self._damaged(f"indices of shape {shapes[0]} do not fit {count} values in {rank} axes")
        return self._flatten(np.concatenate([self._integers(part) for part in self._lists]).reshape(rank, count))


class Coordinates(Sparse):
    """Values with a flat position each, or with one index per axis."""

    storage = "coo"

    def _locate(self) -> Block:
        shape, count = self.header.shape, self._values.header.size
        indices = self._integers(self._indices)
        if self._indices.header.shape == (count,):
            return self._within(indices, self.header.size)
        if self._indices.header.shape != (count, len(shape)):
            raise self._damaged(f"indices of shape {self._indices.header.shape} do not fit {count} values")
        return self._flatten(indices.reshape(count, len(shape)).T)
