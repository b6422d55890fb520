"""The pool under contention. `make sanitize-threads` runs this file under ThreadSanitizer."""

from concurrent.futures import ThreadPoolExecutor

import pytest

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
