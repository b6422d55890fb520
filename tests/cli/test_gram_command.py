import os
from pathlib import Path

import numpy as np
import pytest

import nd64 as nd
from nd64.cli import _gram

X = np.arange(-6, 9, dtype=np.float32).reshape(3, 5)


@pytest.mark.parametrize("file", ["x.npy", "x.npz", "x.params", "x.safetensors", "x.onnx"])
def test_every_format(run, file):
    nd.save(file, X)
    assert "wrote g.npy: float32 (3, 3)" in run("gram", file, "-o", "g.npy").stdout
    assert np.array_equal(np.load("g.npy"), X @ X.T)
    run("gram", file, "-o", "g.safetensors", "--transpose")
    assert np.array_equal(nd.load("g.safetensors"), X.T @ X)


def test_choosing_a_tensor(run, refusal):
    nd.save("dict.npz", {"bias": X[0], "weight": X}, byteorder="big")
    nd.save("list.nd", [None, X])
    assert "90" in run("gram", "dict.npz", "--name", "weight").stdout
    assert "90" in run("gram", "list.nd", "--name", "1").stdout
    assert "--name; it holds 'bias', 'weight'" in refusal("gram", "dict.npz")
    assert "no tensor 'wieght'; it holds 'weight'" in refusal("gram", "dict.npz", "--name", "wieght")
    assert "(5,), but gram needs a matrix" in refusal("gram", "dict.npz", "--name", "bias")
    assert "uninitialised" in refusal("gram", "list.nd", "--name", "0")


@pytest.mark.parametrize(("dtype", "widened"), [("uint8", "float64"), ("float16", "float32")])
def test_narrow_types_do_not_overflow(run, dtype, widened):
    nd.save("x.npy", np.full((2, 1, 10), 200, dtype))
    run("gram", "x.npy", "-o", "g.npy")
    gram = np.load("g.npy")
    assert (gram.dtype.name, gram.tolist()) == (widened, [[[400_000]]] * 2)


@pytest.mark.parametrize("output", ["g.npy", "g.safetensors"])
def test_a_result_larger_than_the_memory_limit(run, output):
    x = np.arange(3000, dtype=np.float32).reshape(-1, 1)
    nd.save("x.npy", x)
    with nd.config(memory_limit=16 << 20):
        run("gram", "x.npy", "-o", output)
    assert np.array_equal(np.asarray(nd.load(output)), x * x.T)


def test_a_result_larger_than_the_disk_is_refused_at_once(refusal):
    nd.save("x.npy", np.empty((2**24, 0), np.float32))
    assert "1.0 PiB needed" in refusal("gram", "x.npy", "-o", "g.npy")
    assert os.listdir() == ["x.npy"]


def test_an_interrupted_run_keeps_the_old_result(refusal, monkeypatch):
    def interrupted(matrix, transpose, out):
        out[0] = 1
        raise KeyboardInterrupt

    nd.save("x.npy", np.ones((3000, 1), np.float32))
    Path("g.npy").write_text("old")
    monkeypatch.setattr(_gram, "syrk", interrupted)
    with nd.config(memory_limit=16 << 20):
        refusal("gram", "x.npy", "-o", "g.npy", status=130)
    assert sorted(os.listdir()) == ["g.npy", "x.npy"]
    assert Path("g.npy").read_text() == "old"


def test_the_input_is_never_the_output(refusal):
    nd.save("x.npy", X)
    os.symlink("x.npy", "link.npy")
    assert "is the input" in refusal("gram", "x.npy", "-o", "link.npy")
