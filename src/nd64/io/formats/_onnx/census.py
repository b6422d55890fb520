"""Counting a model's tensors, which takes a small part of the time and memory that reading their headers does."""

from typing import TypeAlias

from nd64.io._tensors.limits import MAX_DEPTH, MAX_TENSORS

from .protobuf import BYTES, MORE, VARINT, Field
from .schema import PLAIN_CONSTANTS, Attribute, Function, Graph, Model, Node, TensorProto, TrainingInfo

# For each kind of message, what its fields hold, of those that may lead to a tensor.
_Ways: TypeAlias = dict[int, type]
_WAYS: dict[type, _Ways] = {
    Model: {Model.GRAPH: Graph, Model.FUNCTIONS: Function, Model.TRAINING_INFO: TrainingInfo},
    TrainingInfo: {TrainingInfo.INITIALIZATION: Graph, TrainingInfo.ALGORITHM: Graph},
    Function: {Function.NODE: Node, Function.DEFAULT_ATTRIBUTE: Attribute},
    Graph: {Graph.NODE: Node, Graph.INITIALIZER: TensorProto, Graph.SPARSE_INITIALIZER: TensorProto},
    Node: {Node.ATTRIBUTE: Attribute},
    Attribute: {
        Attribute.NAME: str,
        **dict.fromkeys([Attribute.TENSOR, Attribute.TENSORS], TensorProto),
        **dict.fromkeys([Attribute.SPARSE_TENSOR, Attribute.SPARSE_TENSORS], TensorProto),
        **dict.fromkeys([Attribute.GRAPH, Attribute.GRAPHS], Graph),
    },
}
_CONSTANT_NAMES = {name.encode() for name in PLAIN_CONSTANTS}
_SHORT_TAGS = {tag for tag in range(8, MORE) if tag & 7 in (VARINT, BYTES)}
_LOOKAHEAD = 2 + max(map(len, _CONSTANT_NAMES))
_DEEPEST = 3 * (MAX_DEPTH + 2)  # a graph is in an attribute of a node


def count_tensors(model: Field) -> int:
    """Count up to one past the limit. Damage is left for the reader to report.

    This is one loop, with no call or object for a short field, since there can be ten million of those.
    """
    source, count, offset = model.source, 0, model.start
    ways, end = _WAYS[Model], model.end
    outer: list[tuple[_Ways, int]] = []
    window, base, window_end = b"", 0, 0
    while count <= MAX_TENSORS and offset + 2 <= model.end:
        while offset >= end:
            ways, end = outer.pop()
        if offset + _LOOKAHEAD > window_end:
            window, base = source.window(offset, min(_LOOKAHEAD, model.end - offset), "a field")
            window_end = base + len(window)
        tag, second = window[offset - base], window[offset - base + 1]
        if tag in _SHORT_TAGS and second < MORE:
            start = offset + 2
            offset = start + second if tag & BYTES else start
        else:
            tag, start, offset = model.measure(offset)
        if (inner := ways.get(tag >> 3)) is None or tag & 7 != BYTES:
            continue
        if inner is TensorProto:
            count += 1
        elif inner is str:
            count += window[start - base : offset - base] in _CONSTANT_NAMES
        elif len(outer) < _DEEPEST:
            outer.append((ways, end))
            ways, end, offset = _WAYS[inner], offset, start
    return count
