"""Holding the cells of an array that is read a piece at a time, and reading them before they are needed."""

from __future__ import annotations

import contextlib
from collections import Counter, deque
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeAlias

from nd64 import _core

if TYPE_CHECKING:
    from concurrent.futures import Future

    from nd64._base.array import NDArray
    from nd64._base.typing import DType

    _Read: TypeAlias = Callable[[int], NDArray]
    _Outline: TypeAlias = tuple[Sequence[int], DType]  # of a cell
    _Place: TypeAlias = Callable[[int, NDArray | None], None]

_MOST_FETCHES = 3  # of one cell. `var` makes so many; more mean that the walk goes against the chunks


class Pool:
    """The cells that are at hand. The oldest makes way for the next.

    `sizes` are numbers of cells to hold, of which it takes the first that there is room for. Cells are copied into
    one array, which can spill. With `adopts`, those of the last size are held as they were read instead.
    """

    def __init__(self, read: _Read, cells: int, outline: _Outline, sizes: Sequence[int], adopts: bool) -> None:
        self._read, self._cells, self._outline, self._sizes, self._adopts = read, cells, outline, sizes, adopts
        self._free: list[NDArray | None] = []
        self._held: deque[tuple[int, NDArray | None, NDArray]] = deque()
        self._fetches: Counter[int] = Counter()

    def _grow_to(self, cells: int, with_slots: bool) -> None:
        if (more := cells - len(self._free) - len(self._held)) > 0:
            shape, dtype = self._outline
            self._free.extend(_core.empty("lazy", (more, *shape), dtype) if with_slots else [None] * more)

    def _free_slot(self, place: _Place) -> NDArray | None:
        for size in self._sizes[:-1]:
            with contextlib.suppress(MemoryError):
                self._grow_to(size, True)
                break
        self._sizes = self._sizes[-1:]
        self._grow_to(self._sizes[0], not self._adopts)
        if self._free:
            return self._free.pop()
        place(self._held[0][0], None)
        return self._held.popleft()[1]

    def fetch(self, cell: int, place: _Place) -> None:
        self._fetches[cell] += 1
        if self._fetches[cell] == _MOST_FETCHES + 1:
            self._sizes = (self._cells, *self._sizes)
        slot = self._free_slot(place)
        values = self._read(cell)
        if slot is not None:
            slot[tuple(map(slice, values.shape))] = values
            values = slot
        self._held.append((cell, slot, values))
        place(cell, values)


class ReadAhead:
    """Reads the cells after the one that is asked for on other threads, so that decoding keeps every core busy."""

    def __init__(self, read: _Read, cells: int, readers: int) -> None:
        from concurrent.futures import ThreadPoolExecutor

        self._read, self._cells, self._readers = read, cells, readers
        self._threads = ThreadPoolExecutor(readers, "nd64 reader")
        self._pending: dict[int, Future[NDArray]] = {}
        self._recent: deque[int] = deque(maxlen=2 * readers)  # threads may ask a little out of order

    def __call__(self, cell: int) -> NDArray:
        future = self._pending.pop(cell, None) or self._threads.submit(self._read, cell)
        self._recent.append(cell)
        for ahead in range(cell + 1, min(cell + 1 + self._readers, self._cells)):
            if ahead not in self._pending and ahead not in self._recent:
                self._pending[ahead] = self._threads.submit(self._read, ahead)
        if stale := [number for number in self._pending if abs(number - cell) > 2 * self._readers]:
            self._readers //= 2  # the walk has gone elsewhere, so guess less
            for number in stale:
                self._pending.pop(number).cancel()
        return future.result()
