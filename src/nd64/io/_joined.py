"""Files of rows, as one lazy array."""

import bisect
import itertools
import os
from collections.abc import Sequence
from functools import lru_cache

from nd64._base.array import NDArray
from nd64._lazy.array import Lazy, lazy
from nd64._lazy.foreign import Sliceable
from nd64._ops.joining import concat

from ._bookmark import Bookmark
from ._interface.contents import Keys
from ._open import PathLike, open_contents
from ._tensors.tensor import Box

_FILES_OPEN = 8  # there may be more than a process can have open or mapped


class _Joined(Sliceable):
    def __init__(self, paths: Sequence[PathLike], keys: Keys) -> None:
        self._parts: list[Bookmark] = []
        self._open = lru_cache(_FILES_OPEN)(Bookmark.lazy)
        self.concurrent = True
        lengths = []
        for path in map(os.fsdecode, paths):
            with open_contents("load", path) as contents:
                tensor = contents.select(keys).only("names=")
            header = tensor.header
            if not self._parts:
                first, self.chunks, self.dtype = tensor, tensor.chunks, header.element.loaded_dtype
                header.element.warn_if_widened(path, stacklevel=4)
            if not header.shape:
                raise ValueError(f"load: {path} holds a 0-d array, which has no rows")
            if (header.element, header.shape[1:]) != (first.header.element, first.header.shape[1:]):
                raise ValueError(
                    f"load: {path} holds {header.element.name} of shape {header.shape}, whose rows do not fit "
                    f"the {first.header.element.name} of shape {first.header.shape} in {first.source.name}"
                )
            self._parts.append(Bookmark.of(path, keys, tensor))
            self.concurrent &= tensor.divisible and not contents.gzipped
            lengths.append(header.shape[0])
        self._starts = [0, *itertools.accumulate(lengths)]
        self.shape = (self._starts[-1], *first.header.shape[1:])

    def __getitem__(self, box: Box) -> NDArray:
        rows, pieces = range(self.shape[0])[box[0]], []
        while rows:
            index = bisect.bisect_right(self._starts, rows[0]) - 1
            start, stop = self._starts[index : index + 2]
            own = slice(rows[0] - start, min(rows.stop, stop) - start, rows.step)
            pieces.append(self._open(self._parts[index])[(own, *box[1:])].compute())
            rows = rows[len(pieces[-1]) :]
        return pieces[0] if len(pieces) == 1 else concat(pieces)


def joined(paths: Sequence[PathLike], keys: Keys) -> Lazy:
    if not paths:
        raise ValueError("load: the list of files is empty")
    if strays := [type(path).__name__ for path in paths if not isinstance(path, str | bytes | os.PathLike)]:
        raise TypeError(f"load: a list of files holds paths, not {strays[0]}")
    return lazy(_Joined(paths, keys if keys is None or isinstance(keys, str | int) else tuple(keys)))
