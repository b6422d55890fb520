"""Opening HDF5 files, and following their links ourselves, since HDF5 would follow one anywhere."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, NamedTuple

import h5py

from nd64.io._files.source import Source
from nd64.io._tensors.errors import quote
from nd64.io._tensors.tensor import tensor_label

_MOST_LINKS = 16  # on the way to one object, as in HDF5


def is_at_its_path(source: Source) -> bool:
    with suppress(OSError):
        status = os.stat(source.absolute_path or "")
        return (status.st_dev, status.st_ino) == source.identity
    return False


@contextmanager
def opened(source: Source) -> Iterator[h5py.File]:
    """By its path, which is faster and tells HDF5 its folder. A stream or a replaced file has only our descriptor."""
    path = source.absolute_path if is_at_its_path(source) else None
    # A chunk is read once for each opening, so there is nothing to cache.
    with source.as_file() as file, h5py.File(path or file, "r", rdcc_nbytes=0) as root:
        yield root


def text_of(name: bytes) -> str:
    return name.decode(errors="backslashreplace")


class Place(NamedTuple):
    """An open object, and the path of hard links to it in its file."""

    source: Source
    path: bytes
    id: Any

    @property
    def label(self) -> str:
        return tensor_label(text_of(self.path[1:]))


class Links:
    """Keeps the files that it opens until `stack` ends."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._roots: dict[tuple[int, int], Place] = {}

    def root(self, source: Source) -> Place:
        if source.identity not in self._roots:
            self._roots[source.identity] = Place(source, b"", self._stack.enter_context(opened(source))["/"].id)
        return self._roots[source.identity]

    def follow(self, place: Place, path: bytes) -> Place:
        """The object at a path from a group. FormatError if there is none, or it is outside the file's folder."""
        parts, links = path.split(b"/")[::-1], 0
        if path.startswith(b"/"):
            place = self.root(place.source)
        while parts:
            if (name := parts.pop()) in (b"", b"."):
                continue
            if not isinstance(place.id, h5py.h5g.GroupID) or not place.id.links.exists(name):
                raise place.source.error(f"it refers to {quote(text_of(name))}, which is missing")
            kind = place.id.links.get_info(name).type
            if kind == h5py.h5l.TYPE_HARD:
                place = Place(place.source, place.path + b"/" + name, h5py.h5o.open(place.id, name))
                continue
            if (links := links + 1) > _MOST_LINKS:
                raise place.source.error(f"it leads through more than {_MOST_LINKS} links")
            target = place.id.links.get_val(name)
            if kind == h5py.h5l.TYPE_EXTERNAL:
                file, target = target
                place = self.root(place.source.neighbour(file.decode(errors="surrogateescape"), links_may_leave=False))
            elif target.startswith(b"/"):
                place = self.root(place.source)
            parts += target.split(b"/")[::-1]
        return place
