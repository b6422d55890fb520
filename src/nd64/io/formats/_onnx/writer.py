"""Writing ONNX: one array as a bare tensor, several as a model that outputs its initializers."""

import re
from collections.abc import Mapping
from typing import TypeAlias

from nd64.io._files.companions import Companion, FileSet
from nd64.io._files.output import Destination, Output
from nd64.io._tensors.tensor import Bundle, Header, Tensor

from .protobuf import MAX_MESSAGE_BYTES, encode_bytes, encode_integer
from .reader import external_locations
from .schema import DTYPES, LIST_GRAPH_NAME, Graph, Model, OperatorSet, StringPair, TensorProto, ValueInfo

# A message in the making: encoded bytes, and the tensors whose values go between them.
_Parts: TypeAlias = list[bytes | Tensor]

# Shape inference must see small constants, and cannot follow external data.
_SMALLEST_EXTERNAL_BYTES = 1024
_EXTERNAL_ALIGNMENT = 4096

# IR version and operator set: the oldest that know the dtypes, so that the most readers accept the file.
_BASE_VERSIONS = (8, 15)
_FLOAT8_VERSIONS = (9, 19)
_E8M0_VERSIONS = (12, 24)


def write(destination: Destination, bundle: Bundle, *, external_data: bool | None = None) -> None:
    tensors = {name: tensor.in_c_order() for name, tensor in bundle.named().items()}
    if "" in tensors:
        raise ValueError("save: ONNX does not allow a tensor with an empty name")
    if not external_data:
        parts = _encode_file(bundle, tensors, {}, "")
        if _length(parts) <= MAX_MESSAGE_BYTES:
            if destination.is_plain_file:  # where an old model may leave its external data behind
                _file_set(destination).replace({}, lambda _: _write_parts(destination, parts))
            else:
                _write_parts(destination, parts)
            return
        if external_data is not None:
            raise ValueError(f"save: {_length(parts)} bytes exceed protobuf's 2 GiB; allow external_data")
    _write_external(destination, bundle, tensors)


def _data_name(destination: Destination) -> str:
    return destination.file_name("ONNX with external data, which anything over 2 GiB needs,") + ".data"


def _file_set(destination: Destination) -> FileSet:
    return FileSet(destination, external_locations, re.escape(_data_name(destination)))


def _write_external(destination: Destination, bundle: Bundle, tensors: Mapping[str, Tensor]) -> None:
    location = _data_name(destination)
    offsets, end = {}, 0
    for name, tensor in tensors.items():
        if tensor.header.nbytes >= _SMALLEST_EXTERNAL_BYTES:
            offsets[name] = end + -end % _EXTERNAL_ALIGNMENT
            end = offsets[name] + tensor.header.nbytes

    def write_data(output: Output) -> None:
        for name, offset in offsets.items():
            output.write(bytes(offset - output.offset))
            output.write_values(tensors[name])

    def write_model(places: Mapping[str, str]) -> None:
        _write_parts(destination, _encode_file(bundle, tensors, offsets, places.get(location, location)))

    _file_set(destination).replace({location: Companion(end, write_data)} if offsets else {}, write_model)


def _encode_file(bundle: Bundle, tensors: Mapping[str, Tensor], offsets: Mapping[str, int], location: str) -> _Parts:
    if bundle.container == "array":
        ((name, tensor),) = tensors.items()
        return _encode_tensor(name if bundle.names else "", tensor, location, offsets.get(name))

    graph: _Parts = [encode_bytes(Graph.NAME, LIST_GRAPH_NAME if bundle.container == "list" else "tensors")]
    for name, tensor in tensors.items():
        graph += _nest(Graph.INITIALIZER, _encode_tensor(name, tensor, location, offsets.get(name)))
    graph += [_encode_output(name, tensor.header) for name, tensor in tensors.items()]
    ir_version, opset = max((_versions(tensor.header) for tensor in tensors.values()), default=_BASE_VERSIONS)
    return [
        encode_integer(Model.IR_VERSION, ir_version) + encode_bytes(Model.PRODUCER_NAME, "nd64"),
        *_nest(Model.GRAPH, graph),
        encode_bytes(Model.OPSET_IMPORT, encode_integer(OperatorSet.VERSION, opset)),
    ]


def _versions(header: Header) -> tuple[int, int]:
    if header.element.name == "float8_e8m0fnu":
        return _E8M0_VERSIONS
    return _FLOAT8_VERSIONS if header.element.name.startswith("float8") else _BASE_VERSIONS


def _encode_tensor(name: str, tensor: Tensor, location: str, offset: int | None) -> _Parts:
    header = tensor.header
    fields = b"".join(encode_integer(TensorProto.DIMS, extent) for extent in header.shape)
    fields += encode_integer(TensorProto.DATA_TYPE, DTYPES[header.element.name])
    if name:
        fields += encode_bytes(TensorProto.NAME, name)
    if offset is None:
        return [fields, *_nest(TensorProto.RAW_DATA, [tensor])]
    for key, value in (("location", location), ("offset", offset), ("length", header.nbytes)):
        pair = encode_bytes(StringPair.KEY, key) + encode_bytes(StringPair.VALUE, str(value))
        fields += encode_bytes(TensorProto.EXTERNAL_DATA, pair)
    return [fields + encode_integer(TensorProto.DATA_LOCATION, TensorProto.EXTERNAL)]


def _encode_output(name: str, header: Header) -> bytes:
    dims = (encode_bytes(ValueInfo.DIM, encode_integer(ValueInfo.DIM_VALUE, extent)) for extent in header.shape)
    tensor_type = encode_integer(ValueInfo.ELEMENT_TYPE, DTYPES[header.element.name])
    tensor_type += encode_bytes(ValueInfo.SHAPE, b"".join(dims))
    value_type = encode_bytes(ValueInfo.TYPE, encode_bytes(ValueInfo.TENSOR_TYPE, tensor_type))
    return encode_bytes(Graph.OUTPUT, encode_bytes(ValueInfo.NAME, name) + value_type)


def _nest(number: int, parts: _Parts) -> _Parts:
    return [encode_bytes(number, b"", following=_length(parts)), *parts]


def _length(parts: _Parts) -> int:
    return sum(len(part) if isinstance(part, bytes) else part.header.nbytes for part in parts)


def _write_parts(destination: Destination, parts: _Parts) -> None:
    with destination.open(_length(parts)) as output:
        for part in parts:
            if isinstance(part, bytes):
                output.write(part)
            else:
                output.write_values(part)
