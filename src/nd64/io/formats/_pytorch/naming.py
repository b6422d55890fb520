"""A checkpoint's nested containers, as entries with dotted names."""

from collections import defaultdict
from typing import Any

from nd64.io._files.source import Source
from nd64.io._interface.contents import Contents, Entry
from nd64.io._interface.stored import Unsupported
from nd64.io._interface.tree import leaves
from nd64.io._tensors.errors import quote
from nd64.io._tensors.limits import MAX_PICKLE_STEPS
from nd64.io._tensors.tensor import Container, tensor_label

from .pickled import Name, Record
from .storages import is_count
from .tensors import Rebuilder, is_tensor

_MODULE_PARTS = ("_parameters", "_buffers", "_modules")
_LONGEST_METADATA = 1 << 12


def _text(value: object) -> str | None:
    """A number or a string as text."""
    is_scalar = value is None or type(value) in (str, float, bool) or (type(value) is int and is_count(abs(value)))
    return str(value) if is_scalar else None


def _sequence(node: object) -> list[Any] | tuple[Any, ...] | None:
    return node if type(node) is tuple else node.items if isinstance(node, Record) and node.maker == "list" else None


def _module_parts(state: object) -> list[tuple[str | None, Any]]:
    """A module that was pickled whole gets the names of its `state_dict`, and like that leaves out its settings."""
    parts = [value for key, value in state.pairs if key in _MODULE_PARTS] if isinstance(state, Record) else []
    return [(None, part) for part in parts]


def _children(node: object) -> list[tuple[str | None, Any]]:
    """Of whatever class an object is, since it is never made."""
    if not isinstance(node, Record):
        return [(str(position), item) for position, item in enumerate(_sequence(node) or ())]
    if is_tensor(node):
        return []
    pairs = node.pairs
    if not pairs and node.maker == "collections.OrderedDict" and node.arguments:  # as Python 2 pickles it
        listed = map(_sequence, _sequence(node.arguments[0]) or ())
        pairs = [(pair[0], pair[1]) for pair in listed if pair and len(pair) == 2]
    if not pairs and not node.items and node.state is not None:
        return _module_parts(node.state) or [(None, node.state)]
    if not pairs:
        return _children(tuple(node.items) or node.arguments)
    return [
        (str(position) if (name := _text(key)) is None else name, value) for position, (key, value) in enumerate(pairs)
    ]


def _with_tensors(source: Source, root: object) -> dict[int, list[tuple[str | None, Any]]]:
    """The children of each container that holds a tensor, however deep, by its `id`."""
    children: dict[int, list[tuple[str | None, Any]]] = {}
    parents: dict[int, list[int]] = defaultdict(list)
    unvisited, holding, steps = [root], [], 0
    while unvisited:
        if id(node := unvisited.pop()) in children:
            continue
        children[id(node)] = _children(node)
        if (steps := steps + len(children[id(node)])) > MAX_PICKLE_STEPS:
            raise source.error(f"its containers hold more than the limit of {MAX_PICKLE_STEPS} items")
        holding += [id(node)] * is_tensor(node)
        for _, child in children[id(node)]:
            if isinstance(child, Record | tuple):
                parents[id(child)].append(id(node))
                unvisited.append(child)
    holders: dict[int, list[tuple[str | None, Any]]] = {}
    while holding:
        for parent in parents.pop(holding.pop(), ()):
            holders[parent] = children[parent]
            holding.append(parent)
    return {
        holder: [
            (name, child) for name, child in listed if name is not None or id(child) in holders or is_tensor(child)
        ]
        for holder, listed in holders.items()
    }


def _other(source: Source, label: str, node: object) -> Unsupported:
    kind = node.maker if isinstance(node, Record) else "name" if isinstance(node, Name) else type(node).__name__
    kind = "numpy.ndarray" if kind.endswith("multiarray._reconstruct") else kind
    return Unsupported(source, label, kind, (), f"is of the type {quote(kind)}, not a tensor")


def contents_of(source: Source, root: object, rebuilder: Rebuilder) -> Contents:
    """What holds no tensor is one entry, whatever is in it. Numbers and strings are also the metadata."""
    holders = _with_tensors(source, root)
    if (isinstance(root, Record) and root.maker in ("dict", "collections.OrderedDict")) or _sequence(root) is not None:
        holders[id(root)] = _children(root)
    found = leaves(source, root, lambda node: holders.get(id(node)), ".")
    container: Container = "dict" if id(root) in holders else "array"
    entries: list[Entry] = []
    for name, node in found:
        label = tensor_label(name) if container == "dict" else "its content"
        entries.append(
            rebuilder.tensor(node, label)
            if is_tensor(node)
            else _other(source, label.replace("tensor", "entry", 1), node)
        )
    names = [name for name, _ in found]
    texts = {name: _text(node) for name, node in found}
    metadata = {name: text for name, text in texts.items() if text is not None and len(text) <= _LONGEST_METADATA}
    if (items := _sequence(root)) is not None and all(map(is_tensor, items)):
        container = "list"
    names = names if container == "dict" else []
    return Contents(source, "pytorch", container, entries, names, metadata=metadata, separable=True, may_hold_more=True)
