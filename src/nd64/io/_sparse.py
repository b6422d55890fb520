"""Sparse tensors, which are made dense on reading."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np

from nd64._array import NDArray
from nd64._config import format_size
from nd64._creation import zeros

from ._errors import FormatError
from ._limits import MAX_EXPANDED_BYTES
from ._stored import Advance, Stored, checked_header, unwatched
from ._tensor import ArrayTensor, Block


class _Sparse(Stored):
    """Runs of `_run_length` values each, scattered over an array of zeros."""

    def __init__(self, label: str, shape: Sequence[int], values: Stored, indices: Stored) -> None:
        header = checked_header(values.source, label, values.header.element, shape)
        super().__init__(values.source, label, header, values.byteorder)
        self._values = values
        self._indices = indices
        self._run_length = 1
        if header.nbytes > MAX_EXPANDED_BYTES:
            raise self.source.error(
                f"{label} is sparse and would expand to {format_size(header.nbytes)}; "
                f"the limit is {format_size(MAX_EXPANDED_BYTES)}"
            )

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

    def _positions(self) -> Block:
        positions = self._locate()
        if positions.size * self._run_length != self._values.header.size:
            raise self._damaged(f"{positions.size} indices do not fit {self._values.header.size} values")
        ordered = np.sort(positions)
        if np.any(ordered[1:] == ordered[:-1]):
            raise self._damaged("a position is listed twice")
        return positions

    def read(self, advance: Advance = unwatched) -> NDArray:
        positions = self._positions()
        dense = zeros(self.header.shape, dtype=self.header.element.carrier)
        if self._values.header.size:
            runs = dense.reshape((self.header.size // self._run_length, self._run_length))
            runs[positions] = self._values.read().reshape((positions.size, self._run_length))
        advance(self.header.nbytes)
        return dense

    def blocks(self) -> Iterator[Block]:
        return ArrayTensor(self.header.element, self.read()).blocks()

    def verify(self, advance: Advance = unwatched) -> None:
        self._positions()
        self._values.verify()
        advance(self.header.nbytes)


class RowSparse(_Sparse):
    """Some rows, and their numbers."""

    storage = "row_sparse"

    def __init__(self, label: str, shape: Sequence[int], values: Stored, indices: Stored) -> None:
        super().__init__(label, shape, values, indices)
        if not shape or values.header.shape[1:] != self.header.shape[1:]:
            raise self._damaged(f"values of shape {values.header.shape} are not rows of {self.header.shape}")
        self._run_length = self.header.size // max(shape[0], 1)

    def _locate(self) -> Block:
        return self._within(self._integers(self._indices), self.header.shape[0])


class Compressed(_Sparse):
    """A matrix compressed by rows ("csr") or by columns ("csc")."""

    def __init__(
        self, label: str, shape: Sequence[int], values: Stored, indices: Stored, starts: Stored, storage: str
    ) -> None:
        super().__init__(label, shape, values, indices)
        self.storage = storage
        self._starts = starts
        if len(shape) != 2:
            raise self._damaged(f"its shape {self.header.shape} is not a matrix's")

    def _locate(self) -> Block:
        by_rows = self.storage == "csr"
        lines, line_length = self.header.shape if by_rows else self.header.shape[::-1]
        along = self._within(self._integers(self._indices), line_length)
        starts = self._within(self._integers(self._starts), along.size + 1)
        counts = np.diff(starts)
        if starts.size != lines + 1 or starts[0] != 0 or starts[-1] != along.size or np.any(counts < 0):
            raise self._damaged("its index pointer does not fit its shape and indices")
        line = np.repeat(np.arange(lines), counts)
        return line * line_length + along if by_rows else along * lines + line


class Coordinates(_Sparse):
    """Values with a flat position each, or with one index per axis."""

    storage = "coo"

    def _locate(self) -> Block:
        shape, count = self.header.shape, self._values.header.size
        indices = self._integers(self._indices)
        if self._indices.header.shape == (count,):
            return self._within(indices, self.header.size)
        if self._indices.header.shape != (count, len(shape)):
            raise self._damaged(f"indices of shape {self._indices.header.shape} do not fit {count} values")
        positions: Block = np.zeros(count, np.int64)
        for axis, extent in enumerate(shape):
            positions = positions * extent + self._within(indices[axis :: len(shape)], extent)
        return positions
