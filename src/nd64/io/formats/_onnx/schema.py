"""The parts of ONNX's protobuf schema that lead to tensors: field numbers and data types."""


class Model:
    IR_VERSION, PRODUCER_NAME, GRAPH, OPSET_IMPORT, METADATA_PROPS = 1, 2, 7, 8, 14
    TRAINING_INFO, FUNCTIONS = 20, 25


class TrainingInfo:
    INITIALIZATION, ALGORITHM = 1, 2


class OperatorSet:
    VERSION = 2


class Function:
    NAME, NODE, DEFAULT_ATTRIBUTE = 1, 7, 11


class Graph:
    NODE, NAME, INITIALIZER, OUTPUT, SPARSE_INITIALIZER = 1, 2, 5, 12, 15


class Node:
    OUTPUT, NAME, OP_TYPE, ATTRIBUTE = 2, 3, 4, 5


class Attribute:
    NAME, FLOAT, INT, STRING, TENSOR, GRAPH = 1, 2, 3, 4, 5, 6
    FLOATS, INTS, STRINGS, TENSORS, GRAPHS = 7, 8, 9, 10, 11
    REFERENCE, SPARSE_TENSOR, SPARSE_TENSORS = 21, 22, 23


class TensorProto:
    DIMS, DATA_TYPE, SEGMENT, NAME, RAW_DATA, EXTERNAL_DATA, DATA_LOCATION = 1, 2, 3, 8, 9, 13, 14
    FLOAT_DATA, INT32_DATA, INT64_DATA, DOUBLE_DATA, UINT64_DATA = 4, 5, 7, 10, 11
    EXTERNAL = 1  # a value of DATA_LOCATION


class SparseTensor:
    VALUES, INDICES, DIMS = 1, 2, 3


class StringPair:
    KEY, VALUE = 1, 2


class ValueInfo:
    """With the nested messages that give a value's type and shape."""

    NAME, TYPE = 1, 2
    TENSOR_TYPE, ELEMENT_TYPE, SHAPE, DIM, DIM_VALUE = 1, 1, 2, 1, 1


DTYPES = {
    "float32": 1,
    "uint8": 2,
    "int8": 3,
    "uint16": 4,
    "int16": 5,
    "int32": 6,
    "int64": 7,
    "bool": 9,
    "float16": 10,
    "float64": 11,
    "uint32": 12,
    "uint64": 13,
    "complex64": 14,
    "complex128": 15,
    "bfloat16": 16,
    "float8_e4m3fn": 17,
    "float8_e4m3fnuz": 18,
    "float8_e5m2": 19,
    "float8_e5m2fnuz": 20,
    "float8_e8m0fnu": 24,
}

STRING_TYPE = 8
SUB_BYTE_TYPES = {21: "uint4", 22: "int4", 23: "float4", 25: "uint2", 26: "int2", 27: "float6", 28: "float6"}

# Where values go without raw_data. Every other type uses INT32_DATA, the small floats as bit patterns.
TYPED_FIELDS = {
    "float32": TensorProto.FLOAT_DATA,
    "complex64": TensorProto.FLOAT_DATA,
    "float64": TensorProto.DOUBLE_DATA,
    "complex128": TensorProto.DOUBLE_DATA,
    "int64": TensorProto.INT64_DATA,
    "uint32": TensorProto.UINT64_DATA,
    "uint64": TensorProto.UINT64_DATA,
}

# A Constant's value when it is not given as a tensor: attribute name to field, dtype and rank.
PLAIN_CONSTANTS = {
    "value_float": (Attribute.FLOAT, "float32", 0),
    "value_floats": (Attribute.FLOATS, "float32", 1),
    "value_int": (Attribute.INT, "int64", 0),
    "value_ints": (Attribute.INTS, "int64", 1),
    "value_string": (Attribute.STRING, "string", 0),
    "value_strings": (Attribute.STRINGS, "string", 1),
}

# We name the graph so when it was saved from a list.
LIST_GRAPH_NAME = "nd64:list"
