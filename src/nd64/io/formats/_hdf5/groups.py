"""Every dataset of an HDF5 file, named by its path."""

from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from typing import Any

import h5py

from nd64.io._files.source import Source
from nd64.io._interface.chunked import blaming
from nd64.io._interface.contents import Contents, Entry, check_count
from nd64.io._interface.hierarchy import as_saved
from nd64.io._interface.stored import Unsupported
from nd64.io._interface.tree import Branches, leaves
from nd64.io._tensors.errors import FormatError

from . import matlab
from .datasets import read_dataset
from .links import Links, Place, text_of


@dataclass(eq=False)
class _Node:
    """A group has a place. Anything else has an entry."""

    place: Place | None = None
    entry: Entry = None
    children: list[tuple[str, "_Node"]] | None = field(default=None, init=False)


class _Walk:
    def __init__(self, stack: ExitStack) -> None:
        self.links = Links(stack)
        self._nodes: dict[tuple[Any, ...], _Node] = {}

    def node(self, place: Place) -> _Node | None:
        """One for each object, whatever names it has. A named type has none."""
        key = place.source.identity, h5py.h5g.get_objinfo(place.id).objno
        if key not in self._nodes:
            if isinstance(place.id, h5py.h5d.DatasetID):
                self._nodes[key] = _Node(entry=read_dataset(place, self.links))
            elif isinstance(place.id, h5py.h5g.GroupID):
                is_sparse = place.path and matlab.SPARSE in h5py.Group(place.id).attrs
                self._nodes[key] = _Node(entry=self._sparse(place)) if is_sparse else _Node(place)
        return self._nodes.get(key)

    def _sparse(self, group: Place) -> Entry:
        parts = {name.decode(): read_dataset(self.links.follow(group, name), self.links) for name in group.id}
        loadable = {name: part for name, part in parts.items() if not isinstance(part, Unsupported)}
        if len(loadable) < len(parts):
            raise group.source.error("a part of this sparse matrix is not numeric")
        return matlab.sparse(group.label, h5py.Group(group.id).attrs, loadable)

    def _child(self, group: Place, name: bytes) -> _Node | None:
        try:
            with blaming(group.source, "it"):
                return self.node(self.links.follow(group, name))
        except FormatError as error:
            label = group._replace(path=group.path + b"/" + name).label
            return _Node(entry=Unsupported.unopened(group.source, label, error))

    def branches(self, node: _Node) -> Branches[_Node] | None:
        if node.place and node.children is None:
            check_count(node.place.source, len(node.place.id))
            found = [(name, self._child(node.place, name)) for name in node.place.id]
            node.children = [(text_of(name), child) for name, child in found if child]
        return node.children


def _text_attributes(root: Place) -> dict[str, str]:
    attributes, found = h5py.Group(root.id).attrs, {}
    for key in attributes:
        with suppress(OSError, TypeError, ValueError):  # h5py lacks the type
            value = attributes[key]
            if isinstance(key, str) and not key.startswith("_") and isinstance(value, str | bytes):
                found[key] = text_of(value.encode(errors="surrogateescape") if isinstance(value, str) else value)
    return found


def read(source: Source) -> Contents:
    with blaming(source, "this HDF5 file"), ExitStack() as stack:
        walk = _Walk(stack)
        root = walk.links.root(source)
        found = leaves(source, walk.node(root) or _Node(), walk.branches, "/")
        metadata = _text_attributes(root)
    entries, names = [node.entry for _, node in found], [name for name, _ in found]
    return as_saved(
        Contents(source, "hdf5", "dict", entries, names, None, metadata, separable=True, may_hold_more=True)
    )
