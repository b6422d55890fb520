"""Dask's own operations, and `syrk`, on our chunks."""

import pickle

import dask
import dask.array as da
import numpy as np
import pytest
from cluster_checks import assert_computes
from dask.sizeof import sizeof
from dask.tokenize import tokenize
from distributed import wait
from distributed.protocol import deserialize, serialize
from support import assert_same, native_only, run_python, values

import nd64 as nd
import nd64.dask
from nd64._interop import numpy_protocols

# Each runs on a Dask array and on a NumPy array.
OPERATIONS = [
    "np.exp(x) * x - 1",
    "x > 0",
    "np.where(x > 0, x, 0).astype('float64')",
    "x.sum()",
    "x.mean(axis=0)",
    "x.std(axis=0)",
    "x.var()",
    "x.min(axis=1)",
    "x.argmax(axis=0)",
    "np.nanmean(x, axis=0)",
    "np.nanstd(x, axis=1)",
    "(x > 2).any(axis=0)",
    "x.cumsum(axis=0)",
    "x[3:50:2, ::-1]",
    "x[[5, 1, 50]]",
    "x[7, 8]",
    "x.T.reshape(-1)",
    "np.concatenate([x, np.stack([x[0], x[1]])])",
    "x.T @ x",
    "x @ x[0]",
    "np.tensordot(x, x, axes=(1, 1))",
]


@pytest.fixture
def a(rng):
    return values(rng, (60, 12), "float32")


@pytest.mark.parametrize("operation", OPERATIONS)
def test_operations_keep_our_chunks(client, a, operation):
    x = nd64.dask.from_array(a, (25, 7))
    assert_computes(eval(operation, {"np": np, "x": x}), eval(operation, {"np": np, "x": a}), eps=8, scale=30)


@pytest.mark.parametrize("operation", OPERATIONS)
def test_operations_run_our_kernels(a, operation, monkeypatch):
    x, fallbacks, fall_back = nd64.dask.from_array(a, (25, 7)), set(), numpy_protocols.run_in_numpy

    def spy(name, *call):
        fallbacks.add(name)
        return fall_back(name, *call)

    monkeypatch.setattr(numpy_protocols, "run_in_numpy", spy)
    eval(operation, {"np": np, "x": x}).compute(scheduler="sync")
    assert fallbacks <= {"array", "asarray"}  # with `like=`, which compute nothing


@pytest.mark.parametrize("method", ["tasks", "p2p"])
def test_rechunk(client, a, method):
    assert_computes(nd64.dask.from_array(a, (10, 12)).rechunk((60, 3), method=method), a)


def test_tsqr(client, a):
    q, r = da.linalg.tsqr(nd64.dask.from_array(a, (20, 12)))
    assert_computes(q @ r, a, eps=64, scale=1)
    assert_computes(q.T @ q, np.eye(12, dtype="float32"), eps=64, scale=1)
    assert_computes(r, np.triu(np.asarray(r.compute())))


def test_svd(client, a):
    u, s, vh = da.linalg.svd(nd64.dask.from_array(a, (20, 12)))
    assert_computes(s, np.linalg.svd(a, compute_uv=False), eps=64)
    assert_computes((u * s) @ vh, a, eps=128, scale=1)


def test_percentile_is_the_estimate_that_numpy_chunks_give(client, a):
    ours, numpys = (da.percentile(cut(a[:, 0], 25), [10, 50]) for cut in (nd64.dask.from_array, da.from_array))
    assert_same(ours.compute(), numpys.compute())


def test_operators_leave_dask_arrays_lazy(client, a):
    x = nd64.dask.from_array(a, 30)
    assert_computes(nd.asarray(a) + x, a + a)
    assert_computes(nd.asarray(a.T) @ x, a.T @ a, eps=8, scale=60)


def test_from_array_converts_a_dask_array(client):
    ones = da.ones((6, 4), chunks=3, dtype="int8")
    assert nd64.dask.from_array(ones).chunks == ones.chunks
    assert_computes(nd64.dask.from_array(ones, 2), np.ones((6, 4), "int8"))


@pytest.mark.parametrize("shape", [(), (0, 3), (5,)])
def test_from_array_of_few_elements(client, shape):
    assert_computes(nd64.dask.from_array(np.ones(shape)), np.ones(shape))


@native_only
def test_from_array_copies_nothing():
    run_python("""
        import nd64.dask
        x = nd.ones((4096, 8192))
        before = peak_mib()
        assert nd64.dask.from_array(x, (512, -1)).sum().compute() == x.size
        assert peak_mib() - before < 64, peak_mib() - before
    """)


@pytest.mark.parametrize("transpose", [False, True])
@pytest.mark.parametrize(
    ("shape", "chunks", "dtype"),
    [
        ((9, 40), (4, 3), "float32"),
        ((9, 40), -1, "float64"),
        ((3, 5, 6), (2, 3, 2), "complex64"),
        ((5, 7), 3, "int8"),
        ((5, 7), 3, "float16"),
        ((4, 0), 2, "float32"),
    ],
)
def test_syrk(client, rng, shape, chunks, dtype, transpose):
    a = values(rng, shape, dtype)
    gram = nd64.dask.syrk(nd64.dask.from_array(a, chunks), transpose, alpha=2)
    wide = (a.swapaxes(-1, -2) if transpose else a).astype(np.result_type(a, np.float64))
    expected = (2 * wide @ wide.swapaxes(-1, -2)).astype(nd.linalg.syrk(a).dtype)
    assert_computes(gram, expected, eps=4, scale=2 * abs(wide) @ abs(wide).swapaxes(-1, -2))
    result = gram.compute()
    assert_same(result, result.mT)


def test_syrk_of_ones_is_the_rounded_count(client):
    """Rounding each chunk's count to float32 first would give 3 * 2**24."""
    ones = da.ones((1, 3 * (2**24 + 1)), chunks=2**24 + 1, dtype="float32")
    assert_computes(nd64.dask.syrk(ones), np.float32([[3 * 2**24 + 4]]))


def test_syrk_keeps_terms_that_a_running_sum_would_lose(client):
    a = np.full((1, 400), 2.0**-27)
    a[0, 0] = 1
    assert_computes(nd64.dask.syrk(nd64.dask.from_array(a, 1)), np.array([[1 + 399 * 2.0**-54]]), eps=2)


def test_syrk_computes_one_triangle_of_bounded_blocks(client, a):
    with dask.config.set({"array.chunk-size": 20 * 20 * 8}):
        gram = nd64.dask.syrk(nd64.dask.from_array(a, (60, 6)))
    assert gram.chunks == ((20, 20, 20),) * 2
    assert sum(key[0].startswith("syrk-product") for key in gram.dask) == 6 * 2
    assert_computes(gram, a @ a.T, eps=8, scale=12)


def test_syrk_refusals(a):
    x = nd64.dask.from_array(a, 30)
    with pytest.raises(TypeError, match="syrk: needs a Dask array"):
        nd64.dask.syrk(a)
    with pytest.raises(ValueError, match=r"syrk: needs a matrix.*\(12,\)"):
        nd64.dask.syrk(x[0])
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        nd64.dask.syrk(x[x[:, 0] > 0])


@pytest.mark.parametrize("order", ["C", "F"])
def test_chunks_are_sent_and_received_without_copies(order):
    x = nd.ones((300, 400)).copy(order)
    assert np.shares_memory(np.asarray(deserialize(*serialize(x))), np.asarray(x))


def test_chunks_report_their_size(client):
    x = nd64.dask.from_array(da.arange(4000, chunks=1000, dtype="int16")).persist()
    wait(x)
    assert [size for key, size in client.nbytes(summary=False).items() if key[0] == x.name] == [2000] * 4
    assert sizeof(nd.broadcast_to(nd.ones(10), (10**12, 10))) == 80


def test_tokens_follow_values():
    x = nd.arange(5)
    assert tokenize(x) == tokenize(pickle.loads(pickle.dumps(x)))
    assert len({tokenize(x), tokenize(x + 1), tokenize(np.asarray(x))}) == 3


def test_neither_nd64_nor_its_entry_point_imports_dask():
    run_python("assert 'dask' not in sys.modules")
    run_python("", before="import sys, dask.sizeof, _nd64_dask_sizeof; assert 'nd64' not in sys.modules\n")


def test_missing_dask_is_explained():
    done = run_python("sys.modules['distributed'] = None; import nd64.dask", check=False)
    assert "nd64[dask]" in done.stderr


def test_arrays_share_a_token_only_if_their_values_are_the_same():
    w, cube = nd.reshape(nd.arange(9.0), (3, 3)), nd.reshape(nd.arange(8), (2, 2, 2))
    row = dask.delayed(lambda x: x[0].tolist(), pure=True)
    assert dask.compute(row(w), row(w.T), scheduler="sync") == ([0, 1, 2], [0, 3, 6])

    long, changed = nd.zeros(2**21, dtype="int8"), nd.zeros(2**21, dtype="int8")
    changed[-1] = 1
    distinct = [w, w.T, w[::-1], w.ravel(), w.view("int64"), w[0, 0], -w[0, 0], w[:0], w[:, :0], long, changed]
    distinct += [nd.broadcast_to(w[0], (3, 3)), nd.broadcast_to(w[0], (3, 3)).T, cube, cube.mT, cube.swapaxes(0, 1)]
    tokens = [dask.base.tokenize(x) for x in distinct]
    assert len(set(tokens)) == len(distinct)
    assert [dask.base.tokenize(x.copy("F")) for x in distinct] == tokens
