"""Every array of a Zarr store, named by its path.

The folders are walked here: zarr-python gives up on a group for one array that it cannot open, and trusts consolidated
metadata that may be stale.
"""

import json
import posixpath
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any

from nd64.io._files.source import Source
from nd64.io._interface.contents import Contents, Entry
from nd64.io._interface.hierarchy import as_saved
from nd64.io._interface.stored import Unsupported
from nd64.io._interface.tree import Branches, leaves
from nd64.io._tensors.errors import FormatError, quote
from nd64.io._tensors.limits import MAX_HEADER_BYTES
from nd64.io._tensors.tensor import tensor_label

from . import FORMAT
from .arrays import read_array
from .stores import Folder, Keys


@dataclass(eq=False)
class _Node:
    """A folder. One without a document of its own is taken for a group, as Zarr 3 once allowed."""

    path: str
    version: int | None = None
    attributes: dict[str, Any] = field(default_factory=dict)
    entry: Entry = None
    children: list[tuple[str, "_Node"]] | None = None


class _Walk:
    def __init__(self, store: Keys) -> None:
        self._store = store
        self._nodes: dict[Hashable, _Node] = {}

    def _document(self, key: str) -> dict[str, Any] | None:
        if (text := self._store.content(key, slice(MAX_HEADER_BYTES + 1))) is None:
            return None
        if len(text) > MAX_HEADER_BYTES:
            raise self._store.source.error(f"{quote(key)} is longer than the limit of {MAX_HEADER_BYTES} bytes")
        try:
            document = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise self._store.source.error(f"{quote(key)} is damaged: {error}") from None
        if not isinstance(document, dict):
            raise self._store.source.error(f"{quote(key)} is not a JSON object")
        return document

    def _read(self, path: str) -> _Node:
        for name in FORMAT.folder_marks:
            if (document := self._document(key := posixpath.join(path, name))) is not None:
                break
        else:
            return _Node(path)
        version = 3 if name == "zarr.json" else 2
        if document.get("zarr_format") != version:
            raise self._store.source.error(f"{quote(key)} lacks the zarr_format {version} that it has in a Zarr store")
        attributes = document.get("attributes") if version == 3 else self._document(posixpath.join(path, ".zattrs"))
        node = _Node(path, version, attributes if isinstance(attributes, dict) else {})
        if name == ".zarray" or (version == 3 and document.get("node_type") != "group"):
            node.entry = read_array(self._store, key, document, node.attributes)
        return node

    def node(self, path: str) -> _Node:
        if (identity := self._store.version(path)) not in self._nodes:
            self._nodes[identity] = self._read(path)
        return self._nodes[identity]

    def _child(self, path: str) -> _Node:
        try:
            return self.node(path)
        except FormatError as error:
            return _Node(path, entry=Unsupported.unopened(self._store.source, tensor_label(path), error))

    def branches(self, node: _Node) -> Branches[_Node] | None:
        if node.entry is None and node.children is None:
            names = self._store.folders(node.path)
            node.children = [(name, self._child(posixpath.join(node.path, name))) for name in names]
        return node.children


def read(store: Keys) -> Contents:
    walk = _Walk(store)
    root = walk.node("")
    found = leaves(store.source, root, walk.branches, "/")
    versions = [node.version for node in (root, *(node for _, node in found)) if node.version]
    if not versions:
        raise store.source.error("this folder is not a Zarr store: it has no zarr.json, .zarray or .zgroup")
    entries, names = [node.entry for _, node in found], [name for name, _ in found if not root.entry]
    metadata = {key: value for key, value in root.attributes.items() if isinstance(value, str) and key[:1] != "_"}
    contents = Contents(
        store.source, "zarr", "array" if root.entry else "dict", entries, names, f"v{versions[0]}", metadata
    )
    return as_saved(replace(contents, separable=True, may_hold_more=True))


def read_folder(source: Source) -> Contents:
    return read(Folder(source))
