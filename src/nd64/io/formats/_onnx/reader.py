"""Finding every tensor in an ONNX model, or reading a bare one."""

import posixpath
from collections import Counter

from nd64.io._files.source import Source
from nd64.io._interface.contents import Contents, Entry, check_count
from nd64.io._interface.stored import Unsupported
from nd64.io._tensors.elements import ELEMENTS
from nd64.io._tensors.errors import quote
from nd64.io._tensors.limits import MAX_DEPTH, MAX_HEADER_BYTES
from nd64.io._tensors.tensor import Header, tensor_label

from .census import count_tensors
from .protobuf import BYTES, VARINT, Field
from .schema import (
    LIST_GRAPH_NAME,
    PLAIN_CONSTANTS,
    Attribute,
    Function,
    Graph,
    Model,
    Node,
    SparseTensor,
    TensorProto,
    TrainingInfo,
)
from .tensor import Repeated, read_pairs, read_sparse_tensor, read_tensor

_FIRST_IR_WITH_OPSETS = 3

_TRAINING_GRAPHS = {TrainingInfo.INITIALIZATION: "initialization", TrainingInfo.ALGORITHM: "algorithm"}


def read(source: Source) -> Contents:
    message = Field.whole(source)
    # Field 2 is a number in a tensor and a string in a model.
    kinds = {(field.number, field.wire_type) for field in message.fields(TensorProto.DATA_TYPE, Model.GRAPH)}
    if (TensorProto.DATA_TYPE, VARINT) in kinds:
        name = message.text_of(TensorProto.NAME)
        tensor = read_tensor(message, tensor_label(name) if name else "the tensor")
        names = [name] if name else []
        return Contents(source, "onnx", "array", [tensor], names, byteorder="little", may_hold_more=True)
    if (Model.GRAPH, BYTES) in kinds:
        return _read_model(message)
    raise source.error("cut off, or not a tensor file: it starts like ONNX but holds no graph and no tensor")


def external_locations(source: Source) -> list[str]:
    """The files that hold a model's external data."""
    read(source)
    return [posixpath.normpath(location) for location in source.neighbours]


def _read_model(model: Field) -> Contents:
    source = model.source
    version_field = model.last(Model.IR_VERSION)
    version = version_field.integer() if version_field else 0
    # A file cut between two fields is still valid protobuf, and the operator sets follow the graph.
    if version >= _FIRST_IR_WITH_OPSETS and model.last(Model.OPSET_IMPORT) is None:
        raise source.error("cut off or damaged: the ONNX model names no operator set")

    check_count(source, count_tensors(model))

    collector, graph_name = _Collector(source), ""
    for graph in model.fields(Model.GRAPH):
        collector.add_graph(graph, "", depth=0)
        graph_name = graph.text_of(Graph.NAME)
    for function in model.fields(Model.FUNCTIONS):
        scope = function.text_of(Function.NAME) + "/"
        for node in function.fields(Function.NODE):
            collector.add_node(node, scope, depth=1)
        for attribute in function.fields(Function.DEFAULT_ATTRIBUTE):
            collector.add_attribute(attribute, scope + attribute.text_of(Attribute.NAME), depth=1)
    for step, training in enumerate(model.fields(Model.TRAINING_INFO)):
        for graph in training.fields(*_TRAINING_GRAPHS):
            collector.add_graph(graph, f"training_info/{step}/{_TRAINING_GRAPHS[graph.number]}/", depth=1)

    names, entries = collector.distinct_names(), collector.entries
    metadata = {key: _long_text(value) for key, value in read_pairs(model, Model.METADATA_PROPS).items()}
    contents = Contents(source, "onnx", "dict", entries, names, f"IR {version}", metadata, "little", may_hold_more=True)
    return contents.unnamed_as("list") if graph_name == LIST_GRAPH_NAME else contents


def _long_text(field: Field | None) -> str:
    if field is None:
        return ""
    if field.end - field.start > MAX_HEADER_BYTES:
        raise field.damaged(f"is metadata of more than {MAX_HEADER_BYTES} bytes")
    return field.source.read(field.start, field.end - field.start, "metadata").decode(errors="replace")


class _Collector:
    """Gathers tensors under the names their graph uses, prefixed with the way to a nested graph."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._names: list[str] = []
        self._name_bytes = 0
        self._main_graph_positions: set[int] = set()
        self.entries: list[Entry] = []

    def add_graph(self, graph: Field, scope: str, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise self._source.error(f"its graphs are nested more than {MAX_DEPTH} deep")
        defined: set[str] = set()
        for field in graph.fields(Graph.INITIALIZER, Graph.SPARSE_INITIALIZER):
            sparse = field.number == Graph.SPARSE_INITIALIZER
            named = field.last(SparseTensor.VALUES) if sparse else field
            name = self._join(scope, named.text_of(TensorProto.NAME) if named else "")
            if name in defined:
                raise self._source.error(f"the name {quote(name)} is used for two initializers")
            defined.add(name)
            self._add(name, (read_sparse_tensor if sparse else read_tensor)(field, tensor_label(name)), depth == 0)
        for node in graph.fields(Graph.NODE):
            self.add_node(node, scope, depth)

    def add_node(self, node: Field, scope: str, depth: int) -> None:
        if node.last(Node.ATTRIBUTE) is None:
            return
        output = next(node.fields(Node.OUTPUT), None)
        node_name = self._join(scope, output.text() if output else node.text_of(Node.NAME))
        is_constant = node.text_of(Node.OP_TYPE) == "Constant"
        for attribute in node.fields(Node.ATTRIBUTE):
            key = attribute.text_of(Attribute.NAME)
            if is_constant and key in PLAIN_CONSTANTS:
                self._add_plain_constant(attribute, node_name, key, depth)
            elif is_constant:
                self.add_attribute(attribute, node_name, depth)
            else:
                self.add_attribute(attribute, self._join(node_name, f"/{key}"), depth, own_name=False)

    def add_attribute(self, attribute: Field, path: str, depth: int, *, own_name: bool = True) -> None:
        single = (Attribute.TENSOR, Attribute.SPARSE_TENSOR, Attribute.GRAPH)
        several = (Attribute.TENSORS, Attribute.SPARSE_TENSORS, Attribute.GRAPHS)
        for index, field in enumerate(attribute.fields(*single, *several)):
            name = self._join(path, "" if field.number in single else f"/{index}")
            if field.number in (Attribute.GRAPH, Attribute.GRAPHS):
                self.add_graph(field, name + "/", depth + 1)
            elif field.number in (Attribute.TENSOR, Attribute.TENSORS):
                self._add(name, read_tensor(field, tensor_label(name)), own_name and depth == 0)
            else:
                self._add(name, read_sparse_tensor(field, tensor_label(name)), own_name and depth == 0)

    def _add_plain_constant(self, attribute: Field, name: str, key: str, depth: int) -> None:
        number, dtype, rank = PLAIN_CONSTANTS[key]
        runs, label = attribute.fields(number), tensor_label(name)
        if dtype == "int64":
            count = sum(1 for run in runs for _ in run.integers())
        elif dtype == "float32":
            count = sum(run.end - run.start for run in runs) // 4
        else:
            count = sum(1 for _ in runs)
        # In a function, the attribute may only refer to one that the caller supplies.
        if count == 0 and (rank == 0 or attribute.last(Attribute.REFERENCE)):
            return
        shape = (count,) * rank
        if dtype == "string":
            self._add(name, Unsupported(self._source, label, dtype, shape, "holds strings"), depth == 0)
        else:
            self._add(name, Repeated(attribute, number, label, Header(ELEMENTS[dtype], shape)), depth == 0)

    def _add(self, name: str, entry: Entry, named_by_main_graph: bool) -> None:
        check_count(self._source, len(self.entries) + 1)
        if named_by_main_graph:
            self._main_graph_positions.add(len(self.entries))
        self._names.append(name)
        self.entries.append(entry)

    def _join(self, scope: str, name: str) -> str:
        """Build a name, within a limit: each repeats its scope, so together they can far outgrow the file."""
        self._name_bytes += len(scope) + len(name)
        if self._name_bytes > MAX_HEADER_BYTES:
            raise self._source.error(f"its tensors' names exceed the limit of {MAX_HEADER_BYTES} bytes")
        return scope + name

    def distinct_names(self) -> list[str]:
        """The names, with a number added to any we made up that clashes. The main graph's never change."""
        names = list(self._names)
        taken = {names[position] for position in self._main_graph_positions}
        clashes: Counter[str] = Counter()
        for position, wanted in enumerate(self._names):
            if position in self._main_graph_positions:
                continue
            while names[position] in taken:
                clashes[wanted] += 1
                names[position] = f"{wanted}#{clashes[wanted] + 1}"
            taken.add(names[position])
        return names
