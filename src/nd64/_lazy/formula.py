"""An expression as text, in the same short time for a graph of any size."""

from __future__ import annotations

import string
from collections import defaultdict
from typing import TYPE_CHECKING

from nd64._lazy.graph import Elementwise, Node, Product, Term

if TYPE_CHECKING:
    from nd64._base.typing import Scalar
    from nd64._lazy.view import View

_MOST_OPERATIONS = 12

# fmt: off
_SYMBOLS = {
    "add": "+", "subtract": "-", "multiply": "*", "divide": "/", "floor_divide": "//", "remainder": "%", "pow": "**",
    "bitwise_and": "&", "bitwise_or": "|", "bitwise_xor": "^", "bitwise_left_shift": "<<", "bitwise_right_shift": ">>",
    "equal": "==", "not_equal": "!=", "less": "<", "less_equal": "<=", "greater": ">", "greater_equal": ">=",
    "matmul": "@",
}
# fmt: on


def _slice_text(positions: range, extent: int) -> str:
    whole = range(extent)[:: positions.step]
    start = "" if positions.start == whole.start else positions.start
    stop = "" if (positions and positions[-1] == whole[-1]) or positions.stop < 0 else positions.stop
    return f"{start}:{stop}" if positions.step == 1 else f"{start}:{stop}:{positions.step}"


def _viewed(text: str, own: tuple[int, ...], view: View) -> str:
    key = [_slice_text(view.positions(i), own[i]) if p.step else str(p.start) for i, p in enumerate(view.picks)]
    if set(key) - {":"}:
        text += f"[{', '.join(key)}]"
    places = [pick.axis for pick in view.picks if pick.step]
    if (order := sorted(range(len(places)), key=places.__getitem__)) != sorted(order):
        text += ".T" if order == sorted(order, reverse=True) else f".transpose{tuple(order)}"
    if added := [extent for axis, extent in enumerate(view.shape) if axis not in places]:
        text += f"[{', '.join(':' if axis in places else 'None' for axis in range(len(view.shape)))}]"
    return f"broadcast_to({text}, {view.shape})" if set(added) - {1} else text


def formula(term: Term) -> str:
    """Leaves are lettered in the order in which they appear."""
    letters: dict[Node, str] = defaultdict(iter(string.ascii_letters).__next__)
    operations = 0

    def of_node(node: Node, enclosed: bool) -> str:
        nonlocal operations
        if not isinstance(node, Elementwise | Product):
            return letters[node]
        if (operations := operations + 1) > _MOST_OPERATIONS:
            return "..."
        name, operands = (
            ("matmul", (node.left, node.right)) if isinstance(node, Product) else (node.name, node.operands)
        )
        parts = [of_operand(operand, name in _SYMBOLS) for operand in operands]
        if name not in _SYMBOLS:
            return f"{name}({', '.join(parts + [node.dtype.name] * (name == 'astype'))})"
        text = f" {_SYMBOLS[name]} ".join(parts)
        return f"({text})" if enclosed else text

    def of_operand(operand: Term | Scalar, enclosed: bool) -> str:
        if not isinstance(operand, Term):
            return repr(operand)
        if operand.is_whole:
            return of_node(operand.node, enclosed)
        return _viewed(of_node(operand.node, True), operand.node.shape, operand.view)

    return of_operand(term, False)
