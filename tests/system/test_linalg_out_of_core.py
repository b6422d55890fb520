"""Linear algebra and transforms on arrays on disk stay near the memory limit."""

import pytest
from support import native_only, run_python

pytestmark = native_only

# The window of file pages (32), what is touched between two looks at it (16), and a tile and buffers for two threads.
ALLOWANCE_MIB = 96


def growth_mib(setup, work, check, folder, limit=16, threads=2):
    source = f"""
        from nd64.linalg import *
        nd.config(memory_limit="{limit}MiB", spill_dir=sys.argv[1], threads={threads})
        def mapped(x):  # with none of its pages resident yet
            nd.save(sys.argv[1] + "/x.npy", x)
            return nd.load(sys.argv[1] + "/x.npy", mmap="r+")
        def banded(n):
            return np.eye(n) * (2 - 1 / n) + 1 / n
        {setup}
        open("/proc/self/clear_refs", "w").write("5")
        before = peak_mib()
        {work}
        print(peak_mib() - before)
        assert {check}
    """
    growth = float(run_python(source, folder).stdout)
    (folder / "x.npy").unlink(missing_ok=True)
    return growth


CASES = {
    "cholesky": (
        "k = mapped(banded(4500)); v = nd.sin(nd.arange(4500.0)); y = k @ v",
        "cholesky(k, out=k)",
        "nd.allclose(k @ (v @ k), y) and not k[0, 1:].any()",
    ),
    "upper cholesky": (
        "k = mapped(banded(4500)); v = nd.sin(nd.arange(4500.0)); y = k @ v",
        "cholesky(k, upper=True, out=k)",
        "nd.allclose((k @ v) @ k, y) and not k[1:, 0].any()",
    ),
    **{
        f"a large triangle k{order}": (
            f"k = mapped(banded(4500)){order}; b = nd.ones((4500, 1))",
            "y = trmm(k, b); x = trsm(k, y)",
            "nd.allclose(y[:, 0], 2 + nd.arange(4500) / 4500) and nd.allclose(x, 1)",
        )
        for order in ("", ".T")
    },
    "many right-hand sides": (
        "k = banded(100); b = mapped(np.ones((100, 200_000)))",
        "trmm(k, b, out=b); trsm(k, b, alpha=3, out=b)",
        "nd.allclose(b, 3)",
    ),
    "solve": (
        "k = banded(100)[::-1]; v = nd.arange(100.0)[:, None]; b = mapped((k @ v) * np.ones(200_000))",
        "solve(k, b, out=b)",
        "nd.allclose(b, v, atol=1e-9)",
    ),
    "a stack of triangles": (
        "k = mapped(np.stack([banded(1500)] * 10))",
        "x = trsm(k, nd.ones((1500, 1)))",
        "nd.allclose(trmm(k, x), 1)",
    ),
    "a tall matrix": (
        "a = nd.random.default_rng(0).standard_normal((4_000_000, 4)); b = a @ nd.ones(4)",
        "x = lstsq(a, b).solution; s = svdvals(a)",
        "nd.allclose(x, 1) and nd.allclose(s**2, len(a), rtol=0.01)",
    ),
    "tall factors": (
        "a = nd.random.default_rng(0).standard_normal((200_000, 128)); a[:, 1] = a[:, 0]",
        "q, r = qr(a); u, s, vh = svd(a.T, full_matrices=False)",
        "nd.allclose(nd.lazy(q) @ r, a, atol=1e-9) and nd.allclose(nd.lazy(u * s) @ vh, a.T, atol=1e-9)",
    ),
    "a square system": (
        "k = mapped(banded(4500)[::-1]); v = nd.sin(nd.arange(4500.0)); y = k @ v",
        "x = solve(k, y); d = slogdet(k).logabsdet",
        "nd.allclose(x, v) and nd.allclose(d, 4500 * np.log(2), rtol=1e-3)",
    ),
    "fft against the file's order": (
        "m = nd.ones((40_000, 512), dtype=nd.float32)",
        "f = nd.fft.rfft(m, axis=0)",
        "nd.allclose(f[0], 40_000) and nd.allclose(f[1:], 0, atol=0.01)",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_resident_memory(case, tmp_path):
    assert growth_mib(*CASES[case], tmp_path) < 16 + ALLOWANCE_MIB


def test_a_stack_of_matrices_that_are_factored_whole(tmp_path):
    setup, check = "k = mapped(np.stack([banded(1500)] * 10))", "nd.allclose(d, 1500 * np.log(2), rtol=1e-3)"
    assert growth_mib(setup, "d = slogdet(k).logabsdet", check, tmp_path, limit=32, threads=4) < 32 + ALLOWANCE_MIB


@pytest.mark.parametrize(("lines", "n"), [(8, 2**20), (1, 2**20 - 3), (16, 2**18), (8, 2**17 - 1)])
def test_long_transforms_on_many_threads(lines, n, tmp_path):
    setup, check = f"x = nd.ones(({lines}, {n}))", f"nd.allclose(f[:, 0], {n}) and nd.allclose(f[:, 1:], 0, atol=1e-6)"
    assert growth_mib(setup, "f = nd.fft.fft(x)", check, tmp_path, limit=48, threads=8) < 48 + 64
