"""What HDF5 and Zarr share: arrays at paths in a tree of groups, and attributes on its root."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from nd64._ops.blocks import blocks
from nd64.io._tensors.limits import MAX_DEPTH
from nd64.io._tensors.tensor import Bundle, Header, Shape, Tensor, checked_metadata

from .contents import Contents

# An attribute of the root. It says what was saved: the container, and the name of each path in their order.
_MARK = "nd64"
_GOOD_PART = re.compile(rb"(?!\.|__|zarr\.json$)[^\\]{1,255}")


def laid_out(bundle: Bundle, metadata: Mapping[str, str] | None) -> tuple[dict[str, Tensor], dict[str, str]]:
    """The tensors by path, and the root's attributes. A name that cannot be a path is replaced by a number."""
    tensors, attributes = bundle.named(), checked_metadata(metadata)
    if _MARK in attributes:
        raise ValueError(f"save: the metadata {_MARK!r} is reserved")
    paths = {name for name in tensors if _is_path(name)}
    groups = {name[: slash.start()] for name in paths for slash in re.finditer("/", name)}
    names: dict[str, str] = {}
    for position, name in enumerate(tensors):
        path = name
        if name not in paths or name in groups:
            path = f"arr_{position}"
            while path in paths or path in groups:
                path += "_"
        names[path] = name
    attributes[_MARK] = json.dumps({"container": bundle.container, "names": names})
    return {path: tensors[name] for path, name in names.items()}, attributes


def _is_path(name: str) -> bool:
    parts = name.encode().split(b"/")
    return (
        name.isprintable() and len(name) <= 1000 and len(parts) <= MAX_DEPTH and all(map(_GOOD_PART.fullmatch, parts))
    )


def as_saved(contents: Contents) -> Contents:
    """Honour our mark, as far as other programs have left it true."""
    mark = None
    with suppress(ValueError, RecursionError):
        mark = json.loads(contents.metadata.pop(_MARK, ""))
    match mark:
        case {"container": str(container), "names": dict(names)} if all(isinstance(n, str) for n in names.values()):
            present = set(contents.names)
            ordered = contents.select([*(path for path in names if path in present), *contents.names])
            renamed = [names.get(path, path) for path in ordered.names]
            is_as_saved = contents.container == "array" or present == names.keys()
            return replace(ordered, names=renamed, may_hold_more=not is_as_saved).unnamed_as(container)
    return contents


def chunk_of(header: Header, nbytes: int) -> Shape:
    """Whole rows, or part of one, so that the jobs can stream them."""
    shape = [extent or 1 for extent in header.shape]
    return tuple(part.stop for part in next(blocks(shape, nbytes // header.element.itemsize)))
