"""Files written by other programs give the values that those programs read back."""

import hashlib
import importlib.util
import warnings
from pathlib import Path

import numpy as np
import pytest
from file_samples import CORPUS, manifest

import nd64 as nd

# A fuller corpus, with files that are not ours to copy, may lie beside the checkout.
FULL_CORPUS = Path(__file__).resolve().parents[4] / "shared" / "corpus"
FOLDERS = [CORPUS, FULL_CORPUS] if (FULL_CORPUS / "manifest.json").exists() else [CORPUS]
ENTRIES = [pytest.param(folder, entry, id=entry["file"]) for folder in FOLDERS for entry in manifest(folder)]
HAS_ML_DTYPES = importlib.util.find_spec("ml_dtypes") is not None

REFUSALS = {
    "classic_0d.nd": "0-d array",
    "ml_dtypes_bfloat16.npy": "untyped bytes",
    "object.npy": "pickled",
    "structured.npy": "structured",
    "unicode.npy": "strings",
    "string.pb": "strings",
    "int4.onnx": "'u4' has the sub-byte dtype uint4",
}
NESTED_NAMES = {
    "subgraph_if.onnx": ["z/else_branch/k", "z/else_branch/e_c", "z/then_branch/k", "z/then_branch/t_c"],
    "function_constant.onnx": ["F/fc"],
}


def digest(array):
    # Flattened first, because NumPy 1 cannot view more than 32 axes.
    values = np.asarray(array.reshape((array.size,)))
    if values.dtype.name.startswith(("bfloat", "float8")):
        values = values.view(f"u{values.itemsize}")
    return hashlib.sha256(values.astype(values.dtype.newbyteorder("<")).tobytes()).hexdigest()


def expected_tensors(entry):
    others = entry.get("other_tensors", [])
    names = NESTED_NAMES.get(Path(entry["file"]).name, [tensor["name"] for tensor in others])
    return entry["tensors"] + [tensor | {"name": name} for tensor, name in zip(others, names, strict=True)]


@pytest.mark.parametrize("mmap", [False, "r"])
@pytest.mark.parametrize(("folder", "entry"), ENTRIES)
def test_values_or_refusal(folder, entry, mmap):
    path = folder / entry["file"]
    if path.name == "object_member.npz":
        with pytest.warns(UserWarning, match="'bad' holds pickled"):
            assert list(nd.load(path, mmap=mmap)) == ["ok"]
        return
    if "refuse" in entry or path.name in REFUSALS:
        with pytest.raises(nd.FormatError, match=f"{path.name}.*{REFUSALS[path.name]}"):
            nd.load(path, mmap=mmap)
        return
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*ml_dtypes is not installed")
        loaded = nd.load(path, mmap=mmap)
    assert isinstance(loaded, {"single": nd.NDArray, "list": list, "dict": dict}[entry["kind"]])
    loaded = [loaded] if entry["kind"] == "single" else loaded
    expected = expected_tensors(entry)
    # One model has a Constant given as plain integers, which its manifest leaves out.
    assert len(loaded) == len(expected) + (path.name == "constant_nodes.onnx")
    for position, tensor in enumerate(expected):
        array = loaded[tensor["name"] if entry["kind"] == "dict" else position]
        if tensor.get("none"):
            assert array is None
            continue
        assert list(array.shape) == tensor["shape"]
        if tensor["dtype"].startswith(("bfloat", "float8")) and not HAS_ML_DTYPES:
            assert array.dtype == np.float32
        else:
            assert (array.dtype.name, digest(array)) == (tensor["dtype"], tensor["sha256"])


@pytest.mark.parametrize(("folder", "entry"), [case for case in ENTRIES if "refuse" not in case.values[1]])
def test_inspect_agrees_and_locates_raw_values(folder, entry):
    info = nd.inspect(folder / entry["file"])
    assert info.metadata == entry.get("metadata", info.metadata)
    by_name = {tensor.name: tensor for tensor in info.tensors}
    for position, expected in enumerate(expected_tensors(entry)):
        found = by_name[expected["name"]] if entry["kind"] == "dict" else info.tensors[position]
        assert found.dtype == expected["dtype"]
        assert found.shape == (None if expected.get("none") else tuple(expected["shape"]))
        if found.storage == "raw" and found.byteorder == "little" and not found.fortran:
            stored = Path(found.file).read_bytes()[found.offset : found.offset + found.nbytes]
            assert hashlib.sha256(stored).hexdigest() == expected["sha256"]


@pytest.mark.parametrize(
    ("file", "summary"),
    [
        ("mxnet/0.9.5/list.nd", ("mxnet", "legacy", "little", "list")),
        ("mxnet/0.11.0/list.nd", ("mxnet", "v1", "little", "list")),
        ("mxnet/big_endian/mixed_dict.params", ("mxnet", "v2", "big", "dict")),
        ("mxnet/big_endian/mixed_v3.nd", ("mxnet", "v3", "big", "list")),
        ("numpy/f8_v2.npy", ("npy", "2.0", "little", "array")),
        ("numpy/f4_big_endian.npy", ("npy", "1.0", "big", "array")),
        ("numpy/mixed_layouts.npz", ("npz", None, "mixed", "dict")),
        ("safetensors/sharded/model.safetensors.index.json", ("safetensors", "sharded", "little", "dict")),
        ("onnx/mnist_damaged_reshape.onnx", ("onnx", "IR 8", "little", "dict")),
    ],
)
def test_summary(file, summary):
    info = nd.inspect(CORPUS / file)
    assert (info.format, info.version, info.byteorder, info.container) == summary
