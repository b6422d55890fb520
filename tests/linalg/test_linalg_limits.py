"""Bad values, memory, Ctrl-C, threads and large matrices."""

import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from matrices import assert_close, definite
from support import assert_same, native_only, run_python

import nd64 as nd
from nd64 import _core, linalg


def test_unusual_values_neither_hang_nor_print():
    done = run_python("""
        la = nd.linalg
        iterative = [la.eig, la.eigvals, la.eigh, la.eigvalsh, la.svd, la.svdvals, la.pinv, la.matrix_rank]
        iterative += [lambda a: la.lstsq(a, a[0]), lambda a: la.lstsq(nd.eye(len(a)), a)]
        direct = [la.cholesky, la.inv, la.det, la.slogdet, la.qr, lambda a: la.trsm(a, a)]
        rng = np.random.default_rng(0)
        for dtype in "fdFD":
            info = np.finfo(dtype)
            for n in 3, 35:
                for value in np.nan, np.inf, info.max, info.smallest_subnormal:
                    for share in 0.3, 1:
                        a = rng.standard_normal((n, n)).astype(dtype)
                        parts = a.view(info.dtype)
                        parts[rng.random(parts.shape) < share] = a[-1, 0] = value
                        for function in iterative + direct:
                            try:
                                function(a)
                            except la.LinAlgError:
                                continue
                            assert np.isfinite(value) or function in direct
    """)
    assert done.stdout + done.stderr == ""


def test_nan_propagates_or_is_named():
    a = np.eye(3)
    a[2, 0] = np.nan
    assert np.isnan(float(linalg.det(a)))
    assert np.isnan(linalg.solve(a, a[0]).tolist()).any()
    with pytest.raises(linalg.LinAlgError, match="svd: matrix 1 of the stack holds NaN or infinity"):
        linalg.svd(np.stack([np.eye(3), a]))


@pytest.mark.parametrize("name", ["eig", "eigh", "eigvalsh", "matrix_rank", "pinv", "qr", "svd"])
def test_too_large_for_memory(name):
    with pytest.raises(MemoryError, match=f"{name}: a 4194304 x 4194304 matrix of float32 needs .* TiB"):
        getattr(linalg, name)(nd.broadcast_to(nd.ones((), dtype=nd.float32), (2**22, 2**22)))


@pytest.mark.parametrize("name", ["cholesky", "det", "inv"])
def test_too_large_for_the_disk(name):
    with pytest.raises(MemoryError, match=f"{name}: cannot allocate 64.0 TiB"):
        getattr(linalg, name)(nd.broadcast_to(nd.ones((), dtype=nd.float32), (2**22, 2**22)))


@pytest.mark.parametrize(("dtype", "gib"), [("float32", 8), ("complex64", 16)])
def test_a_workspace_past_32_bits_is_sized_in_full(dtype, gib):
    n = 32767  # 2 * n**2 + 6 * n + 1 is just over 2**31
    a, values = nd.zeros((n, n), dtype=dtype).T, nd.empty((n, 1), dtype=nd.float32)
    with nd.config(memory_limit="64MiB"), pytest.raises(MemoryError) as caught:
        _core.run_on_matrices("eigh", "eigh", a, values, a)
    assert float(re.search(r"needs (\S+) GiB of workspace", str(caught.value))[1]) == gib


@native_only
@pytest.mark.parametrize(("dtype", "n"), [("float32", 2895), pytest.param("complex64", 2897, marks=pytest.mark.large)])
def test_a_workspace_that_float32_cannot_count(dtype, n):
    assert_same(linalg.eigh(nd.eye(n, dtype=dtype)).eigenvalues, np.ones(n, "float32"))


def test_a_stack_larger_than_the_memory_limit(rng, tmp_path):
    a = np.broadcast_to(definite(rng, (20, 20), "float64"), (1000, 20, 20))
    with nd.config(memory_limit="1MiB", spill_dir=tmp_path):
        inverse = linalg.inv(a)
    assert _core.is_on_disk(inverse)
    assert_close(inverse[::333], np.linalg.inv(a[::333]), "float64")


def test_many_callers_at_once(rng):
    a = definite(rng, (170, 170), "float64")
    functions = [linalg.cholesky, linalg.inv, linalg.eigvalsh, linalg.svdvals] * 3
    with nd.config(threads=3), ThreadPoolExecutor(6) as callers:
        for function, result in zip(functions, callers.map(lambda f: f(a), functions), strict=True):
            assert_close(result, function(a), "float64")


@native_only
@pytest.mark.parametrize(
    "call", ["cholesky(a)", "det(a)", "eigh(a)", "trsm(a, a)", "trmm(a, a)", "qr(a)", "svd(a)", "inv(a)", "lstsq(a, a)"]
)
def test_ctrl_c(call):
    run_python(f"""
        import signal, time
        nd.config(threads=2)
        a = nd.eye(7000)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.5)
        start = time.monotonic()
        try:
            while True:
                nd.linalg.{call}
        except KeyboardInterrupt:
            assert time.monotonic() - start < 1.5
        assert nd.linalg.inv(2 * nd.eye(200))[-1, -1] == 0.5
    """)


@pytest.mark.large
def test_cholesky_where_openblas_crashes():
    a = nd.eye(26000)
    a *= 4
    factor = linalg.cholesky(a)
    assert int(nd.count_nonzero(factor)) == len(a)
    assert bool(nd.all(linalg.diagonal(factor) == 2))


@pytest.mark.large
def test_solve_where_openblas_crashes():
    n, generator = 24000, nd.random.default_rng(0)
    a, x = generator.standard_normal((n, n), dtype=nd.float32), generator.standard_normal(n, dtype=nd.float32)
    nd.add(
        a, nd.flip(nd.eye(n, dtype=nd.uint8), axis=0) * nd.asarray(600, dtype=nd.uint16), out=a
    )  # every row must move
    assert float(linalg.norm(linalg.solve(a, a @ x) - x) / linalg.norm(x)) < 1e-4
