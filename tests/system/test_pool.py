"""The pool under contention. `make sanitize-threads` runs this file under ThreadSanitizer."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from support import native_only, run_python

import nd64 as nd
from nd64 import _core


def every_kind_of_job(seed):
    x = nd.full((200, 900), float(seed))
    flat = x.ravel()
    results = [
        (x * 2).mean(), (x[:9] @ x.T)[7, 9], flat @ flat, nd.cumulative_sum(flat)[-1], nd.fft.rfft(x).real.max(),
        nd.sort(nd.arange(flat.size) + seed)[0], flat[flat == seed].sum(), nd.histogram(nd.tile(flat, 3), 1)[0][0],
    ]  # fmt: skip
    expected = [2 * seed, 900 * seed**2, 180_000 * seed**2, 180_000 * seed, 900 * seed, seed, 180_000 * seed, 540_000]
    assert [float(result) for result in results] == pytest.approx(expected, rel=1e-14)


@pytest.mark.parametrize(("callers", "memory_limit"), [(1, "1GiB"), (12, "1GiB"), (3, "1KiB")])
def test_many_python_threads_at_once(callers, memory_limit):
    with nd.config(threads=4, memory_limit=memory_limit), ThreadPoolExecutor(callers) as threads:
        list(threads.map(every_kind_of_job, range(4 * callers)))


def test_a_failing_task_stops_the_job_and_reaches_the_caller():
    started = []

    def task(index):
        started.append(index)
        nd.ones(100_000).sum()  # a task may use the pool's own operations
        if index == 5:
            raise LookupError("five")

    with nd.config(threads=4), pytest.raises(LookupError, match="five"):
        _core.parallel("test", task, 10**9)
    assert sorted(started)[:6] == list(range(6))
    every_kind_of_job(3)


def test_a_workers_error_keeps_its_message():
    indices = nd.zeros(1_000_000, dtype=nd.int64)
    indices[700_000] = 9
    with nd.config(threads=4):
        for _ in range(20):
            with pytest.raises(IndexError, match="index 9 is out of bounds"):
                nd.ones(3)[indices]


def test_workers_take_the_callers_rounding_mode():
    source = """
    import ctypes, platform
    set_rounding = ctypes.CDLL("libm.so.6").fesetround
    upward = {"x86_64": 0x800, "aarch64": 0x400000, "s390x": 2}[platform.machine()]
    nd.config(threads=4)
    ones = nd.ones(2**21, dtype=nd.float32)
    for mode, expected in ((upward, 1 + 2**-23), (0, 1), (upward, 1 + 2**-23)):  # the pool starts in the first
        assert set_rounding(mode) == 0
        sums = [ones + 2.0**-40 for _ in range(8)]
        set_rounding(0)
        assert {float(bound) for x in sums for bound in (x.min(), x.max())} == {expected}
    """
    run_python(source)


@native_only
@pytest.mark.parametrize("kib", [32, 128, 160])
def test_threads_with_small_stacks(kib):
    source = """
    import threading
    from concurrent.futures import ThreadPoolExecutor

    def work():
        a = np.random.default_rng(0).random((300, 300))
        x = nd.asarray(a)
        results = [
            nd.ones(3) + 1, nd.median(x), nd.linalg.inv(x), nd.cumulative_sum(x, axis=0), x[::2].astype(nd.float16),
            nd.argsort(x.ravel()), x[x > 0.5], nd.histogram(x)[0], nd.searchsorted(nd.sort(x[0]), x), x.var(0), x @ x,
            nd.linalg.eigvals(x[:90, :90] * 1j), nd.fft.rfft(x), x[[3, 1]],
            nd.random.default_rng(0).integers(9, size=9), nd.random.default_rng(0).normal(size=9),
        ]
        return [result.tobytes() for result in results]

    expected = work()
    least = 52 if sys.version_info >= (3, 14) else 32  # that Python allows
    threading.stack_size(max(int(sys.argv[1]), least) << 10)
    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(work).result() == expected
    """
    run_python(source, kib)
