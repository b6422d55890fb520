"""Threads, fork, Ctrl-C, failed allocations and exit never take the interpreter down."""

import pytest
from support import native_only, run_python

WORK = """
    import os, signal, threading, time

    def work():
        x = nd.ones((300, 700))
        assert float((x + x).sum()) == 420_000 and (x @ x.T == 700).all()
        assert int(nd.sort(nd.arange(150_000)[::-1])[-1]) == 149_999

    def work_forever():
        while True:
            work()
"""


@native_only
def test_fork_while_other_threads_compute():
    source = """
    for _ in range(2):
        threading.Thread(target=work_forever, daemon=True).start()
    for _ in range(40):
        work()
        if (child := os.fork()) == 0:
            signal.alarm(60)
            work()
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0
    """
    run_python(WORK + source)


def test_a_child_sees_its_own_writes_to_zeros():
    run_python("""
        import os
        x = nd.zeros(2**24)
        if (child := os.fork()) == 0:
            x[5_000_000] = 3
            os._exit(int(x.sum()))
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 3 and x.sum() == 0
    """)


@pytest.mark.parametrize("delay", [0.01, 0.05, 0.2])
def test_exit_with_work_running(delay):
    source = f"""
    threading.Thread(target=work_forever, daemon=True).start()
    threading.Thread(target=lambda: nd.linalg.syrk(nd.broadcast_to(1.0, (900, 10**9))), daemon=True).start()
    threading.Thread(target=lambda: [nd.random.default_rng().random(10**6) for _ in iter(int, 1)], daemon=True).start()
    time.sleep({delay})
    """
    assert run_python(WORK + source).stderr == ""


def test_a_finalizer_may_compute_at_exit():
    source = """
    class Last:
        def __del__(self):
            print(self.draw() == self.expected)

    last = Last()
    last.draw = lambda default_rng=nd.random.default_rng: float(default_rng(0).random(2**22)[-1])
    last.expected = last.draw()
    """
    assert run_python(source, env={"ND64_NUM_THREADS": "4"}, timeout=120).stdout == "True\n"


@native_only
def test_ctrl_c_ends_work_that_would_take_hours():
    """The child would outlive the timeout by far if any of these ignored the signal."""
    source = """
    import random
    endless = nd.broadcast_to(nd.arange(4096.0), (2**32, 4096))
    with nd.config(memory_limit=1):
        spilled = nd.arange(2**23)
    calls = [
        endless.sum, endless.var, endless.argmax, endless.nonzero, lambda: endless.T @ endless,
        lambda: nd.vecdot(endless.T, endless.T), lambda: nd.histogram(endless, range=(0, 1)),
        lambda: nd.top_k(nd.broadcast_to(1.0, 2**50), 1), (nd.lazy(endless) * 2).sum,
        (nd.exp(nd.lazy(endless[:2**20]) @ endless[:2**20].T) @ endless[:2**20, 0]).compute,
        lambda: nd.top_k(nd.lazy(endless[:999]) @ endless.T, 3), lambda: nd.knn(endless[:999], endless, 3),
        lambda: [nd.searchsorted(spilled, spilled[::-1]) for _ in iter(int, 1)],
        lambda: [nd.bincount(spilled[::-1]) for _ in iter(int, 1)],
        lambda: nd.linalg.svdvals(endless[:, :300]), lambda: nd.linalg.lstsq(endless[:, :9], endless[:, 0]),
        lambda: nd.linalg.pca(endless, 2), lambda: nd.cov(endless.T),
        lambda: nd.linalg.truncated_svd(endless[:2**17], 2), lambda: nd.linalg.qr(endless[:2**17, :1000]),
        lambda: nd.einsum("ij,ij,ik->k", endless, endless, endless), lambda: nd.average(endless, 0, endless),
        lambda: nd.hypot.reduce(endless), lambda: nd.add.reduceat(endless, [0, 9]), lambda: nd.nanargmax(endless),
        lambda: nd.special.logsumexp(endless), lambda: nd.trapezoid(endless, axis=0), endless.prod,
        lambda: nd.convolve(endless[:2**22, 1], endless[:2**22, 2]),
        lambda: [nd.fft.fft(spilled[1:]) for _ in iter(int, 1)],
        lambda: nd.allclose(endless, endless), lambda: nd.median(endless),
        lambda: [nd.sort(nd.random.default_rng().random(2**23)) for _ in iter(int, 1)],
        lambda: [nd.cumulative_sum(nd.exp(endless[:2000]), axis=0) for _ in iter(int, 1)],
    ]
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    random.seed(0)
    for call in calls * 2:
        try:
            signal.setitimer(signal.ITIMER_REAL, random.uniform(0.001, 0.15))
            call()
        except KeyboardInterrupt:
            work()
        else:
            sys.exit("not interrupted")
    """
    run_python(WORK + source, timeout=120)


@native_only
def test_failed_allocations_are_memory_errors():
    source = """
    import resource
    nd.config(spill_dir=False, threads=2)
    work()
    x = nd.random.default_rng(0).random((2000, 2000))
    mapped = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    failures = 0
    for room in range(1, 100, 7):
        nd._core.drop_cache()
        resource.setrlimit(resource.RLIMIT_AS, (mapped + (room << 20), -1))
        for call in (x.copy, x.ravel().argsort, lambda: x[x > 0], lambda: x.var(0), lambda: x[:9] @ x):
            try:
                call()
            except MemoryError:
                failures += 1
        resource.setrlimit(resource.RLIMIT_AS, (-1, -1))
    work()
    assert 0 < failures < 75, failures
    """
    run_python(WORK + source)


@native_only
def test_memory_is_flat_over_a_million_calls():
    run_python("""
        x, a, rank6 = nd.ones((2, 4)), np.ones(4), nd.ones((1,) * 6)

        def ten_calls():
            x + 1, x + a, x[0], x.sum(), x @ a, np.asarray(x), x.__dlpack__(), rank6[...], x[x > 0]
            try:
                x[9]
            except IndexError:
                pass

        for rounds in (1000, 100_000):
            before = peak_mib()
            for _ in range(rounds):
                ten_calls()
        assert peak_mib() - before < 1, peak_mib() - before
    """)
