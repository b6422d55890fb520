"""How products are shared among threads: evenly, and without changing a bit."""

import heapq
import math

import numpy as np
import pytest
from support import FLOATS, sample, within_reach

import nd64 as nd
from nd64 import _core

pytestmark = pytest.mark.usefixtures("either_engine")


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(
    ("m", "k", "n"),
    [(333, 301, 417), (130, 9001, 150), (17, 40_001, 19), (900, 1000, 1), (1, 1000, 900),
     (13, 500, 2500), (800, 40, 790), (1, 700_001, 1)],
)  # fmt: skip
def test_the_bits_do_not_depend_on_the_threads(m, k, n, dtype, rng):
    within_reach(4 * m * k * max(m, n))
    a, b = (sample(rng, shape, dtype, rng.choice(["c", "fortran"])) for shape in [(m, k), (k, n)])
    results = set()
    for threads in (1, 2, 7, 64):
        with nd.config(threads=threads):
            results.add((nd.matmul(a, b).tobytes(), nd.linalg.syrk(a).tobytes()))
    assert len(results) == 1


def outline(shape, dtype="float32"):
    """Row-major strides with no memory behind them."""
    strides = [np.dtype(dtype).itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    return nd.asarray(np.lib.stride_tricks.as_strided(np.empty(1, dtype), shape, strides, writeable=False))


def cut_of(left, right, threads, dtype="float32"):
    a = outline(left, dtype)
    a, b = (a.mT, a) if right == "gram" else (a, outline(right, dtype))
    with nd.config(threads=threads):
        return _core.describe_product(outline((*a.shape[:-1], b.shape[-1]), dtype), a, b)


def tasks_of(cut, items):
    """The work of each task that can run at once, in the order in which they start."""
    heights, widths = (
        [min(cut[f"tile_{side}"], cut[side] - at) for at in range(0, cut[side], cut[f"tile_{side}"])]
        for side in ("rows", "cols")
    )
    if cut["triangular"]:
        tiles = [h * w for i, h in enumerate(heights) for w in widths[:i]] + [h * h / 2 for h in heights]
    else:
        tiles = [h * w for h in heights for w in widths]
    return tiles * cut["slots"] * math.ceil(items / cut["items_per_task"])


def busy_share(tasks, threads):
    ends = [0.0] * threads
    for task in tasks:
        heapq.heapreplace(ends, ends[0] + task)
    return sum(tasks) / threads / max(ends)


@pytest.mark.parametrize("threads", [2, 16, 64])
@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((4096, 4096), (4096, 4096)), ((3100, 3001), (3001, 3300)), ((20_000, 20_000), (20_000, 20_000)),
        ((512, 768), (768, 50_257)), ((16, 768), (768, 50_257)), ((1, 8192), (8192, 8192)), ((8192, 8192), (8192, 1)),
        ((384, 1024, 64), (384, 64, 1024)), ((1_000_000, 8, 8), (1_000_000, 8, 8)), ((2_000_000, 64), (64, 64)),
        ((2**27, 16), "gram"), ((4_000_000, 128), "gram"),  ((8192, 8192), "gram"),
        ((64, 20_000), "gram"), ((2**31, 1), "gram"),
    ],
)  # fmt: skip
def test_every_thread_is_kept_busy(left, right, threads):
    tasks = tasks_of(cut_of(left, right, threads), math.prod(left[:-2]))
    assert 0.9 * threads <= len(tasks)
    assert busy_share(tasks, threads) >= 0.85


@pytest.mark.skipif(_core.isa() == "baseline", reason="needs the packed engine")
@pytest.mark.parametrize("threads", [2, 16, 64])
def test_the_packed_engine_also_shares_results_of_middling_size(threads):
    with nd.config(engine="auto"):
        for left, right in [((1_000_000, 512), "gram"), ((1000, 1000), (1000, 1000))]:
            assert busy_share(tasks_of(cut_of(left, right, threads), 1), threads) >= 0.85


def test_small_products_are_one_task():
    assert len(tasks_of(cut_of((70, 70), (70, 70), 64), 1)) == 1


def test_the_setting_chooses_the_engine(either_engine):
    shapes = [
        ((500, 500), (500, 500)),
        ((500, 500), (500, 1)),
        ((10**6, 2), "gram"),
        ((1, 999), (999, 1)),
        ((3, 3), (3, 3)),
    ]
    engines = [cut_of(left, right, 2)["engine"].decode() for left, right in shapes]
    if either_engine == "openblas":
        assert set(engines) == {"openblas"}
    elif _core.isa() == "baseline":
        assert engines == ["openblas", "dots", "gram", "dots", "rows"]
    else:
        assert engines == ["packed", "matrix-vector", "gram", "dots", "rows"]
    assert cut_of((500, 500), (500, 500), 2, "int32")["engine"] == b"rows"
