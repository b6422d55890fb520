"""Arguments that a function will read a piece at a time, so that none need be read or computed whole."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from nd64 import _core
from nd64._lazy import foreign, planner
from nd64._lazy.array import Lazy, whole
from nd64._lazy.graph import Foreign, Node, Product, Term

if TYPE_CHECKING:
    from nd64._base.array import NDArray


def unread(x: Any) -> Lazy | None:
    """`x` as a lazy array, if it is one or if `asarray` might have to read all of it from disk."""
    if isinstance(x, Lazy):
        return x
    leaf = foreign.probed(x)
    return None if leaf is None else whole(leaf)


def is_fetched(x: Any) -> bool:
    """Whether each pass over `x` reads a store or a file that cannot be mapped, and unpacks it again."""
    unvisited = [x._term.node] if isinstance(x, Lazy) else []
    seen: set[Node] = set()
    while unvisited:
        if isinstance(node := unvisited.pop(), Foreign):
            return True
        terms = (node.left, node.right) if isinstance(node, Product) else getattr(node, "operands", ())
        fresh = {term.node for term in terms if isinstance(term, Term)} - seen
        seen |= fresh
        unvisited += fresh
    return False


def streamed(x: Any, walk: foreign.Walk) -> NDArray:
    """`x` as an array, which may be a computed one."""
    z = unread(x)
    return _core.asarray(x) if z is None else planner.readable(z._term, walk)


def with_common_rows(operation: str, arrays: Sequence[Any], walk: foreign.Walk) -> list[NDArray]:
    """The arguments, streamed. They must agree in their first extent."""
    converted = [streamed(x, walk) for x in arrays]
    if not converted or any(x.ndim == 0 or len(x) != len(converted[0]) for x in converted):
        raise ValueError(f"{operation}: needs arrays with the same number of rows, not {[x.shape for x in converted]}")
    return converted
