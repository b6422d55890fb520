"""The commands on HDF5, Zarr, PyTorch and GGUF files."""

import os

import numpy as np
import pytest
from support import assert_same, values

import nd64 as nd

h5py = pytest.importorskip("h5py")
zarr = pytest.importorskip("zarr")


@pytest.fixture(params=["x.h5", "x.zarr"])
def store(request, run, rng):
    """A chunked matrix, and some text beside it."""
    x = values(rng, (40_000, 16), "float32")
    if request.param == "x.h5":
        with h5py.File("x.h5", "w") as file:
            file.create_dataset("data/x", data=x, chunks=(3000, 4), compression="gzip")
            file["note"] = "text"
    else:
        zarr.create_array("x.zarr", name="data/x", data=x, chunks=(3000, 4))
        zarr.create_array("x.zarr", name="note", shape=(1,), dtype=str)
    return request.param, x


def test_inspect_check_and_convert(run, refusal, store):
    name, x = store
    assert "data/x  float32" in run("inspect", name).stdout
    assert "partly loadable" in run("check", name).stdout
    for target in (["y.safetensors"], ["y.h5", "--compress"], ["y.zarr", "--zarr-version", "v2"]):
        assert "warning: " + name + ": 1 of 2 left out" in run("convert", name, *target).stderr
        assert_same(nd.load(target[0])["data/x"], x)
    assert os.path.exists("y.zarr/.zgroup")
    assert "is the input" in refusal("convert", name, name)


@pytest.mark.parametrize("limit", ["1GiB", "2MiB"])
def test_jobs_find_the_one_array(run, store, limit):
    name, x = store
    nd.save("b.npy", x[:, 3] * 2)
    nd.save("q.npy", x[5:7])
    with nd.config(memory_limit=limit, spill_dir=False):
        run("gram", name, "--transpose", "-o", "gram.zarr")
        run("pca", name, "-k", "2", "-o", "pca.h5")
    run("lstsq", name, "b.npy", "-o", "solution.npy")
    run("knn", "q.npy", name, "-k", "1", "-o", "near.npz")
    exact = x.astype("f8")
    assert_same(nd.load("gram.zarr"), (exact.T @ exact).astype("f4"), eps=128, scale=abs(x).T @ abs(x))
    np.testing.assert_allclose(nd.load("pca.h5")["variances"], np.linalg.eigvalsh(np.cov(exact.T))[:-3:-1], rtol=1e-4)
    np.testing.assert_allclose(nd.load("solution.npy"), 2 * np.eye(16)[3], atol=1e-5)
    assert nd.load("near.npz")["indices"].tolist() == [[5], [6]]


def test_a_result_does_not_replace_the_store_that_holds_its_input(run, refusal):
    nd.save("x.zarr", {"x": np.eye(2)})
    assert "holds the input" in refusal("gram", "x.zarr/x", "-o", "x.zarr")


@pytest.mark.parametrize("file", ["pytorch/views.pt", "pytorch/big_endian.pt", "pytorch/encoded.pt", "gguf/big.gguf"])
def test_models_convert(run, corpus, file):
    expected = {name: x for name, x in nd.load(corpus / file).items() if x.dtype != "complex128"}
    run("convert", corpus / file, "y.safetensors", *(f"--name={name}" for name in expected))
    found = nd.load("y.safetensors")
    assert {name: x.tobytes() for name, x in found.items()} == {name: x.tobytes() for name, x in expected.items()}


def test_repair(run, rng):
    sound = rng.standard_normal(64).astype("f4")
    with h5py.File("x.h5", "w") as file:
        file.update(w=sound.byteswap(), note="text")
    run("check", "x.h5", "--repair", "y.h5")
    assert_same(nd.load("y.h5")["w"], sound)
