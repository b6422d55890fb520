"""The nodes of an expression. None changes once it is made."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from nd64._lazy.view import View

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import DType, Scalar


@dataclass(eq=False, repr=False, slots=True)
class Node:
    shape: tuple[int, ...]
    dtype: DType
    # A node is younger than its operands, so this orders a graph without a walk through it.
    serial: int = field(default_factory=itertools.count().__next__, init=False)


class Term(NamedTuple):
    """A view of a node."""

    node: Node
    view: View

    def then(self, view: View) -> Term:
        return Term(self.node, self.view.then(view))

    def broadcast_to(self, shape: tuple[int, ...]) -> Term:
        return self if shape == self.view.shape else self.then(View.broadcast(self.view.shape, shape))

    @property
    def is_whole(self) -> bool:
        return self.view == View.whole(self.node.shape)


@dataclass(eq=False, repr=False, slots=True)
class Stored(Node):
    array: NDArray


@dataclass(eq=False, repr=False, slots=True)
class Foreign(Node):
    """Another library's array, which is read by slicing it."""

    array: Any


@dataclass(eq=False, repr=False, slots=True)
class Elementwise(Node):
    name: str  # a row of the table in ops.h, "astype" or "imag"
    operands: tuple[Term | Scalar, ...]


@dataclass(eq=False, repr=False, slots=True)
class Product(Node):
    left: Term
    right: Term
