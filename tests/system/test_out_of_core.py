"""Arrays past the memory limit, and arrays in files."""

import errno
import os
import shutil
import signal
import subprocess

import numpy as np
import pytest
from support import assert_same, native_only, run_python, sample, within_reach

import nd64 as nd
from nd64 import _core

FEATURES = (368884, 512, 13, 13)  # 119 GiB in float32


@pytest.fixture
def spilling(tmp_path):
    """Every array of a MiB or more goes to disk."""
    with nd.config(memory_limit=1, spill_dir=tmp_path):
        yield tmp_path


@pytest.fixture
def small_disk(tmp_path):
    if (
        os.geteuid() != 0
        or not shutil.which("mount")
        or subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "none", tmp_path]).returncode
    ):
        pytest.skip("needs the right to mount a small file system")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


EXPRESSIONS = {
    "standardise": lambda xp, x: (x - xp.mean(x, axis=0)) / xp.std(x, axis=0),
    "transposed copy": lambda xp, x: x.T.copy(),
    "running sum": lambda xp, x: x.cumsum(0),
    "gram": lambda xp, x: x.T @ x,
    "large product": lambda xp, x: x @ x[:700].T,
    "sort": lambda xp, x: xp.sort(x.reshape(-1)),
    "sort columns": lambda xp, x: xp.sort(x, axis=0),
    "argsort": lambda xp, x: x.reshape(-1)[xp.argsort(x.reshape(-1))],
    "quantile": lambda xp, x: xp.quantile(x, [0.1, 0.5]),
    "mask": lambda xp, x: x[x > 0],
    "rows": lambda xp, x: x[xp.arange(len(x)) * 7 % len(x)],
    "column": lambda xp, x: x[::-1, 5] + x.max(1),
}


@pytest.mark.parametrize("name", EXPRESSIONS)
def test_spilled_arrays_give_the_same_results(name, spilling, rng):
    within_reach(6007 * 709**2 if name in ("gram", "large product") else 0)
    a = sample(rng, (6007, 709), "int8").astype(float)
    x = nd.array(a)
    assert _core.is_on_disk(x)
    assert_same(EXPRESSIONS[name](nd, x), EXPRESSIONS[name](np, a), eps=64, scale=100)
    assert not os.listdir(spilling)


def test_a_symmetric_result_on_disk(spilling, rng):
    within_reach(2500**2 * 40)
    a = sample(rng, (2500, 40), "int8").astype(np.float32)
    assert_same(nd.linalg.syrk(a), a @ a.T)


@native_only
def test_zeros_far_beyond_memory():
    run_python(f"""
        x = nd.zeros({FEATURES}, dtype=nd.float32)
        x[0] = 1; x[[200_000, -1]] = 2; x[::1000, 3, 0, 0] += 1
        assert float(x.sum()) == 5 * 512 * 169 + 369
        means = nd.mean(x, axis=(0, 2, 3))
        assert means.tolist()[:4] == [np.float32(5 / len(x))] * 3 + [np.float32((5 * 169 + 369) / 169 / len(x))]
        for _, (batch, rows) in zip(range(20), nd.batches(x, nd.arange(len(x)), batch_size=64, shuffle=True, seed=1)):
            assert (batch[:, 3, 0, 0] == x[rows, 3, 0, 0]).all() and batch.shape == (64, 512, 13, 13)
        assert peak_mib() < 1024, peak_mib()
    """)


@native_only
def test_numpy_arrays_far_beyond_memory_are_wrapped_and_copied_sparsely(tmp_path):
    run_python(
        f"""
        import mmap
        lazy = mmap.mmap(-1, 4 * int(np.prod({FEATURES})), mmap.MAP_PRIVATE | 0x4000)  # MAP_NORESERVE
        for z in (np.ndarray({FEATURES}, "f4", lazy), np.memmap(sys.argv[1], "f4", "w+", shape={FEATURES})):
            z[-1, -1, -1, -1] = 7
            assert np.shares_memory(np.asarray(nd.asarray(z))[-1], z[-1])
            x = nd.array(z)
            z[-1, -1, -1, -1] = 0
            assert float(x[-1].sum()) == 7 and float(x[0].sum()) == 0
        assert peak_mib() < 512, peak_mib()
        """,
        tmp_path / "mapped",
    )


@native_only
def test_scattered_writes_to_zeros_cost_small_pages():
    run_python(
        """
        x = nd.zeros(2**30, dtype=nd.float32)
        before = peak_mib()
        x[:: 2**19] = 1
        x[nd.arange(7, 2**30, 2**20)] = 1
        assert float(x.sum()) == 3072 and peak_mib() - before < 64
        """,
        env={"ND64_MEMORY_LIMIT": "8GiB"},
    )


STANDARDISE = """
    rows, limit = int(sys.argv[2]), int(sys.argv[3])
    nd.config(memory_limit=limit << 20)
    x = nd.create(sys.argv[1], (rows, 256), nd.float32)
    nd.add(nd.random.default_rng(0).standard_normal(dtype=nd.float32, out=x), nd.arange(256, dtype=nd.float32), out=x)
    x = nd.load(sys.argv[1])
    z = (x - nd.mean(x, axis=0)) / nd.std(x, axis=0)
    correlations = np.asarray(nd.linalg.syrk(z, transpose=True)) / rows
    assert abs(correlations.diagonal() - 1).max() < 1e-5 and abs(correlations - np.eye(256)).max() < 6 / rows**0.5
    pair = np.asarray(z[:, 3:5].astype(nd.float64))
    assert abs(correlations[3, 4] - pair[:, 0] @ pair[:, 1] / rows) < 1e-7
    if sys.argv[4:]:
        flat = z.reshape(-1)
        ordered = nd.sort(flat)
        assert (ordered[1:] >= ordered[:-1]).all() and (ordered[::-1][:9] == nd.top_k(flat, 9).values).all()
        assert nd.quantile(z, 0.5, method="lower") == ordered[(flat.size - 1) // 2]
        assert (x.T.copy()[:, -1] == x[-1]).all()
    assert peak_mib() < limit + 256, peak_mib()
"""


@native_only
def test_resident_memory_stays_near_the_limit(tmp_path):
    run_python(STANDARDISE, tmp_path / "x.npy", 2**19, 32, "and sort")


@pytest.mark.large
def test_four_gib_within_half_a_gib(tmp_path):
    run_python(STANDARDISE, tmp_path / "x.npy", 2**22, 512, "and sort")
    (tmp_path / "x.npy").unlink()


@native_only
def test_operations_make_no_hidden_copies(tmp_path):
    run_python(
        """
        x = nd.create(sys.argv[1], (2**19, 256), nd.float32)
        x[...] = 1
        assert (int(nd.argmax(x.T)), float(nd.std(x)), float(nd.max(x @ nd.ones(256)))) == (0, 0, 256)
        assert peak_mib() < 450, peak_mib()
        """,
        tmp_path / "x.npy",
    )


def test_the_cache_counts_against_the_limit_and_gives_way():
    with nd.config(memory_limit=_core.memory_limit() - _core.memory_room() + 2**28):
        nd.ones(2**21)
        assert _core.memory_cached() > 0
        x = nd.empty(_core.memory_room() - 2**22, dtype=nd.uint8)
        assert not _core.is_on_disk(x)
        assert _core.memory_cached() <= _core.memory_room()


@native_only
def test_large_blocks_are_reused_at_other_sizes_so_the_cache_adds_nothing_to_the_peak():
    run_python(
        """
        nd.config(memory_limit="8GiB")
        before = peak_mib()
        for sizes in ([64], [100], [160], [256], [40, 90, 126], [256], [200, 56]):
            held = [nd.full(mib << 20, mib - 1, dtype=nd.uint8) for mib in sizes]
            assert [(int(x.min()), int(x.max())) for x in held] == [(mib - 1, mib - 1) for mib in sizes]
            del held
        assert peak_mib() - before < 290, peak_mib() - before
        nd.config(memory_limit="400MiB")
        assert nd._core.memory_cached() == 100 << 20
        """
    )


def test_spilling_can_be_turned_off():
    with nd.config(memory_limit="1MiB", spill_dir=False), pytest.raises(MemoryError, match=r"8\.0 MiB.*1\.0 MiB"):
        nd.ones(2**20)


def test_a_missing_spill_folder(spilling):
    spilling.rmdir()
    with pytest.raises(FileNotFoundError, match="spill folder"):
        nd.ones(2**20)
    with pytest.raises(FileNotFoundError, match="spill_dir"):
        nd.config(spill_dir=spilling)


def test_a_result_larger_than_the_disk_is_refused_at_once(spilling):
    size = shutil.disk_usage(spilling).free + 2**30
    for action in (lambda: nd.ones(size, dtype=nd.uint8), lambda: nd.zeros(size, dtype=nd.uint8).fill(1)):
        with pytest.raises(OSError, match=r"cannot reserve .*iB") as raised:
            action()
        assert raised.value.errno == errno.ENOSPC


@native_only
def test_a_full_disk_is_an_error(small_disk):
    def scatter():
        nd.zeros((1024, 2**14))[nd.arange(1024)] = 1

    with nd.config(memory_limit=1, spill_dir=small_disk):
        for action in (lambda: nd.array(np.broadcast_to(1.0, 2**24)), scatter):
            with pytest.raises(OSError, match="No space left"):
                action()
        sparse = nd.zeros(2**30)
        sparse[:: 2**22] = 1
        assert float(nd.array(sparse).sum()) == 256
    assert not os.listdir(small_disk)


USES = [
    nd.sum, nd.exp, nd.cumulative_sum, nd.sort, nd.nonzero, nd.array, np.asarray, repr, lambda x: x @ x,
    lambda x: x[-1],
    lambda x: x[[-1]], lambda x: x.fill(0), lambda x: nd.histogram(x, range=(0, 1)), lambda x: nd.searchsorted(x, 1),
]  # fmt: skip


@pytest.mark.parametrize(
    "mapper", [lambda path: nd.load(path, mmap="r+"), lambda path: nd.asarray(np.load(path, "r+"))]
)
def test_a_file_that_shrinks_is_an_error(mapper, tmp_path):
    np.save(tmp_path / "x.npy", np.ones(100_000))
    x = mapper(tmp_path / "x.npy")
    os.truncate(tmp_path / "x.npy", 5000)
    for use in USES:
        with pytest.raises(OSError, match=r"x\.npy has shrunk"):
            use(x)
    assert float(x[:10].sum()) == 10


def test_mapping_modes(tmp_path):
    path = tmp_path / "x.npy"
    np.save(path, np.ones(2**23))
    with pytest.raises(ValueError, match="read-only"):
        nd.load(path, mmap="r").fill(2)
    with nd.config(memory_limit="64MiB"):
        private = nd.load(path, mmap="c")
        private += 1
        assert float(private.sum()) == 2**24  # releasing pages did not lose the changes
    assert np.load(path).sum() == 2**23


def test_two_mappings_of_one_file_are_known_to_overlap(tmp_path):
    np.save(tmp_path / "x.npy", np.arange(100_000))
    first, second = (nd.load(tmp_path / "x.npy", mmap="r+") for _ in range(2))
    first[...] = second[::-1]
    assert_same(second, np.arange(100_000)[::-1])


def test_a_killed_process_leaves_nothing_behind(tmp_path):
    source = "import os; x = nd.ones(2**22); os.kill(os.getpid(), 9)"
    done = run_python(source, env={"ND64_MEMORY_LIMIT": "1MiB", "ND64_SPILL_DIR": str(tmp_path)}, check=False)
    assert (done.returncode, os.listdir(tmp_path)) == (-signal.SIGKILL, [])


def test_map_blocks(rng):
    a, b = sample(rng, (300_000, 8), "float32"), sample(rng, (300_000,), "int8")
    largest = []

    def scale(rows, factors):
        largest.append(len(rows))
        return rows * factors[:, None]

    assert_same(nd.map_blocks(scale, a, b), a * b[:, None])
    assert max(largest) < len(a) / 2
    for out in (lambda x: x, lambda x: x[::-1]):
        x = nd.array(a)
        assert_same(nd.map_blocks(np.negative, x, out=out(x)), -a)
    assert nd.map_blocks(nd.exp, a[:0]).shape == (0, 8)
    with pytest.raises(ValueError, match="fn returned shape"):
        nd.map_blocks(lambda rows: rows.sum(0), a)
    with pytest.raises(ValueError, match="same number of rows"):
        nd.map_blocks(scale, a, b[1:])


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize("width", [1, 30_000], ids=["memory", "disk"])
def test_batches(shuffle, width, spilling):
    labels = nd.arange(10)
    x = labels[:, None] * nd.ones(width)
    epoch = list(nd.batches(x, labels, batch_size=4, shuffle=shuffle, seed=3))
    order = [label for _, part in epoch for label in part.tolist()]
    assert [len(rows) for rows, _ in epoch] == [4, 4, 2]
    assert all((rows == part[:, None]).all() for rows, part in epoch)
    assert (sorted(order), order != sorted(order)) == (list(range(10)), shuffle)
    again = nd.batches(labels, batch_size=4, shuffle=shuffle, seed=3, drop_last=True)
    assert [part.tolist() for (part,) in again] == [order[:4], order[4:8]]
