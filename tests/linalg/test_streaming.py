"""Matrices that do not fit: tall ones of any kind of source, and square ones on disk."""

import numpy as np
import pytest
from matrices import adjoint, assert_close, definite, regular, wide
from support import assert_same, values, within_reach

import nd64 as nd
from nd64 import _core, linalg

STREAMED = {
    "lstsq": lambda x: linalg.lstsq(x[:, 1:], x[:, 0]),
    "wide lstsq": lambda x: linalg.lstsq(x.T, np.ones(x.shape[1], x.dtype)),
    "svdvals": lambda x: [linalg.svdvals(x), linalg.svdvals(x.T), linalg.matrix_rank(x), linalg.norm(x, 2)],
    "qr": lambda x: [linalg.qr(x, mode="r")],
    "pca": lambda x: linalg.pca(x, 3),
    "cov": lambda x: [nd.cov(x, rowvar=False), nd.corrcoef(x.T)],
    "truncated_svd": lambda x: linalg.truncated_svd(x, 1),
}


def limited(mib, **options):
    return nd.config(memory_limit=_core.memory_limit() - _core.memory_room() + (mib << 20), **options)


def assert_alike(found, expected):
    for one, wanted in zip(found, expected, strict=True):
        assert_close(one, wanted, wanted.dtype, 300)


@pytest.mark.parametrize("source", ["expression", "product", "file"])
@pytest.mark.parametrize("job", STREAMED)
def test_no_spill_space_is_needed(rng, job, source, tmp_path):
    a, mixing = values(rng, (120_000, 24), "float32"), np.diag(1.3 ** np.arange(24, dtype="float32"))
    x = {"expression": nd.lazy(a) * mixing.diagonal(), "product": nd.lazy(a) @ mixing}.get(source)
    if x is None:
        nd.save(tmp_path / "x.npy", a @ mixing)
        x = nd.load(tmp_path / "x.npy", mmap="r")
    expected = STREAMED[job](nd.asarray(a @ mixing))
    with limited(4, spill_dir=False):
        assert_alike(STREAMED[job](x), expected)


class Counting:
    """As another library's array on disk."""

    def __init__(self, array):
        self.array, self.shape, self.dtype, self.read = array, array.shape, array.dtype, 0

    def __getitem__(self, key):
        self.read += self.array[key].size
        return self.array[key]


@pytest.mark.parametrize("job", [linalg.svdvals, lambda x: linalg.qr(x, mode="r"), lambda x: linalg.lstsq(x, x.array)])
def test_one_pass(rng, job):
    x = Counting(values(rng, (100_000, 9), "float64"))
    job(x)
    assert x.array.size <= x.read < 1.5 * x.array.size


@pytest.mark.parametrize("condition", [1, 1e4])
def test_factors_that_spill(rng, condition, tmp_path):
    x = nd.lazy(values(rng, (60_000, 20), "float64")) + condition * values(rng, (60_000, 1), "float64")

    def factors(x):
        return [*linalg.qr(x), *linalg.qr(x.T), *linalg.svd(x.T, full_matrices=False), linalg.pinv(x)]

    expected = factors(x.compute())
    with limited(2, spill_dir=tmp_path):
        found = factors(x)
    assert [_core.is_on_disk(part) for part in found] == [part.size == x.size for part in found]
    for one, wanted in zip(found, expected, strict=True):
        assert_close(one, wanted, "float64", 300 * condition)


def test_an_overflowing_expression_is_scaled_as_it_streams(rng):
    x = nd.lazy(np.sign(values(rng, (3000, 2), "complex128").real) + 0j) * 1e308
    assert linalg.svdvals(x).tolist() == [np.inf] * 2
    assert float(linalg.norm(x, 2)) == np.inf
    assert_close(linalg.lstsq(x, x[:, 0]).solution, [1, 0], "complex128")


@pytest.mark.parametrize("shape", [(3000, 4), (4, 3000)], ids=str)
def test_nan_in_an_oblong_qr_is_named(shape):
    a = np.ones(shape)
    a[-1, -1] = np.nan
    for mode in "reduced", "r":
        with pytest.raises(linalg.LinAlgError, match="qr: the matrix holds NaN or infinity"):
            linalg.qr(a, mode=mode)


@pytest.fixture
def on_disk(tmp_path):
    with limited(6, spill_dir=tmp_path):
        yield


@pytest.mark.parametrize(("dtype", "n"), [("float32", 2100), ("complex128", 1061)])
def test_cholesky_on_disk(rng, dtype, n, on_disk):
    within_reach(n**3)
    a, b = definite(rng, (n, n), dtype), values(rng, (n, 3), dtype)
    lower, expected, solution = linalg.cholesky(np.tril(a)), np.linalg.cholesky(wide(a)), np.linalg.solve(wide(a), b)
    assert _core.is_on_disk(lower)
    assert_close(lower, expected, dtype)
    assert_close(linalg.cholesky(np.triu(a), upper=True), adjoint(expected), dtype)
    assert_close(linalg.cholesky(np.asfortranarray(a)), expected, dtype)
    assert_close(linalg.cholesky(nd.flip(a[::-1, ::-1].copy())), expected, dtype)
    assert_close(linalg.cho_solve(lower, b), solution, dtype)
    assert_close(linalg.solve(a, b[:, 0], assume_a="pos"), solution[:, 0], dtype)
    assert_close(linalg.trsm(lower, b[:, 0]), np.linalg.solve(expected, b[:, 0]), dtype)
    a[-9, -9], before = -1, a.copy()
    with pytest.raises(linalg.LinAlgError, match=f"leading minor of order {n - 8} is not positive"):
        linalg.cholesky(a)
    a[-9, -9] = before[-9, -9]
    np.testing.assert_array_equal(a, before)
    a[700, 3] = np.nan
    with pytest.raises(linalg.LinAlgError, match="leading minor of order 701 is NaN"):
        linalg.cholesky(a)


@pytest.mark.parametrize(("dtype", "n"), [("float32", 2100), ("complex128", 1061)])
def test_lu_on_disk(rng, dtype, n, on_disk):
    within_reach(n**3)
    a, b = regular(rng, (n, n), dtype), values(rng, (n, 3), dtype)
    inverse, (sign, logarithm) = np.linalg.inv(wide(a)), np.linalg.slogdet(wide(a))
    assert_close(linalg.solve(a, b), inverse @ b, dtype)
    assert_close(linalg.inv(a), inverse, dtype)
    far = 2.0 ** (np.finfo(dtype).maxexp * 3 // 4)
    for scales in np.ones(n), np.where(np.arange(n) < 9, far, 1) / np.where(np.arange(n) >= n - 9, far, 1):
        found = linalg.slogdet((a * scales[:, None]).astype(dtype))
        assert_close(found.sign, sign, dtype, 1000)
        assert_close(found.logabsdet, logarithm, a.real.dtype)
    a[:, 900] = 0
    assert_same(linalg.slogdet(a).logabsdet, a.real.dtype.type(-np.inf))
    with pytest.raises(linalg.LinAlgError, match="solve: the matrix is singular: pivot 900 is zero"):
        linalg.solve(a, b)


@pytest.mark.large
def test_more_than_2_to_the_31_elements_in_a_file(tmp_path):
    rows, columns = 2**25 + 77, 64
    scales, weights = np.geomspace(1, 30, columns, dtype="float32"), np.linspace(-1, 1, columns, dtype="float32")
    x = nd.create(tmp_path / "x.npy", (rows, columns), nd.float32)
    with nd.config(memory_limit="256MiB", spill_dir=False):
        nd.random.default_rng(0).standard_normal(dtype=nd.float32, out=x)
        x[...] = nd.lazy(x) * scales + 100
        x[-1, 0] = 1e7  # past 2**31, and the largest component by itself
        fit, found = linalg.lstsq(x, nd.lazy(x) @ weights), linalg.pca(x, 4)
    (tmp_path / "x.npy").unlink()
    assert int(fit.rank) == columns
    np.testing.assert_allclose(fit.solution, weights, atol=1e-3)
    np.testing.assert_allclose(found.variances, [1e14 / rows, *scales[:-4:-1] ** 2], rtol=2e-3)
    np.testing.assert_allclose(found.components, np.eye(columns)[[0, -1, -2, -3]], atol=1e-2)
