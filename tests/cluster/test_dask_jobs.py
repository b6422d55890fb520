"""Least squares and PCA give on a cluster what they give on one machine."""

import dask.array as da
import numpy as np
import pytest
from support import FLOATS, assert_same, values

import nd64 as nd
import nd64.dask
from nd64.cli import main

CHUNKS = [(300, 12), (97, 5), ((0, 3, 1, 0, 996), (12,)), -1]


def assert_alike(found, expected, eps=300):
    assert type(found) is type(expected)
    for one, other in zip(found, expected, strict=True):
        assert_same(one, other, eps=eps, scale=abs(np.asarray(other)).max(initial=0))


@pytest.mark.parametrize("dtype", [*FLOATS, "int8"])
@pytest.mark.parametrize("chunks", CHUNKS, ids=str)
def test_lstsq(client, rng, dtype, chunks):
    a, b = values(rng, (1000, 12), dtype), values(rng, (1000, 2), dtype)
    chunked = nd64.dask.from_array(a, chunks)
    assert_alike(nd64.dask.lstsq(chunked, da.from_array(b, (400, 1))), nd.linalg.lstsq(a, b))
    assert_alike(nd64.dask.lstsq(chunked, b[:, 0], ridge=50), nd.linalg.lstsq(a, b[:, 0], ridge=50))


@pytest.mark.parametrize("shape", [(40, 3), (3, 40), (0, 3), (3, 0)], ids=str)
def test_lstsq_of_low_rank(client, shape):
    a, b = np.ones(shape), np.arange(shape[0])
    assert_alike(nd64.dask.lstsq(da.from_array(a, (2, 2)), b), nd.linalg.lstsq(a, b))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("chunks", CHUNKS, ids=str)
@pytest.mark.parametrize("far", [False, True])
def test_pca(client, rng, dtype, chunks, far):
    drift = np.linspace(0, 9, 1000)[:, None]  # so that the chunks' means differ
    a = (values(rng, (1000, 12), dtype) * 1.5 ** np.arange(12) + drift + far / np.finfo(dtype).eps).astype(dtype)
    assert_alike(nd64.dask.pca(nd64.dask.from_array(a, chunks), 4), nd.linalg.pca(a, 4))


def test_only_triangles_travel(client, rng, tmp_path):
    def received():
        return sum(client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total).values())

    nd.save(tmp_path / "a.npy", a := values(rng, (200_000, 8), "float64"))
    chunked, before = nd64.dask.load(tmp_path / "a.npy", (20_000, 8)), received()
    nd64.dask.pca(chunked, 2)
    nd64.dask.lstsq(chunked[:, 1:], chunked[:, 0])
    assert 0 < received() - before < a.nbytes / 100


def test_bad_input(client):
    a = da.ones((50, 3), chunks=(20, 3))
    for call, error, message in (
        (lambda: nd64.dask.pca(a * np.nan), nd.linalg.LinAlgError, "pca: the matrix holds NaN"),
        (lambda: nd64.dask.lstsq(a * np.inf, a), nd.linalg.LinAlgError, "lstsq: the matrix holds NaN"),
        (lambda: nd64.dask.lstsq(a, a * np.nan), nd.linalg.LinAlgError, "on its right-hand side"),
        (lambda: nd64.dask.lstsq(a, a[1:]), nd.linalg.LinAlgError, "as many rows"),
        (lambda: nd64.dask.pca(a, 4), ValueError, "k is 4"),
        (lambda: nd64.dask.pca(np.eye(3)), TypeError, "needs a Dask array"),
        (lambda: nd64.dask.pca(a[a[:, 0] > 0]), ValueError, "compute_chunk_sizes"),
    ):
        with pytest.raises(error, match=message):
            call()


@pytest.mark.parametrize("command", [["pca", "a.npy", "-k", "2"], ["lstsq", "a.npy", "b.npy", "--ridge", "2"]], ids=str)
def test_commands(cluster, rng, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nd.save("a.npy", values(rng, (500, 4), "float32") * np.float32([1, 2, 4, 8]), byteorder="big")
    nd.save("b.npy", values(rng, 500, "float32"))
    tasks_before = cluster.scheduler.n_tasks
    assert main([*command, "-o", "far.npz", "--scheduler", cluster.scheduler_address]) == 0
    assert cluster.scheduler.n_tasks > tasks_before
    assert main([*command, "-o", "near.npz"]) == 0
    assert_alike(*(list(nd.load(name).values()) for name in ("far.npz", "near.npz")))
