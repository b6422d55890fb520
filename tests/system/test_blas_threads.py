"""OpenBLAS's own threads, where threads are scarce, plentiful or unlike each other."""

import platform

import pytest
from support import native_only, run_python

pytestmark = native_only

SETUP = """
    import os, resource, warnings
    import nd64.linalg  # while Python's own files can still be read
    warnings.filterwarnings("ignore", "This process .* is multi-threaded")  # Python says so at any fork
    a = nd.asarray(np.random.default_rng(0).standard_normal((520, 1040)).view(complex))
    a += nd.conj(a.T)
    def check_eigh():
        values, vectors = nd.linalg.eigh(a)
        assert nd.allclose(a @ vectors, vectors * values, atol=1e-10)
    def count_threads():
        return len(os.listdir("/proc/self/task"))
"""


@pytest.mark.parametrize("before", ["pass", "check_eigh()", "check_eigh(); os.fork() or os._exit(0); os.wait()"])
def test_threads_that_cannot_be_started(before):
    source = f"""
    nd.config(threads=2)
    {before}
    if os.getuid() == 0:  # the limit does not bind root
        os.setuid(65534)
    resource.setrlimit(resource.RLIMIT_NPROC, (1, 1))
    for threads in 2, 4:
        nd.config(threads=threads)
        check_eigh()
    """
    assert run_python(SETUP + source, timeout=60).stderr == ""


def test_workers_are_started_and_restarted_after_fork():
    source = """
    nd.config(threads=3)
    check_eigh()
    usual = count_threads()
    os.fork() or os._exit(0)
    os.wait()
    idle = count_threads()
    check_eigh()
    assert idle + 2 == count_threads() <= usual
    """
    run_python(SETUP + source, env={"OPENBLAS_NUM_THREADS": "1"})


def test_more_callers_than_buffers():
    source = """
    nd.config(threads=64)
    nd.linalg.eigvalsh(a)
    nd.config(threads=100)
    x = nd.ones((100, 400, 288), dtype=nd.complex128)
    assert (x @ x.mT.copy() == 288).all()
    """
    done = run_python(SETUP + source)
    assert done.stdout + done.stderr == ""


@pytest.mark.parametrize("first", ["upward", "nearest"])
def test_workers_round_as_the_caller_does(first):
    upward = {"x86_64": 0x800, "aarch64": 0x400000, "s390x": 2}[platform.machine()]
    source = f"""
    import ctypes, hashlib
    modes = {{"upward": {upward}, "nearest": 0}}
    for mode in sys.argv[1:]:
        ctypes.CDLL("libm.so.6").fesetround(modes[mode])
        nd.config(threads=2)
        digest = hashlib.sha256(np.asarray(nd.linalg.eigvalsh(a)).tobytes()).hexdigest()
    print(digest)
    """
    second = "nearest" if first == "upward" else "upward"
    assert run_python(SETUP + source, first, second).stdout == run_python(SETUP + source, second).stdout
