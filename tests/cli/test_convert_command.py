import hashlib
import itertools
import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest

import nd64 as nd

WEIGHT = np.arange(12, dtype=np.float32).reshape(3, 4).T / 4
MODEL = {"weight": WEIGHT, "ids": np.array([-1, 784, 2**53 + 1]), "mask": np.array([True, False])}
FILES = ["x.npz", "x.params", "x.safetensors", "x.onnx"]


def contents(path):
    return {name: (array.dtype.name, np.asarray(array).tolist()) for name, array in nd.load(path).items()}


def described(data):
    return {name: (array.dtype.name, array.tolist()) for name, array in data.items()}


@pytest.mark.parametrize(("source", "target"), list(itertools.permutations(FILES, 2)))
def test_every_pair_of_formats(run, source, target):
    nd.save(source, MODEL)
    assert f"wrote {target}: 3 tensors" in run("convert", source, target).stdout
    assert contents(target) == described(MODEL)


@pytest.mark.parametrize("compress", [False, True])
def test_fortran_order_in_either_byte_order(run, compress):
    for byteorder in ("little", "big"):
        nd.save("x.npz", MODEL, byteorder=byteorder, compress=compress)
        run("convert", "x.npz", "x.safetensors", "--dtype", "float64")
        assert contents("x.safetensors") == described(MODEL | {"weight": WEIGHT.astype(np.float64)})


@pytest.mark.parametrize(
    "file",
    [
        "mxnet/big_endian/full_sparse.params",
        "mxnet/1.9.1/bfloat16.params",
        "mxnet/2.0.0b1/npx_bfloat16.npz",
        "safetensors/float8.safetensors",
        "safetensors/sharded/model.safetensors.index.json",
        "onnx/float8.onnx",
        "onnx/dtypes_typed.onnx",
        "onnx/external_one_file/model.onnx",
    ],
)
def test_bits_are_kept_even_without_ml_dtypes(run, corpus, monkeypatch, file):
    monkeypatch.setitem(sys.modules, "ml_dtypes", None)
    run("convert", corpus / file, "x.onnx")
    content = Path("x.onnx").read_bytes()
    found = {
        tensor.name: (tensor.dtype, hashlib.sha256(content[tensor.offset :][: tensor.nbytes]).hexdigest())
        for tensor in nd.inspect("x.onnx").tensors
    }
    (entry,) = [e for e in json.loads((corpus / "manifest.json").read_text("utf-8")) if e["file"] == file]
    assert found == {tensor["name"]: (tensor["dtype"], tensor["sha256"]) for tensor in entry["tensors"]}


def test_options(run):
    nd.save("x.safetensors", MODEL, metadata={"format": "pt"})
    run("convert", "x.safetensors", "w.npy", "--name", "weight", "--byteorder", "big")
    assert np.load("w.npy").dtype == ">f4"
    assert np.array_equal(np.load("w.npy"), WEIGHT)
    run("convert", "w.npy", "old", "--format", "mxnet", "--mxnet-version", "legacy")
    assert nd.inspect("old").version == "legacy"
    run("convert", "w.npy", "w.npz", "--compress")
    assert nd.inspect("w.npz").tensors[0].storage == "deflated"
    run("convert", "x.safetensors", "x.safetensors", "--dtype", "float16")
    assert contents("x.safetensors") == described(MODEL | {"weight": WEIGHT.astype(np.float16)})
    assert nd.inspect("x.safetensors").metadata == {"format": "pt"}


def test_a_bare_tensor_keeps_its_name(run, corpus):
    run("convert", corpus / "onnx/raw_i64.pb", "x.pb")
    assert Path("x.pb").read_bytes() == (corpus / "onnx/raw_i64.pb").read_bytes()
    for target in FILES[:3]:
        run("convert", "x.pb", target)
        assert list(nd.load(target)) == ["i64"]


def test_to_bfloat16_and_back(run):
    pytest.importorskip("ml_dtypes")
    nd.save("x.npz", MODEL)
    run("convert", "x.npz", "x.safetensors", "--dtype", "bfloat16")
    assert nd.inspect("x.safetensors").tensors[0].dtype == "bfloat16"
    run("convert", "x.safetensors", "back.npz", "--dtype", "float32")
    assert contents("back.npz") == described(MODEL)


@pytest.mark.parametrize(
    ("values", "dtype", "words"),
    [
        ([1.0, 1e6], "float16", "float16 cannot hold the value 1000000.0"),
        ([1, 300], "uint8", "uint8 cannot hold the value 300"),
        ([-1], "uint64", "uint64 cannot hold the value -1"),
        ([2.0**63], "int64", "int64 cannot hold"),
        ([0.5], "int32", "int32 cannot hold the value 0.5"),
        ([np.nan], "int32", "int32 cannot hold the value nan"),
        ([1j], "float64", "imaginary"),
    ],
)
def test_a_cast_never_spoils_a_value(refusal, values, dtype, words):
    nd.save("x.npz", {"v": np.array(values)})
    message = refusal("convert", "x.npz", "y.npz", "--dtype", dtype)
    assert "tensor 'v'" in message
    assert words in message
    assert os.listdir() == ["x.npz"]


def test_refusals(refusal, corpus):
    nd.save("x.npz", MODEL)
    nd.save("x.onnx", MODEL)
    assert "one array, not 3" in refusal("convert", "x.npz", "y.npy")
    assert "'ids' is int64" in refusal("convert", "x.npz", "y.params", "--mxnet-version", "legacy")
    assert "little-endian" in refusal("convert", "x.npz", "y.params", "--byteorder", "big")
    assert "no tensor is complex" in refusal("convert", "x.npz", "y.npz", "--dtype", "complex64")
    assert "is the input" in refusal("convert", "x.npz", "x.npz", "--name", "ids")
    assert "is the input" in refusal("convert", "x.onnx", "x.onnx")
    assert "--name can select" in refusal("convert", corpus / "numpy/object_member.npz", "y.npz")
    assert "tensor 1 is None" in refusal("convert", corpus / "mxnet/0.9.5/none_record.nd", "y.npz")
    assert sorted(os.listdir()) == ["x.npz", "x.onnx"]


@pytest.mark.parametrize("name", ["weight", "ids"])
def test_a_failed_checksum_stops_the_copy(refusal, name):
    nd.save("x.npz", {name: MODEL[name]})
    content = bytearray(Path("x.npz").read_bytes())
    content[nd.inspect("x.npz").tensors[0].offset] ^= 1
    Path("x.npz").write_bytes(content)
    assert "checksum" in refusal("convert", "x.npz", "y.params")
    assert os.listdir() == ["x.npz"]
