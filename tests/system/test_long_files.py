"""Random access to, and work against the order of, files that are longer than what stays resident."""

import itertools

import numpy as np
import pytest
from support import assert_same, native_only, run_python

import nd64 as nd
from nd64 import _core

pytestmark = native_only
SHAPE = (6007, 2003)  # 46 MiB of int32


@pytest.fixture(autouse=True)
def small_limit(tmp_path):
    with nd.config(memory_limit="4MiB", spill_dir=tmp_path, threads=3):
        yield


@pytest.fixture(params=["spilled", "transposed", "reversed", "private", "borrowed", "sparse"])
def pair(request, tmp_path):
    """The same values in a long file of ours, and in NumPy's memory."""
    a = np.arange(np.prod(SHAPE), dtype=np.int32).reshape(SHAPE) * 7919 % 1_000_003
    if request.param in ("private", "borrowed"):
        np.save(tmp_path / "x.npy", a)
        path = tmp_path / "x.npy"
        x = nd.load(path, mmap="c") if request.param == "private" else nd.asarray(np.load(path, "r+"))
    elif request.param == "sparse":
        a[100:-100] = 0
        x = nd.array(a)
    else:
        x = {"spilled": lambda: nd.array(a), "transposed": lambda: nd.array(a.T.copy()).T}.get(
            request.param, lambda: nd.flip(nd.array(np.flip(a).copy()))
        )()
    assert _core.is_long_file(x)
    yield x, a
    (tmp_path / "x.npy").unlink(missing_ok=True)


def keys(rng):
    """Few and many, of elements, short rows, long rows and columns, with repeats."""
    for count in (1, 40, 5000):
        rows, columns = (rng.integers(-extent, extent, count) for extent in SHAPE)
        yield from [(rows, columns), (rows, slice(5, 9)), (rows[:300],), (rows[:300], slice(None, None, -2))]
        yield slice(None, None, 3), columns[:40]
    many = tuple(rng.integers(extent, size=1_200_000) for extent in SHAPE)
    yield from [many, np.unravel_index(np.sort(np.ravel_multi_index(many, SHAPE)), SHAPE)]


def test_gathers(pair, rng):
    x, a = pair
    for key in keys(rng):
        assert_same(x[key], a[key])
    for axis in (0, 1):
        order = rng.permutation(SHAPE[axis])
        assert_same(nd.take(x, order, axis=axis), a.take(order, axis))
    index = rng.integers(SHAPE[0], size=(700, SHAPE[1]))
    assert_same(nd.take_along_axis(x, index, axis=0), np.take_along_axis(a, index, 0))


def test_scatters(pair, rng):
    x, a = pair
    for key in keys(rng):
        x[key] = a[key] = rng.integers(1000, size=a[key].shape)
    assert_same(x, a)
    with pytest.raises(IndexError, match="out of bounds"):
        x[[0, SHAPE[0]], [0, 0]] = -1
    for below in (50, 500_000):
        x[x < below] = a[a < below] = below
        assert_same(x, a)
    order = rng.permutation(SHAPE[1])
    x[:, order], a[:, order] = nd.array(a), a.copy()
    assert_same(x, a)


def test_work_in_either_order(pair):
    x, a = pair
    assert_same(x[x > 999_000], a[a > 999_000])
    assert_same(nd.nonzero(x > 999_000)[1], np.nonzero(a > 999_000)[1])
    assert_same(nd.histogram(x, weights=x.copy())[0], np.histogram(a, weights=a.astype(int))[0])
    assert_same(nd.isin(x, a[0]), np.isin(a, a[0]))
    assert_same(nd.sort(x, axis=0), np.sort(a, axis=0))
    assert_same(nd.cumulative_sum(x, axis=0), a.cumsum(0))
    assert_same(nd.vecdot(x, x, axis=0), (a * a).sum(0, np.int32))
    assert_same(nd.median(x, axis=0), np.median(a, axis=0))
    assert_same(nd.where(x > 9, x.copy("F"), x.copy("C")[0]), np.where(a > 9, a, a[0]))
    assert nd.allclose(x, x.copy("F"))


@pytest.mark.parametrize("axes", list(itertools.permutations(range(3)))[1:])
def test_stacks_in_every_order(axes):
    a = np.arange(3 * 2003 * 1999, dtype=np.float32).reshape(3, 2003, 1999) % 1021
    x, a = nd.permute_dims(nd.array(a), axes), a.transpose(axes)
    assert_same(x.astype(nd.float64, order="C"), a.astype(float))
    assert_same(x.var(axes.index(0), nd.float64), a.var(axes.index(0), float), eps=8)


def test_results_on_disk_in_another_order():
    a = np.arange(np.prod(SHAPE), dtype=np.int32).reshape(SHAPE) % 9
    out = nd.empty(SHAPE[::-1], dtype=nd.int32).T
    assert_same(nd.cumulative_sum(a, axis=1, dtype=nd.int32, out=out), a.cumsum(1, np.int32))
    assert_same(nd.take(a, np.arange(SHAPE[0])[::-1], axis=0, out=out), a[::-1])


def test_files_in_two_orders_need_no_spill_space(tmp_path):
    a = np.arange(np.prod(SHAPE), dtype=np.int32).reshape(SHAPE)
    x, out = nd.array(a.T.copy()).T, nd.empty(SHAPE, dtype=nd.int32)
    mask = x % 100_000 == 0
    with nd.config(spill_dir=False):
        assert_same(nd.negative(x, out=out), -a)
        assert_same(x[mask], a[a % 100_000 == 0])


@pytest.mark.parametrize("count", [1, 3, 2000, 1_200_000])
def test_searches(count, rng):
    a = np.arange(6_000_000) // 3 * 2
    wanted = rng.integers(-9, a[-1] + 9, (count, 1))
    for side in ("left", "right"):
        assert_same(nd.searchsorted(nd.array(a), wanted, side=side), np.searchsorted(a, wanted, side))


def test_counts_in_a_long_file(rng):
    values = rng.integers(6_000_000, size=1_500_000)
    assert_same(nd.bincount(values), np.bincount(values))
    assert_same(nd.bincount(values, values % 7), np.bincount(values, values % 7))


def test_tables_stay_mapped_only_while_the_limit_has_room(tmp_path):
    source = """
    def file_mib(): return int(open("/proc/self/status").read().split("RssFile:")[1].split()[0]) / 1024
    nd.config(memory_limit="256MiB")
    tables = [nd.create(f"{sys.argv[1]}/{i}.npy", 2**23, nd.float64) for i in range(6)]
    everywhere, before = np.arange(0, 2**23, 512), file_mib()
    for table in tables:
        table[everywhere] = 1
        assert 60 < file_mib() - before < 128 + 32 + 8
    held = nd.ones(250 << 20, dtype=nd.uint8)
    assert file_mib() - before < 32 + 8
    """
    run_python(source, tmp_path)
    for path in tmp_path.iterdir():
        path.unlink()
