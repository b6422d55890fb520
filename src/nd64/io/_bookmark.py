"""Finding a tensor again, later or on another host, with no file held open in between."""

import os
from dataclasses import dataclass
from typing import Self

from nd64._lazy.array import Lazy

from ._interface.contents import Keys
from ._interface.stored import Stored
from ._open import open_contents


@dataclass(frozen=True)
class Bookmark:
    path: str
    keys: Keys
    stamps: tuple[tuple[int, int], ...]  # of the file, and of the one that holds the values

    @classmethod
    def of(cls, path: str, keys: Keys, tensor: Stored) -> Self:
        """`tensor` is the one array that `keys` select."""
        return cls(os.path.join(os.getcwd(), path), keys, _stamps(path, tensor))

    def lazy(self) -> Lazy:
        with open_contents("load", self.path) as contents:
            tensor = contents.select(self.keys).only("names=")
            if _stamps(self.path, tensor) != self.stamps:
                raise contents.source.error("the size or time of the file has changed since it was loaded")
            return tensor.lazy()


def _stamps(path: str, tensor: Stored) -> tuple[tuple[int, int], ...]:
    """Device and inode numbers would differ from host to host."""
    files = filter(os.path.exists, [path, tensor.source.path or path])
    return tuple((status.st_size, status.st_mtime_ns) for status in map(os.stat, files))
