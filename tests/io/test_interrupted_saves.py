"""Wherever an exception lands in a save, the old data or the new loads, and nothing else is left."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from file_samples import only, sample
from interrupting import at_every_step

import nd64 as nd
from nd64.cli import _build_parser, _check, _convert, _gram

# Large enough for ONNX to keep them outside the model.
OLD, NEW = sample("float32", (20, 15)), sample("float32", (20, 15)) + 1
INDEX = "m.safetensors.index.json"
EXTERNAL, TWO_SHARDS = {"external_data": True}, {"shard_size": 1}


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    (tmp_path / "out").mkdir()
    monkeypatch.chdir(tmp_path / "out")
    monkeypatch.setattr(os, "fsync", lambda fd: None)  # thousands of saves follow


def values_in(name):
    if not os.path.exists(name):
        return None
    loaded = nd.load(name, mmap=False)
    return [array.tolist() for array in (loaded.values() if isinstance(loaded, dict) else [only(loaded)])]


def files():
    return {file: Path(file).read_bytes() for file in os.listdir()}


def assert_all_or_nothing(name, operation, new):
    old, old_files, new = values_in(name), files(), [array.tolist() for array in new]
    outcomes = []
    for step in at_every_step(operation):
        if files() == old_files:
            outcomes.append(old)
            continue
        outcomes.append(values_in(name))
        assert outcomes[-1] in (old, new), step
        assert set(os.listdir()) == {name, *(tensor.file or name for tensor in nd.inspect(name).tensors)}, step
        for file in os.listdir():
            os.unlink(file)
        for file, content in old_files.items():
            Path(file).write_bytes(content)
    assert outcomes[:3] == [new, new, old]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((f"x.{extension}", {}) for extension in ("npy", "npz", "params", "safetensors", "onnx", "npy.gz", "npz.gz")),
        ("x.npz", {"compress": True}),
    ],
)
def test_one_file(name, options):
    nd.save(name, OLD, **options)
    assert_all_or_nothing(name, lambda: nd.save(name, NEW, **options), [NEW])


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (INDEX, None, TWO_SHARDS),
        (INDEX, TWO_SHARDS, TWO_SHARDS),
        (INDEX, TWO_SHARDS, {}),
        ("x.onnx", None, EXTERNAL),
        ("x.onnx", EXTERNAL, EXTERNAL),
        ("x.onnx", EXTERNAL, {}),
    ],
)
def test_several_files(name, before, after):
    new = {"a": NEW, "b": NEW[:1]}
    if before:
        nd.save(name, {"a": OLD, "b": OLD[:1]}, **before)
    assert_all_or_nothing(name, lambda: nd.save(name, new, **after), new.values())


def test_hdf5():
    pytest.importorskip("h5py")
    nd.save("x.h5", OLD)
    assert_all_or_nothing("x.h5", lambda: nd.save("x.h5", NEW, compress=True), [NEW])


def test_a_zarr_store():
    pytest.importorskip("zarr")
    nd.save("../old.zarr", OLD)
    shutil.copytree("../old.zarr", "x.zarr")
    outcomes, littered = [], []
    for step in at_every_step(lambda: nd.save("x.zarr", NEW)):
        outcomes.append(values_in("x.zarr"))
        assert outcomes[-1] in ([OLD.tolist()], [NEW.tolist()]), step
        littered += [step] * (os.listdir() != ["x.zarr"])
        for name in os.listdir():
            shutil.rmtree(name)
        shutil.copytree("../old.zarr", "x.zarr")
    assert outcomes[1:3] == [[NEW.tolist()], [OLD.tolist()]]
    assert littered == []


def test_without_unnamed_files_or_hard_links(monkeypatch):
    def refuse(*arguments, **keywords):
        raise PermissionError

    monkeypatch.setattr(os, "O_TMPFILE", os.O_DIRECTORY)
    monkeypatch.setattr(os, "link", refuse)
    nd.save(INDEX, OLD)
    assert_all_or_nothing(INDEX, lambda: nd.save(INDEX, NEW), [NEW])


@pytest.mark.parametrize("name", ["x.npy", "x.safetensors"])
def test_create(name):
    nd.save(name, OLD)
    assert_all_or_nothing(name, lambda: nd.create(name, 3, nd.uint8), [np.zeros(3)])


@pytest.mark.parametrize("state", ["missing", "roomy header", "full header"])
def test_append(state):
    old = np.arange(0 if state == "missing" else 9, dtype=np.uint8)
    if state == "roomy header":
        nd.save("x.npy", old)
    elif state == "full header":
        header = b"{'descr': '|u1', 'fortran_order': False, 'shape': (9,), }\n"
        Path("x.npy").write_bytes(b"\x93NUMPY\x01\x00" + bytes([len(header), 0]) + header + old.tobytes())
    assert_all_or_nothing("x.npy", lambda: nd.append("x.npy", np.uint8([7])), [np.append(old, 7)])


def command(module, *words):
    """Parsed beforehand, since building the parser would take most of the time."""
    arguments = _build_parser().parse_args(words)
    return lambda: module.run(arguments)


def test_convert_in_place():
    nd.save(INDEX, OLD + 0.0001)
    assert_all_or_nothing(INDEX, command(_convert, "convert", INDEX, INDEX, "--dtype", "float16"), [OLD])


def test_repair(rng):
    sound = rng.standard_normal(64).astype(np.float32)
    nd.save("../in.onnx", sound.byteswap())
    nd.save("x.onnx", OLD)
    assert_all_or_nothing("x.onnx", command(_check, "check", "../in.onnx", "--repair", "x.onnx"), [sound])


def test_gram_straight_into_its_file(monkeypatch):
    monkeypatch.setattr(_gram, "memory_room", lambda: 0)
    nd.save("../in.npy", np.ones((2, 3)))
    nd.save("x.npy", OLD)
    assert_all_or_nothing("x.npy", command(_gram, "gram", "../in.npy", "-o", "x.npy"), [np.full((2, 2), 3)])


def test_dask_save():
    dask = pytest.importorskip("dask")
    nd_dask = pytest.importorskip("nd64.dask")
    nd.save("x.npy", OLD)
    with dask.config.set(scheduler="synchronous"):
        chunked = nd_dask.from_array(NEW, (10, -1))
        assert_all_or_nothing("x.npy", lambda: nd_dask.save("x.npy", chunked), [NEW])
