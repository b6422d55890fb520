"""ONNX, against the onnx package."""

import io
import os
import shutil

import numpy as np
import pytest
from file_samples import CORPUS, REAL_DTYPES, assert_same, sample

import nd64 as nd
from nd64.io.formats._onnx import tensor as _onnx_tensor, writer as _onnx_writer
from nd64.io.formats._onnx.protobuf import encode_bytes, encode_integer

DATA = {name: sample(name) for name in [*REAL_DTYPES, "complex64", "complex128"]} | {
    "wide": sample("float32", (30, 20)).T,
    "long": sample("int64", (129,)),
    "scalar": sample("float32", ()),
}


@pytest.fixture
def onnx():
    pytest.importorskip("onnx.numpy_helper")
    return pytest.importorskip("onnx")


def model_of(onnx, nodes=(), initializers=(), **options):
    graph = onnx.helper.make_graph(list(nodes), "g", [], [], list(initializers), **options)
    return io.BytesIO(onnx.helper.make_model(graph).SerializeToString())


def ints(onnx, name, values):
    return onnx.helper.make_tensor(name, onnx.TensorProto.INT64, np.shape(values), np.ravel(values).tolist())


@pytest.mark.parametrize("external_data", [None, True])
def test_onnx_reads_our_model(onnx, tmp_path, external_data):
    path = str(tmp_path / "x.onnx")
    nd.save(path, DATA, external_data=external_data)
    assert sorted(os.listdir(tmp_path)) == ["x.onnx", "x.onnx.data"][: 2 if external_data else 1]
    onnx.checker.check_model(path)
    found = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in onnx.load(path).graph.initializer}
    assert_same(found, DATA)
    assert_same(nd.load(path), DATA)


def test_onnx_reads_our_bare_tensor(onnx, tmp_path):
    nd.save(tmp_path / "x.pb", DATA["wide"])
    assert_same(onnx.numpy_helper.to_array(onnx.load_tensor(str(tmp_path / "x.pb"))), DATA["wide"])


def test_data_goes_outside_past_protobufs_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(_onnx_writer, "MAX_MESSAGE_BYTES", 2000)
    nd.save(tmp_path / "x.pb", DATA["wide"])
    assert nd.inspect(tmp_path / "x.pb").tensors[0].file == str(tmp_path / "x.pb.data")
    assert_same(nd.load(tmp_path / "x.pb", mmap="r"), DATA["wide"])


def test_past_2_gib_the_cause_is_named(tmp_path):
    huge = np.broadcast_to(np.uint8(1), 2**31 + 5)
    with pytest.raises(ValueError, match="protobuf's 2 GiB"):
        nd.save(tmp_path / "x.onnx", huge, external_data=False)
    with pytest.raises(ValueError, match="must be written to a path"):
        nd.save(io.BytesIO(), huge, format="onnx")


def test_typed_fields_across_many_blocks(onnx, monkeypatch):
    monkeypatch.setattr(_onnx_tensor, "_DECODE_BYTES", 37)
    values = np.random.default_rng(0).integers(-(2**63), 2**63, 640) >> np.arange(640) % 64
    assert_same(nd.load(io.BytesIO(ints(onnx, "v", values).SerializeToString())), values)


def test_unpacked_fields_in_any_order():
    floats = b"".join(b"\x25" + np.array(value, "<f4").tobytes() for value in (1.5, -2))
    content = encode_bytes(8, "t") + floats + encode_integer(2, 1) + encode_bytes(1, b"\x02\x01")
    assert_same(nd.load(io.BytesIO(content)), np.float32([[1.5], [-2]]))


def test_constants_without_a_tensor(onnx):
    values = {"value_int": -3, "value_ints": [-1, 784], "value_float": 0.5, "value_floats": [1.0, 2.5]}
    nodes = [onnx.helper.make_node("Constant", [], [key], **{key: value}) for key, value in values.items()]
    expected = {key: np.array(value, "f4" if "float" in key else "i8") for key, value in values.items()}
    assert_same(nd.load(model_of(onnx, nodes)), expected)


def test_training_graphs(onnx):
    model = onnx.load(model_of(onnx, initializers=[ints(onnx, "w", [1])]))
    training = model.training_info.add()
    training.initialization.initializer.append(ints(onnx, "seed", [2]))
    training.algorithm.initializer.append(ints(onnx, "w", [3]))
    expected = {"w": [1], "training_info/0/initialization/seed": [2], "training_info/0/algorithm/w": [3]}
    assert_same(nd.load(io.BytesIO(model.SerializeToString())), {name: np.array(v) for name, v in expected.items()})


def test_default_attributes_of_functions(onnx):
    if "attribute_proto" not in onnx.FunctionProto.DESCRIPTOR.fields_by_name:
        pytest.skip("this onnx is too old to write them")
    model = onnx.load(model_of(onnx, initializers=[ints(onnx, "w", [1])]))
    model.functions.add(name="F").attribute_proto.append(onnx.helper.make_attribute("k", ints(onnx, "", [4])))
    assert_same(nd.load(io.BytesIO(model.SerializeToString())), {"w": np.array([1]), "F/k": np.array([4])})


def test_a_sparse_position_may_not_repeat(onnx):
    sparse = onnx.helper.make_sparse_tensor(ints(onnx, "s", [7, 9]), ints(onnx, "", [1, 1]), [2, 3])
    with pytest.raises(nd.FormatError, match="listed twice"):
        nd.load(model_of(onnx, sparse_initializer=[sparse]))


def test_made_up_names_give_way(onnx):
    node = onnx.helper.make_node("ConstantOfShape", ["s"], ["y"], value=ints(onnx, "", [1]))
    constant = onnx.helper.make_node("Constant", [], ["y/value"], value=ints(onnx, "", [2]))
    assert_same(nd.load(model_of(onnx, [node, constant])), {"y/value#2": np.array([1]), "y/value": np.array([2])})


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
def test_sparse_initializers(onnx, indices):
    sparse = onnx.helper.make_sparse_tensor(ints(onnx, "s", [7, 9]), ints(onnx, "", indices), [2, 3])
    assert_same(nd.load(model_of(onnx, sparse_initializer=[sparse])), {"s": np.array([[0, 7, 0], [0, 0, 9]])})


def test_strings_are_refused_only_when_asked_for(onnx):
    words = onnx.helper.make_tensor("words", onnx.TensorProto.STRING, [1], [b"a"])
    content = model_of(onnx, initializers=[words, ints(onnx, "k", [1])]).getvalue()
    with pytest.raises(nd.FormatError, match="'words' holds strings; names="):
        nd.load(io.BytesIO(content))
    assert_same(nd.load(io.BytesIO(content), names=["k"]), {"k": np.array([1])})


def test_duplicate_initializers(onnx):
    with pytest.raises(nd.FormatError, match="'k' is used for two"):
        nd.load(model_of(onnx, initializers=[ints(onnx, "k", [1])] * 2))


def test_a_long_scope_cannot_multiply():
    tensors = b"".join(encode_bytes(10, encode_integer(2, 2) + encode_bytes(9, b"1")) for _ in range(2000))
    node = encode_bytes(2, "n" * 60_000) + encode_bytes(5, tensors)
    with pytest.raises(nd.FormatError, match="names exceed the limit"):
        nd.load(io.BytesIO(encode_integer(1, 1) + encode_bytes(7, encode_bytes(1, node))))


def test_nesting_is_limited():
    graph = b""
    for _ in range(2000):
        graph = encode_bytes(1, encode_bytes(5, encode_bytes(6, graph)))
    with pytest.raises(nd.FormatError, match="nested more than 64"):
        nd.load(io.BytesIO(encode_integer(1, 1) + encode_bytes(7, graph)))


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        (encode_integer(2, 77), "unknown ONNX data type 77"),
        (encode_integer(2, 1) + encode_bytes(9, bytes(7)), "has 7 bytes"),
        (encode_integer(2, 7) + encode_bytes(7, b"\x01\x02\x03"), "does not hold the 2 values"),
        (encode_integer(2, 7) + encode_bytes(7, b"\x81\x02"), "does not hold the 2 values"),
        (encode_integer(2, 7) + encode_bytes(7, b"\x81" * 11 + b"\x01\x01"), "ten bytes"),
        (encode_integer(2, 7) + encode_integer(1, 2**40), "does not hold"),
        (encode_integer(2, 7) + encode_integer(1, -1), "impossible shape"),
    ],
)
def test_bad_tensors(fields, words):
    with pytest.raises(nd.FormatError, match=words):
        nd.load(io.BytesIO(encode_integer(1, 2) + fields))


def external_tensor(**pairs):
    fields = [encode_bytes(13, encode_bytes(1, key) + encode_bytes(2, value)) for key, value in pairs.items()]
    return encode_integer(1, 4) + encode_integer(2, 2) + b"".join(fields) + encode_integer(14, 1)


@pytest.mark.parametrize(
    ("pairs", "words"),
    [
        ({"location": "../outside"}, "outside its folder"),
        ({"location": "{root}/outside"}, "outside its folder"),
        ({"location": "link"}, "link that leads outside"),
        ({"location": "pipe"}, "not a regular file"),
        ({"location": "gone"}, "needs the file 'gone'"),
        ({"location": "sub/data", "offset": "1"}, "sub/data: cut off"),
        ({"location": "sub/data", "offset": "-1"}, "offset '-1'"),
        ({"location": "sub/data", "length": "3"}, "has 3 bytes"),
        ({}, "without a location"),
    ],
)
def test_bad_external_data(tmp_path, pairs, words):
    folder = tmp_path / "model"
    (folder / "sub").mkdir(parents=True)
    for path in (tmp_path / "outside", folder / "sub/data"):
        path.write_bytes(b"\1\2\3\4")
    (folder / "link").symlink_to(tmp_path / "outside")
    os.mkfifo(folder / "pipe")
    (folder / "good.pb").write_bytes(external_tensor(location="sub/data"))
    assert_same(nd.load(folder / "good.pb"), np.uint8([1, 2, 3, 4]))

    (folder / "bad.pb").write_bytes(external_tensor(**{k: v.format(root=tmp_path) for k, v in pairs.items()}))
    with pytest.raises(nd.FormatError, match=words):
        nd.load(folder / "bad.pb")


def test_a_model_and_its_data_linked_into_one_cache(tmp_path):
    (tmp_path / "blobs").mkdir()
    (tmp_path / "snapshot").mkdir()
    for blob, name in enumerate(["model.onnx", "model.onnx.data"]):
        shutil.copy(CORPUS / "onnx/external_one_file" / name, tmp_path / f"blobs/{blob}")
        (tmp_path / "snapshot" / name).symlink_to(f"../blobs/{blob}")
    assert nd.load(tmp_path / "snapshot/model.onnx", names="w")["w"].shape == (16, 20)
