"""Nested groups or containers, as one list of named leaves."""

from collections.abc import Callable, Iterable
from typing import TypeAlias, TypeVar

from nd64.io._files.source import Source
from nd64.io._tensors.limits import MAX_DEPTH, MAX_HEADER_BYTES

from .contents import check_count

_Node = TypeVar("_Node")
Branches: TypeAlias = Iterable[tuple[str | None, _Node]]  # one without a name adds nothing to its leaves' names


def leaves(
    source: Source, root: _Node, branches: Callable[[_Node], Branches[_Node] | None], separator: str
) -> list[tuple[str, _Node]]:
    """`branches` gives None for a leaf, and one object for one node. Ways back to an enclosing node are left out.

    A few nodes that refer to each other can have any number of names, so the limits are checked on the way.
    """
    found: list[tuple[str, _Node]] = []
    enclosing: set[int] = set()
    steps = name_bytes = 0

    def visit(node: _Node, path: tuple[str, ...]) -> None:
        nonlocal steps, name_bytes
        if (children := branches(node)) is None:
            if (name_bytes := name_bytes + sum(map(len, path))) > MAX_HEADER_BYTES:
                raise source.error(f"its names take more than the limit of {MAX_HEADER_BYTES} bytes")
            found.append((separator.join(path), node))
            return
        if len(enclosing) > MAX_DEPTH:
            raise source.error(f"it is nested deeper than the limit of {MAX_DEPTH}")
        enclosing.add(id(node))
        for name, child in children:
            check_count(source, steps := steps + 1)
            if id(child) not in enclosing:
                visit(child, path if name is None else (*path, name))
        enclosing.remove(id(node))

    visit(root, ())
    return found
