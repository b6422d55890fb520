"""`load`, `save` and the gram command."""

import gzip
import os
import pickle
import socket
import tempfile
import time
from pathlib import Path

import dask
import dask.array as da
import numpy as np
import pytest
import zarr
from cluster_checks import assert_computes
from distributed import wait
from support import assert_same, needs_ml_dtypes, values

import nd64 as nd
import nd64.dask
from nd64 import _core
from nd64.cli import _cluster, main


@pytest.fixture(autouse=True)
def _in_empty_folder(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # after the workers have started, so that theirs is another


@pytest.fixture
def a(rng):
    return values(rng, (30, 8), "float32")


@pytest.mark.parametrize(
    ("file", "options"),
    [
        ("x.npz", {}),
        ("x.npz", {"byteorder": "big"}),
        ("x.params", {}),
        ("x.safetensors", {}),
        ("x.safetensors.index.json", {"shard_size": 1000}),
        ("x.onnx", {}),
        ("x.onnx", {"external_data": True}),
        ("x.h5", {}),
        ("x.h5", {"compress": True, "byteorder": "big"}),
        ("x.zarr", {"compress": True}),
    ],
)
def test_load_from_a_container(client, a, file, options):
    nd.save(file, {"other": -a, "wanted": a}, **options)
    assert_computes(nd64.dask.load(file, (12, 5), name="wanted"), a)


@pytest.mark.parametrize(
    "arrange", [np.asarray, np.asfortranarray, lambda a: a.astype(">c8"), lambda a: a[0, 0, ...], lambda a: a[:0]]
)
@pytest.mark.parametrize("chunks", ["auto", 7])
def test_load_npy(client, a, arrange, chunks):
    saved = arrange(a)
    np.save("x.npy", saved)
    assert_computes(nd64.dask.load("x.npy", chunks), saved.astype(saved.dtype.newbyteorder("=")))


@needs_ml_dtypes
def test_load_bfloat16_by_position(client, a):
    small = a.astype(nd.bfloat16)
    nd.save("x.params", [a, small])
    assert_computes(nd64.dask.load("x.params", name=1)[3:9, ::2], small[3:9, ::2])


def test_chunks_are_mapped_and_the_graph_holds_no_values(client):
    nd.save("x.npy", nd.ones((1000, 1000)))
    x = nd64.dask.load("x.npy", (250, -1))
    assert len(pickle.dumps(x)) < 5000
    assert dask.compute(*map(dask.delayed(_core.is_on_disk), x.to_delayed().flat)) == (True,) * 4


def test_chunks_share_a_descriptor(client):
    def count_descriptors():
        return len(os.listdir("/proc/self/fd"))

    nd.save("x.npy", nd.arange(300))
    before = sum(client.run(count_descriptors).values())
    x = nd64.dask.load("x.npy", 1).persist()
    wait(x)
    assert sum(client.run(count_descriptors).values()) < before + 30


@pytest.mark.parametrize(("file", "name"), [("views.pt", "model.part"), ("big_endian.pt", "part"), ("encoded.pt", "q")])
def test_load_from_a_checkpoint(client, file, name):
    path = Path(__file__).parents[1] / "data/corpus/pytorch" / file
    assert_computes(nd64.dask.load(path, 2, name=name), np.asarray(nd.load(path)[name]))


def test_a_store_keeps_its_chunks_whole_and_must_not_change(client, a):
    zarr.create_array("x.zarr", data=a, chunks=(7, 8))
    with dask.config.set({"array.chunk-size": 600}):
        x = nd64.dask.load("x.zarr")
    assert x.chunks[0][0] == 14
    assert_computes(x[::-3, 2], a[::-3, 2])
    nd.save("x.zarr", -a)
    with pytest.raises(nd.FormatError, match="has changed"):
        x.sum().compute()


def test_load_refusals(a):
    nd.save("two.npz", {"a": a, "b": a}, compress=True)
    with gzip.open("x.npy.gz", "wb") as file:
        np.save(file, a)
    with pytest.raises(ValueError, match="choose a tensor with name=; it holds 'a', 'b'"):
        nd64.dask.load("two.npz")
    with pytest.raises(KeyError, match="no tensor 'c'"):
        nd64.dask.load("two.npz", name="c")
    with pytest.raises(ValueError, match="cannot map tensor 'a', which is deflated"):
        nd64.dask.load("two.npz", name="a")
    with pytest.raises(ValueError, match="gzipped"):
        nd64.dask.load("x.npy.gz")


def test_a_file_that_changed_or_vanished_is_an_error(client, a):
    nd.save("x.npy", a)
    x = nd64.dask.load("x.npy")
    nd.save("x.npy", a[:5])
    with pytest.raises(nd.FormatError, match=r"x\.npy: the size or time"):
        x.compute()
    assert_computes(nd64.dask.load("x.npy"), a[:5])
    os.unlink("x.npy")
    with pytest.raises(FileNotFoundError, match=r"on worker tcp://127\.0\.0\.1.*x\.npy"):
        (x + 1).compute()


@pytest.mark.parametrize("byteorder", ["little", "big"])
@pytest.mark.parametrize(
    ("shape", "chunks"),
    [((30, 8), (7, -1)), ((30, 8), (7, 3)), ((5, 3000), (2, 1100)), ((4, 5, 600), (3, 2, -1)), ((), ()), ((3, 0), 2)],
)
def test_save_writes_the_bytes_of_a_local_save(client, rng, tmp_path, shape, chunks, byteorder):
    a = values(rng, shape, "float64")
    nd64.dask.save("x.npy", nd64.dask.from_array(a, chunks), byteorder=byteorder)
    nd.save("local.npy", a, byteorder=byteorder)
    assert (tmp_path / "x.npy").read_bytes() == (tmp_path / "local.npy").read_bytes()
    assert sorted(os.listdir()) == ["local.npy", "x.npy"]


def test_save_over_the_input(client, a):
    nd.save("x.npy", a)
    nd64.dask.save("x.npy", nd64.dask.load("x.npy", 7).T + 1)
    assert_same(nd.load("x.npy"), a.T + 1)


def test_the_name_appears_only_when_the_file_is_complete(client, tmp_path):
    path = tmp_path / "x.npy"
    exists = da.zeros(8, chunks=1).map_blocks(lambda chunk: chunk + path.exists())
    nd64.dask.save(path, exists)
    assert_same(nd.load(path), np.zeros(8))


@pytest.mark.parametrize(
    ("spoil", "error"), [(lambda chunk: 1 // 0, ZeroDivisionError), (lambda chunk: chunk[1:], ValueError)]
)
def test_a_failed_save_leaves_the_old_file(client, a, spoil, error):
    nd.save("x.npy", a)
    x = nd64.dask.from_array(-a, 10)
    with pytest.raises(error):
        nd64.dask.save("x.npy", da.concatenate([x, x.map_blocks(spoil, meta=x._meta)]))
    assert os.listdir() == ["x.npy"]
    assert_same(nd.load("x.npy"), a)


@pytest.mark.parametrize("name", ["x.h5", "x.npy.gz"])
def test_save_warns_of_a_misleading_name(client, a, name):
    with pytest.warns(UserWarning, match="written as npy"):
        nd64.dask.save(name, nd64.dask.from_array(a))
    assert_same(nd.load(name), a)


def test_save_refusals(a):
    x = nd64.dask.from_array(a)
    with pytest.raises(ValueError, match="not safetensors"):
        nd64.dask.save("x.safetensors", x)
    with pytest.raises(ValueError, match="cannot hold"):
        nd64.dask.save("x.npy", da.zeros(3, dtype="U1"))
    with pytest.raises(ValueError, match="byteorder"):
        nd64.dask.save("x.npy", x, byteorder="middle")
    with tempfile.TemporaryFile(dir=".") as file, pytest.raises(OSError, match="the client's open file"):
        nd64.dask.save(f"/dev/fd/{file.fileno()}", x)
    with pytest.raises(OSError, match="not enough disk space"):
        nd64.dask.save("x.npy", da.zeros(2**55, chunks=2**54))
    assert os.listdir() == []


def gram(address, *arguments):
    return main(["gram", *arguments, "--scheduler", address])


def assert_refused(capsys, status, words):
    (line,) = capsys.readouterr().err.splitlines()
    assert status == 1
    assert words in line
    assert os.listdir() == ["x.npy"]


@pytest.mark.parametrize("output", ["g.npy", "g.safetensors"])
@pytest.mark.parametrize("dtype", ["float16", "int8"])
def test_gram_command_agrees_with_a_local_run(cluster, rng, output, dtype):
    nd.save("x.npz", {"a": np.ones(3), "b": rng.integers(-99, 99, (50, 4)).astype(dtype)})
    arguments = "x.npz", "--name", "b", "--transpose", "-o"
    tasks_before = cluster.scheduler.n_tasks
    assert gram(cluster.scheduler_address, *arguments, output) == 0
    assert cluster.scheduler.n_tasks > tasks_before
    assert main(["gram", *arguments, "local.npy"]) == 0
    assert_same(nd.load(output), nd.load("local.npy"))


def test_gram_command_prints(cluster, capsys):
    nd.save("x.npy", nd.ones((1, 37)))
    assert gram(cluster.scheduler_address, "x.npy") == 0
    assert "37" in capsys.readouterr().out


def test_gram_command_with_a_file_that_workers_cannot_see(cluster, a, capsys):
    nd.save("x.npy", a)
    status = gram(cluster.scheduler_address, "/proc/self/cwd/x.npy", "-o", "g.npy")
    assert_refused(capsys, status, "every worker must see this path")


@pytest.mark.parametrize("listens", [False, True])
def test_gram_command_without_a_scheduler(a, capsys, monkeypatch, listens):
    monkeypatch.setattr(_cluster, "_PATIENCE_SECONDS", 0.5)
    nd.save("x.npy", a)
    start = time.monotonic()
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listens:
            silent.listen()
        status = gram(f"tcp://127.0.0.1:{silent.getsockname()[1]}", "x.npy", "-o", "g.npy")
    assert_refused(capsys, status, "no Dask scheduler answered")
    assert time.monotonic() - start < 10


@pytest.mark.parametrize("address", ["", "127.0.0.1", "nonsense://127.0.0.1:1"])
def test_gram_command_with_a_malformed_address(a, capsys, address):
    nd.save("x.npy", a)
    assert_refused(capsys, gram(address, "x.npy", "-o", "g.npy"), "not a scheduler's address")


def test_gram_command_without_workers(start_cluster, a, capsys, monkeypatch):
    monkeypatch.setattr(_cluster, "_PATIENCE_SECONDS", 1)
    nd.save("x.npy", a)
    with start_cluster(n_workers=0) as empty:
        assert_refused(capsys, gram(empty.scheduler_address, "x.npy", "-o", "g.npy"), "has no workers")
