import hashlib
import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest

import nd64 as nd

RANDOM = np.random.default_rng(0)
NORMAL = RANDOM.normal(0, 0.05, 2000)


@pytest.fixture
def onnx():
    return pytest.importorskip("onnx")


def save_reshape_model(onnx, input_shape, target, *, as_node=False, features=None):
    """A Reshape, followed by a MatMul that needs `features` columns if that is given."""
    make = onnx.helper
    constant = make.make_tensor("target", onnx.TensorProto.INT64, [len(target)], target)
    nodes = [make.make_node("Constant", [], ["target"], value=constant)] if as_node else []
    nodes.append(make.make_node("Reshape", ["x", "target"], ["y"]))
    inputs = [make.make_tensor_value_info("x", onnx.TensorProto.FLOAT, input_shape)]
    if features:
        nodes.append(make.make_node("MatMul", ["y", "w"], ["z"]))
        inputs.append(make.make_tensor_value_info("w", onnx.TensorProto.FLOAT, [features, 2]))
    graph = make.make_graph(nodes, "g", inputs, [], [] if as_node else [constant])
    onnx.save(make.make_model(graph), "x.onnx")


def test_the_corpus_raises_no_false_alarm(run, corpus):
    for entry in json.loads((corpus / "manifest.json").read_text("utf-8")):
        unsound = "damaged" in entry["file"] or "classic_0d" in entry["file"]
        refused = ("refuse" in entry and "object_member" not in entry["file"]) or "int4" in entry["file"]
        run("check", corpus / entry["file"], status=int(unsound or refused))


def test_what_cannot_be_loaded_is_not_ok(run):
    np.save("x.npy", np.array(["a"]))
    np.savez("x.npz", names=np.array(["a"]), labels=np.arange(3))
    assert run("check", "x.npy", status=1).stdout.endswith("x.npy: 1 tensor of 1 cannot be loaded\n")
    assert run("check", "x.npz").stdout.endswith("x.npz: partly loadable (npz, 1 tensor checked)\n")


@pytest.mark.parametrize("extension", ["npz", "onnx"])
def test_a_repaired_copy_is_what_its_name_says(run, extension):
    nd.save(f"x.{extension}", NORMAL.byteswap())
    run("check", f"x.{extension}", "--repair", f"mended.{extension}.gz")
    assert nd.inspect(f"mended.{extension}.gz").gzipped
    assert np.array_equal(nd.load(f"mended.{extension}.gz"), NORMAL)
    assert f"written as {extension}" in run("check", f"x.{extension}", "--repair", "mended.params").stderr


@pytest.mark.usefixtures("onnx")
def test_the_reshape_case_is_confirmed_and_repaired(run, corpus):
    damaged = corpus / "onnx/mnist_damaged_reshape.onnx"
    report = run("check", damaged, status=1).stdout
    assert "'const_fold_opt7' holds [-1, 268632064], which is [-1, 784] byte-swapped (confirmed" in report
    assert os.listdir() == []

    run("check", damaged, "--repair", "mended.onnx")
    wrong, right = (np.array([-1, extent], "<i8").tobytes() for extent in (268632064, 784))
    assert Path("mended.onnx").read_bytes() == damaged.read_bytes().replace(wrong, right)
    assert "nothing was written" in run("check", "mended.onnx", "--repair", "again.onnx").stdout
    assert os.listdir() == ["mended.onnx"]


def test_without_a_graph_or_onnx_it_is_only_a_guess(run, corpus, monkeypatch):
    assert "784] byte-swapped (a guess" in run("check", corpus / "onnx/reshape_const_damaged.pb", status=1).stdout
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert "install onnx" in run("check", corpus / "onnx/mnist_damaged_reshape.onnx", status=1).stdout


@pytest.mark.parametrize("as_node", [False, True])
@pytest.mark.parametrize(
    ("input_shape", "stored", "features", "meant"),
    [
        (["N", 28, 28], [-1, 1153765929536978944], None, [-1, 784]),
        ([1, 16, 4, 4], [1 << 24, 1 << 16], None, [1, 256]),
        (["N", 10, 20], [0, -939524096], None, [0, 200]),
        (["N", 16, 16], [-1, 65536], 256, [-1, 256]),
    ],
)
def test_other_reversed_targets(run, onnx, input_shape, stored, features, meant, as_node):
    save_reshape_model(onnx, input_shape, stored, as_node=as_node, features=features)
    assert "confirmed" in run("check", "x.onnx", "--repair", "mended.onnx").stdout
    assert np.asarray(nd.load("mended.onnx")["target"]).tolist() == meant
    graph = onnx.load("mended.onnx").graph
    assert list((graph.node[0].attribute[0].t if as_node else graph.initializer[0]).int64_data) == meant


@pytest.mark.parametrize(
    ("input_shape", "target"),
    [
        (["N", 256, 256], [-1, 65536]),
        (["N", 256], [-1, 65536]),
        (["N", "C", "H", "W"], [-1, 196608]),
        (["N", 4099, 65536], [-1, 268632064]),
        (None, [3 * 2**24, 2**31 - 1]),
        (None, [-(2**63), 2**32]),
    ],
)
def test_large_sound_targets_raise_no_alarm(run, onnx, input_shape, target):
    save_reshape_model(onnx, input_shape, target)
    run("check", "x.onnx")


@pytest.mark.parametrize("file", ["x.npz", "x.params", "x.safetensors", "x.onnx"])
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_reversed_weights(run, file, dtype):
    sound = {"w": NORMAL.astype(dtype), "ids": np.arange(100), "fine": NORMAL.astype(dtype)}
    nd.save(file, sound | {"w": sound["w"].byteswap(), "ids": sound["ids"].byteswap()})
    report = run("check", file, status=1).stdout
    assert "'w' looks byte-swapped" in report
    assert "2 tensors to mend" in report
    run("check", file, "--repair", "mended")
    assert nd.inspect("mended").format == nd.inspect(file).format
    assert all(np.array_equal(array, sound[name]) for name, array in nd.load("mended").items())


def test_a_few_odd_values_count_only_beside_many(run):
    gamma = np.ones(8, np.float32).byteswap()
    nd.save("x.npz", {"gamma": gamma})
    run("check", "x.npz")
    nd.save("x.npz", {"gamma": gamma, "w": NORMAL.astype(np.float32).byteswap()})
    assert "'gamma' looks" in run("check", "x.npz", status=1).stdout


def test_odd_but_sound_values_raise_no_alarm(run):
    tensors = {
        "dead weights": (NORMAL * 1e-38).astype(np.float32),
        "mask": np.where(NORMAL > 0, 0, np.finfo(np.float32).min).astype(np.float32),
        "missing": np.where(NORMAL > 0, NORMAL, np.nan),
        "positions": np.arange(4096, dtype=np.float16),
        "powers": 2.0 ** np.arange(-500, 500),
        "hashes": RANDOM.integers(0, 2**63, 500),
        "fixed point": np.arange(500, dtype=np.int32) << 16,
    }
    nd.save("x.npz", tensors)
    run("check", "x.npz")


def test_repairing_external_data(run, refusal):
    nd.save("x.onnx", {"w": NORMAL.byteswap()}, external_data=True)
    before = Path("x.onnx.data").read_bytes()
    assert "another folder" in refusal("check", "x.onnx", "--repair", "mended.onnx")
    assert "is the input" in refusal("check", "x.onnx", "--repair", "x.onnx")
    run("check", "x.onnx", "--repair", "mended/x.onnx")
    assert np.array_equal(nd.load("mended/x.onnx")["w"], NORMAL)
    assert Path("x.onnx.data").read_bytes() == before


def test_checksums(run, refusal, onnx):
    nd.save("x.onnx", {"a": NORMAL, "b": NORMAL}, external_data=True)
    nd.save("x.npz", {"a": NORMAL})
    model = onnx.load("x.onnx", load_external_data=False)
    digest = hashlib.sha1(Path("x.onnx.data").read_bytes()).hexdigest()
    model.graph.initializer[0].external_data.add(key="checksum", value=digest)
    Path("x.onnx").write_bytes(model.SerializeToString())
    for file, data in (("x.onnx", Path("x.onnx.data")), ("x.npz", Path("x.npz"))):
        run("check", file)
        content = bytearray(data.read_bytes())
        content[1024] ^= 1
        data.write_bytes(content)
        assert "checksum" in refusal("check", file)
