"""truncated_svd and pca, by each of their methods."""

import pickle

import numpy as np
import pytest
from matrices import adjoint, assert_close, assert_small, wide
from support import FLOATS, REALS, assert_same, values, within_reach

import nd64 as nd
from nd64 import linalg
from nd64.linalg import _leading


@pytest.fixture(params=["direct", "iterated"])
def method(request, monkeypatch):
    """Small matrices get the method of large ones."""
    monkeypatch.setattr(_leading, "_ROUND_COST", 1e-3 if request.param == "iterated" else 1e6)


def with_spectrum(rng, shape, dtype, spectrum):
    within_reach(10 * shape[0] * shape[1] * min(shape))
    u, v = (np.linalg.qr(wide(values(rng, (side, len(spectrum)), dtype)))[0] for side in shape)
    return ((u * spectrum) @ adjoint(v)).astype(dtype)


SPECTRA = {
    "power law": lambda n: np.arange(1, n + 1) ** -0.5,
    "flat": lambda n: np.linspace(1.2, 1, n),
    "steep": lambda n: 0.01 ** np.arange(n),
    "repeated": lambda n: np.where(np.arange(n) < 9, 1, 0.5),
    "rank two": lambda n: np.arange(2.0, 0, -1),
    "zero": lambda n: np.zeros(1),
}


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", [(700, 130), (130, 700), (150, 140)], ids=str)
@pytest.mark.parametrize("kind", SPECTRA)
def test_truncated_svd_meets_its_tolerance(rng, kind, shape, dtype, method):
    a, k = with_spectrum(rng, shape, dtype, SPECTRA[kind](min(shape))), 6
    result = linalg.truncated_svd(a, k)
    assert [part.dtype for part in result] == [a.dtype, a.real.dtype, a.dtype]
    (u, s, vh), exact = map(wide, result), np.linalg.svd(wide(a), compute_uv=False)
    assert_small(adjoint(u) @ u - np.eye(k), dtype, 50)
    assert_small(vh @ adjoint(vh) - np.eye(k), dtype, 50)
    eps = np.finfo(dtype).eps
    allowed = s * (2.0**-12 if eps > 1e-10 else 2.0**-22) + 100 * eps * exact[0]
    assert (np.linalg.norm(adjoint(wide(a)) @ u - adjoint(vh) * s, axis=0) <= allowed).all()
    assert (np.linalg.norm(wide(a) @ adjoint(vh) - u * s, axis=0) <= 100 * eps * exact[0]).all()
    assert (abs(s - exact[:k]) <= allowed).all()
    assert_small(np.take_along_axis(vh, abs(vh).argmax(axis=1)[:, None], 1).imag, dtype)


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_a_sparse_matrix_at_any_scale(scale, method):
    a = np.eye(300, 200, dtype="float32") * np.float32(scale * (np.arange(200) < 3))
    u, s, vh = linalg.truncated_svd(a, 5)
    assert_close(s, scale * np.float32([1, 1, 1, 0, 0]), "float32")
    assert_close(u.T @ u, np.eye(5), "float32")
    assert_close((u * s) @ vh, a, "float32")


def exact_pca(a):
    centred = wide(a) - wide(a[0])
    _, s, vh = np.linalg.svd(centred - centred.mean(axis=0), full_matrices=False)
    peaks = np.take_along_axis(vh, abs(vh).argmax(axis=1)[:, None], 1)
    return s**2 / (len(a) - 1), vh / (peaks / abs(peaks))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", [(900, 130), (130, 900), (150, 140)], ids=str)
@pytest.mark.parametrize("far", [0, 0.3, 1, 100, "as far as can be"])
def test_pca(rng, shape, dtype, far, method):
    offset = 0.02 / np.finfo(dtype).eps if isinstance(far, str) else far
    a = (with_spectrum(rng, shape, dtype, 300 * 0.8 ** np.arange(min(shape))) + offset).astype(dtype)
    variances, components = exact_pca(a)
    found = linalg.pca(a, 5)
    precision = 1e-5 if np.finfo(dtype).bits == 32 else 1e-12
    assert_same(found.mean, (a[0] + (wide(a) - a[0]).mean(axis=0)).astype(dtype), eps=8, scale=abs(a).max())
    np.testing.assert_allclose(found.variances, variances[:5], rtol=precision)
    np.testing.assert_allclose(found.components, components[:5], atol=precision**0.5)
    assert_close(found.transform(a), (wide(a) - wide(found.mean)) @ adjoint(wide(found.components)), dtype)
    assert_close(found.transform(a[3]), found.transform(a)[3], dtype)


@pytest.mark.parametrize("dtype", REALS)
@pytest.mark.parametrize("power", [0.05, 0.15, 0.2, 0.25, 0.5, 0.7])
def test_small_variances_are_as_right_as_an_svd_gives_them(rng, dtype, power):
    eps = float(np.finfo(dtype).eps)
    a = with_spectrum(rng, (3000, 24), dtype, np.geomspace(1, eps**power, 24))
    np.testing.assert_allclose(linalg.pca(a).variances, exact_pca(a)[0], rtol=eps**0.55 + 20 * eps ** (1 - power))


@pytest.mark.parametrize("scale", [1e-18, 1e18])
def test_variances_near_the_ends_of_the_range(rng, scale):
    a = values(rng, (2000, 3), "float32") * np.float32(scale)
    np.testing.assert_allclose(linalg.pca(a).variances, exact_pca(a)[0], rtol=1e-5)


@pytest.mark.parametrize(("given", "returned"), [("uint8", "float64"), ("bool", "float64"), ("float16", "float32")])
def test_other_dtypes(rng, given, returned, method):
    a = values(rng, (400, 120), given)
    found = linalg.pca(a[::-1], 2)
    assert {part.dtype.name for part in (*found, found.transform(a))} == {returned}
    np.testing.assert_allclose(found.variances, exact_pca(a)[0][:2], rtol=1e-5)
    assert_close(linalg.truncated_svd(a, 1).S, [np.linalg.norm(wide(a), 2)], nd.linalg.svdvals(a).dtype, 4)


def test_all_components_and_none(rng):
    for shape in (2, 1), (5, 9), (9, 5), (600, 4), (4, 600), (3, 0):
        a = values(rng, shape, "float64")
        found = linalg.pca(a)
        assert found.components.shape == (min(shape), shape[1])
        assert_close(found.transform(a) @ found.components + found.mean, a, "float64")
        assert linalg.pca(a, 0).transform(a).shape == linalg.truncated_svd(a, 0).U.shape == (len(a), 0)
    assert linalg.pca(np.full((700, 3), 0.1)).variances.tolist() == [0, 0, 0]
    assert_same(pickle.loads(pickle.dumps(found)).transform(a), found.transform(a))


def test_the_seed_decides_the_bits(rng, method):
    a = values(rng, (300, 120), "float32")
    assert_same(linalg.pca(a, 3, seed=1).components, linalg.pca(nd.lazy(a), 3, seed=1).components)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("shape", [(700, 130), (130, 700), (9, 5)], ids=str)
def test_nan_is_named(rng, shape, bad, method):
    a = values(rng, shape, "float32")
    a[-1, 2] = bad
    for function in linalg.pca, linalg.truncated_svd:
        with pytest.raises(linalg.LinAlgError, match=f"{function.__name__}: the matrix holds NaN or infinity"):
            function(a, 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: linalg.pca(nd.ones((5, 3)), 4), r"pca: k is 4, but a matrix of shape \(5, 3\) has 3"),
        (lambda: linalg.truncated_svd(nd.ones((5, 3)), -1), "truncated_svd: k is -1"),
        (lambda: linalg.pca(nd.ones((1, 3))), "pca: needs at least two rows"),
        (lambda: linalg.pca(nd.ones((2, 2, 2))), r"pca: needs a single matrix, not shape \(2, 2, 2\)"),
        (lambda: linalg.pca(nd.eye(3)).transform(nd.ones((2, 1))), r"3 coordinates, not shape \(2, 1\)"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises((ValueError, linalg.LinAlgError), match=message):
        call()
