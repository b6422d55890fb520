"""Long stacks of matrices of order 2 to 4, which have kernels of their own."""

import numpy as np
import pytest
from matrices import adjoint, assert_close, assert_small, definite, laid_out, regular, wide
from support import LAYOUTS, REALS, assert_same, sample, values

import nd64 as nd
from nd64 import _core, linalg


@pytest.fixture
def all_tiny(monkeypatch):
    monkeypatch.setattr(_core, "run_on_matrices", lambda *_, **__: pytest.fail("the general method was needed"))


def awkward(rng, n, dtype):
    """Of every rank, with ties, zeros and far scales."""
    whole, graded = rng.integers(-1, 2, (150, n, n)), 10.0 ** rng.integers(-8, 8, (50, n, n))
    rank_one = values(rng, (20, n, 1), "float64") * values(rng, (20, 1, n), "float64")
    parts = [values(rng, (81, n, n), dtype), whole, graded, rank_one, [np.eye(n), np.zeros((n, n))]]
    return np.concatenate(parts).astype(dtype)


def assert_each_close(found, expected, a, eps=20):
    sizes = np.linalg.norm(wide(a), axis=(-2, -1)).reshape(-1, *[1] * (np.ndim(expected) - 1))
    assert (abs(wide(found) - expected) <= eps * np.finfo(a.dtype).eps * sizes).all()


@pytest.mark.parametrize("dtype", REALS)
@pytest.mark.parametrize("n", [2, 3, 4])
def test_orthogonal_factors(rng, n, dtype, every_machine, all_tiny):
    a = awkward(rng, n, dtype)
    (q, r), (u, s, vh) = map(wide, linalg.qr(a)), map(wide, linalg.svd(a))
    assert_each_close(q @ np.triu(r), a, a)
    assert_close(linalg.qr(a[:81], mode="r"), np.linalg.qr(wide(a[:81]), "r"), dtype)
    assert_each_close((u * s[:, None]) @ vh, a, a)
    for found in s, linalg.svdvals(a):
        assert_each_close(found, np.linalg.svd(wide(a), compute_uv=False), a)
        assert (np.diff(np.asarray(found)) <= 0).all()

    symmetric, junk = a + adjoint(a), np.triu(np.full((n, n), np.nan, dtype), 1)
    roots, vectors = map(wide, linalg.eigh(symmetric + junk))
    assert_each_close((vectors * roots[:, None]) @ adjoint(vectors), symmetric, symmetric)
    assert_each_close(linalg.eigvalsh(symmetric + junk.T, "U"), np.linalg.eigvalsh(wide(symmetric)), symmetric)
    for basis in q, u, vh, vectors:
        assert_small(adjoint(basis) @ basis - np.eye(n), dtype, 20)


@pytest.mark.parametrize("dtype", [*REALS, "float16"])
@pytest.mark.parametrize("n", [2, 3, 4])
def test_systems(rng, n, dtype, every_machine, all_tiny):
    a = np.stack([regular(rng, (35, n, n), dtype) for _ in range(5)])
    assert_close(linalg.inv(a), np.linalg.inv(wide(a)), dtype, 4)
    assert_close(linalg.det(a), np.linalg.det(wide(a)), dtype, 8)
    for b in values(rng, n, dtype), values(rng, (35, n, 1), dtype), values(rng, (2, 1, 1, n, 4), dtype):
        assert_close(linalg.solve(a, b), np.linalg.inv(wide(a)) @ b, dtype, 8)
    a = definite(rng, (131, n, n), dtype)
    expected = np.linalg.cholesky(wide(a))
    assert_close(linalg.cholesky(np.tril(a)), expected, dtype, 8)
    assert_close(linalg.cholesky(np.triu(a), upper=True), adjoint(expected), dtype, 8)


def test_determinants_of_whole_numbers(rng, all_tiny):
    a = rng.integers(-1, 2, (500, 4, 4))
    assert_close(linalg.det(a), np.round(np.linalg.det(a)), "float64", 4)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout(rng, layout, all_tiny):
    a = sample(rng, (3, 1000, 3, 3), "float32", layout)
    assert_same(linalg.svd(a).U, linalg.svd(np.ascontiguousarray(a)).U)


def test_a_matrix_does_not_depend_on_its_neighbours(rng, all_tiny):
    a, order = awkward(rng, 3, "float64"), rng.permutation(303)
    for function in linalg.svd, linalg.eigh:
        for found, expected in zip(function(a[order]), function(a), strict=True):
            assert_same(found, np.asarray(expected)[order])


def test_what_is_out_of_the_ordinary_goes_to_the_general_method(rng):
    a = definite(rng, (200, 3, 3), "float64")
    for scale in 1e-300, 1e300:
        assert_close(linalg.svdvals(a * scale), np.linalg.svd(a, compute_uv=False) * scale, "float64")
    a[170] = 0
    for function, message in (linalg.inv, "is singular"), (linalg.cholesky, "is not positive definite"):
        with pytest.raises(linalg.LinAlgError, match=f"matrix 170 of the stack {message}"):
            function(a)
    a[170, 1, 0] = np.nan
    for function in linalg.svd, linalg.eigh:
        with pytest.raises(linalg.LinAlgError, match="matrix 170 of the stack holds NaN"):
            function(a)


def test_out_may_be_the_operand(rng, all_tiny):
    a = laid_out(rng, regular(rng, (100, 3, 3), "float64"), "strided")
    expected, x = np.linalg.inv(a), nd.asarray(a)
    assert linalg.inv(x, out=x) is x
    assert_close(x, expected, "float64")
