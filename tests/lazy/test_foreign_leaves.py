"""Leaves that have only a shape, a dtype and slices."""

import gc
import weakref

import numpy as np
import pytest
from expressions import assert_same_bits, pick, random_expression
from support import assert_same, sample

import nd64 as nd
from nd64._lazy import foreign


class Store:
    def __init__(self, values, chunks=None):
        self.values, self.shape, self.dtype, self.chunks = values, values.shape, values.dtype, chunks
        self.reads = np.zeros(values.shape, "u1")

    def __getitem__(self, box):
        assert all(type(part) is slice and (part.step or 1) > 0 for part in box)
        self.reads[box] += 1
        return self.values[box]


class Failing(Store):
    def __getitem__(self, box):
        if box[0].stop > len(self.values) // 2:
            raise self.error
        return super().__getitem__(box)


@pytest.fixture(autouse=True)
def _small_cells(monkeypatch):
    monkeypatch.setattr(foreign, "_CELL_BYTES", 4000)
    monkeypatch.setattr(foreign, "_POOL_BYTES", 100_000)


@pytest.mark.parametrize("seed", range(4))
def test_random_expressions(seed):
    rng = np.random.default_rng(seed)

    def stored(values):
        chunks = pick(rng, [None, tuple(int(rng.integers(extent or 1)) + 1 for extent in values.shape)])
        return nd.lazy(Store(values, chunks) if values.ndim else values)

    with nd.config(threads=3):
        for _ in range(60):
            eager, lazy = random_expression(rng, stored)
            assert_same_bits(lazy.compute(), eager)


@pytest.mark.parametrize("chunks", [None, (500, 400), (6000, 1), (1, 2000), (2100, 7)])
def test_a_pass_reads_each_chunk_once(rng, monkeypatch, chunks):
    monkeypatch.setattr(foreign, "_CELL_BYTES", 1 << 19)
    monkeypatch.setattr(foreign, "_POOL_BYTES", 4 << 20)
    values = rng.integers(0, 9, (6000, 2000), "i1")
    z = nd.lazy(store := Store(values, chunks))
    assert not store.reads.any()
    with nd.config(threads=1):
        assert (z * z + z).sum() == (values * values + values).sum()
    assert store.reads.min() == store.reads.max() == 1


def test_only_what_is_wanted_is_read(rng):
    z = nd.lazy(store := Store(values := sample(rng, (900, 50), "float64")))
    assert_same((z + 1)[100:400:3, 7].compute(), values[100:400:3, 7] + 1)
    assert store.reads.sum() == 100


def test_a_walk_against_the_chunks_does_not_read_them_again_and_again(rng):
    z = nd.lazy(store := Store(values := sample(rng, (40_000, 60), "int16").astype("f8"), (40_000, 1)))
    assert_same(nd.linalg.syrk(z, transpose=True), values.T @ values)
    assert store.reads.max() <= 4


@pytest.mark.parametrize("wide", [False, True])
def test_without_spilling_a_band_too_large_to_hold_is_read_in_layers(rng, wide):
    values = sample(rng, (40_000, 60), "int16").astype("f8")
    store = Store(values.T, (4, 20_000)) if wide else Store(values, (20_000, 4))
    with nd.config(memory_limit="8MiB", spill_dir=False, threads=1):
        assert_same(nd.linalg.syrk(nd.lazy(store), transpose=not wide), values.T @ values)
    assert store.reads.max() == 1


def test_a_small_product_is_computed_once(rng):
    z = nd.lazy(store := Store(values := sample(rng, (3000, 4), "int8").astype("f8")))
    gram = z.T @ z
    with nd.config(threads=1):
        found = (nd.lazy(nd.ones((50_000, 4, 4))) * gram + gram.T[0]).sum()
    assert found == 50_000 * ((values.T @ values).sum() + 4 * (values.T @ values)[0].sum())
    assert store.reads.max() == 1


@pytest.mark.parametrize("error", [OSError(5, "the disk has gone"), KeyError("chunk"), KeyboardInterrupt()])
@pytest.mark.parametrize("threads", [1, 3])
def test_a_read_error_arrives_as_itself(tmp_path, error, threads):
    store = Failing(np.ones((4000, 300), "f4"))
    store.error, z = error, nd.lazy(store) * 2
    calls = [
        z.compute,
        z.sum,
        z.std,
        z[3000:3002, :2].max,
        lambda: nd.linalg.syrk(z, transpose=True),
        lambda: (z @ np.ones(300, "f4")).compute(),
        lambda: nd.top_k(z @ np.ones((300, 900), "f4"), 2),
        lambda: nd.histogram(z, range=(0, 3)),
        lambda: nd.save(tmp_path / "z.npy", z),
        lambda: nd.map_blocks(np.negative, z),
        lambda: list(nd.batches(z, batch_size=500, shuffle=True)),
        lambda: nd.knn(np.ones(300), z, 1),
    ]
    for call in calls:
        with nd.config(threads=threads), pytest.raises(type(error)) as raised:
            call()
        assert raised.value is error
    assert list(tmp_path.iterdir()) == []


def test_a_failure_leaves_nothing_behind():
    store = Failing(np.ones((4000, 300)))
    store.error, alive = LookupError, weakref.ref(store)
    with pytest.raises(LookupError):
        nd.lazy(store).sum()
    del store
    gc.collect()
    assert alive() is None


def test_a_slice_of_another_shape_or_dtype_is_refused():
    store = Store(np.ones((4, 3)))
    store.dtype = np.dtype("i2")
    with pytest.raises(ValueError, match=r"a slice of the Store should be \('int16', \(4, 3\)\), but is \('float64'"):
        nd.lazy(store).sum()


def test_batches_and_map_blocks_read_a_store_once(rng):
    values = sample(rng, (3000, 40), "float32")
    shuffled = lambda x: nd.concat([b for (b,) in nd.batches(x, batch_size=64, shuffle=True, seed=1)])  # noqa: E731
    for call in (shuffled, lambda x: nd.map_blocks(np.negative, x, block_rows=77)):
        assert_same(call(store := Store(values, (1500, 8))), call(values))
        assert store.reads.ravel()[1:].max() == 1  # the first is also tried out


def test_h5py(tmp_path, rng):
    values = sample(rng, (500, 64), "float32")
    with pytest.importorskip("h5py").File(tmp_path / "x.h5", "w") as file:
        x = nd.lazy(file.create_dataset("x", data=values.astype(">f4"), chunks=(64, 16), compression="gzip"))
        assert_same(((x - x.min(axis=0))[::-2] * 2).compute(), (values - values.min(axis=0))[::-2] * 2)
