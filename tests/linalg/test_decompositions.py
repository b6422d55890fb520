import numpy as np
import pytest
from matrices import adjoint, assert_close, assert_small, definite, wide
from support import FLOATS, LAYOUTS, REALS, assert_same, sample, values

import nd64 as nd
from nd64 import linalg

SQUARES = [(0, 0), (0, 2, 2), (1, 1), (2, 3, 4, 4), (40, 40)]
SHAPES = [*SQUARES, (3, 0), (0, 3), (5, 1), (1, 5), (2, 7, 4), (2, 4, 7), (90, 30), (30, 90), (50, 30), (30, 50)]


def assert_orthonormal(q, dtype):
    assert q.dtype == dtype
    assert_small(adjoint(wide(q)) @ wide(q) - np.eye(q.shape[-1]), dtype)


def check_eigh(a):
    n, real = a.shape[-1], a.real.dtype
    junk = np.triu(np.full(a.shape, np.nan, a.dtype), 1)
    expected = np.linalg.eigvalsh(wide(a))
    assert_close(linalg.eigvalsh(a + junk), expected, real, eps=100 + n)
    for result in linalg.eigh(a + junk), linalg.eigh(a + adjoint(junk), "U"):
        assert_close(result.eigenvalues, expected, real, eps=100 + n)
        assert (np.diff(np.asarray(result.eigenvalues)) >= 0).all()
        assert_orthonormal(result.eigenvectors, a.dtype)
        vectors = wide(result.eigenvectors)
        assert_small((a @ vectors - vectors * expected[..., None, :]) / (abs(expected).max(initial=0) or 1), a.dtype)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", SQUARES, ids=str)
def test_eigh(rng, shape, dtype):
    check_eigh(definite(rng, shape, dtype))


def with_spectrum(rng, spectrum):
    q, _ = np.linalg.qr(values(rng, (len(spectrum),) * 2, "float64"))
    return (q * spectrum) @ q.T


def tridiagonal(diagonal, beside):
    return np.diag(diagonal) + np.diag(beside, 1) + np.diag(beside, -1)


# They deflate nothing, everything, and all that lies between.
HARD_CASES = {
    "random": lambda rng, n: values(rng, (n, n), "float64"),
    "zero": lambda rng, n: np.zeros((n, n)),
    "diagonal": lambda rng, n: np.diag(values(rng, n, "float64")),
    "rank one": lambda rng, n: np.ones((n, n)),
    "clustered": lambda rng, n: with_spectrum(rng, np.arange(n) % 3 + 1e-13 * np.arange(n)),
    "graded": lambda rng, n: with_spectrum(rng, np.logspace(-18, 0, n)),
    "laplacian": lambda rng, n: tridiagonal(np.full(n, 2.0), np.full(n - 1, -1.0)),
    "wilkinson": lambda rng, n: tridiagonal(abs(np.arange(n) - n // 2), np.ones(n - 1)),
    "weakly linked": lambda rng, n: tridiagonal(values(rng, n, "float64"), rng.choice([0, 1e-9, 1], n - 1)),
    "one root": lambda rng, n: tridiagonal(np.ones(n), np.arange(n - 1) == n // 2 - 1),
    "two roots": lambda rng, n: tridiagonal(np.arange(n) / n, np.arange(n - 1) == n // 2 - 1),
}


@pytest.mark.parametrize("dtype", REALS)
@pytest.mark.parametrize("case", HARD_CASES)
@pytest.mark.parametrize("n", [128, 195])
def test_eigh_on_the_pool(rng, n, case, dtype):
    a = HARD_CASES[case](rng, n)
    check_eigh((a + a.T).astype(dtype))


@pytest.mark.parametrize("dtype", REALS)
def test_threads_share_one_eigenproblem(rng, dtype, every_machine):
    a = definite(rng, (341, 341), dtype)
    roots, vectors = linalg.eigh(a)
    assert_close((vectors * roots) @ vectors.T, a, dtype)
    assert_close(vectors.T @ vectors, np.eye(len(a)), dtype)


@pytest.mark.parametrize("dtype", REALS)
def test_eigh_at_extreme_scales(rng, dtype):
    a, info = definite(rng, (130, 130), dtype), np.finfo(dtype)
    for exponent in info.maxexp - 5, info.minexp + 30:
        assert_same(linalg.eigh(np.ldexp(a, exponent))[0], np.ldexp(np.asarray(linalg.eigh(a)[0]), exponent))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", SQUARES, ids=str)
def test_eig(rng, shape, dtype):
    a = values(rng, shape, dtype)
    result = linalg.eig(a)
    assert result.eigenvalues.dtype == result.eigenvectors.dtype == np.result_type(dtype, np.complex64)
    roots, vectors = map(wide, result)
    assert_small(a @ vectors - vectors * roots[..., None, :], dtype)
    assert_small(np.linalg.norm(vectors, axis=-2) - 1, dtype)
    # Rounding moves an eigenvalue in proportion to its condition number, which here runs from 1 to about 100.
    expected, basis = np.linalg.eig(wide(a))
    conditions = np.linalg.norm(np.linalg.inv(basis), axis=-1)
    for found in roots, wide(linalg.eigvals(a)):
        distances = abs(found[..., None, :] - expected[..., None]).min(-1, initial=1)
        assert_small(distances / conditions, dtype)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("mode", ["reduced", "complete"])
def test_qr(rng, shape, dtype, mode):
    a = values(rng, shape, dtype)
    q, r = linalg.qr(a, mode=mode)
    assert q.shape[-1] == (shape[-2] if mode == "complete" else min(shape[-2:]))
    assert_orthonormal(q, dtype)
    assert_same(r, np.triu(np.asarray(r)))
    assert_close(q @ r, a, dtype)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("full", [False, True])
def test_svd(rng, shape, dtype, full):
    a, k = values(rng, shape, dtype), min(shape[-2:])
    u, s, vh = linalg.svd(a, full_matrices=full)
    assert (u.shape[-1], vh.shape[-2]) == (shape[-2:] if full else (k, k))
    assert_orthonormal(u, dtype)
    assert_orthonormal(vh.mT, dtype)
    assert_close((u[..., :k] * s[..., None, :]) @ vh[..., :k, :], a, dtype)
    for found in s, linalg.svdvals(a):
        assert_close(found, np.linalg.svd(wide(a), compute_uv=False), a.real.dtype)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_stacks_in_any_layout(rng, layout, every_machine):
    a = sample(rng, (150, 5, 5), "float32", layout)
    before = a.copy()
    assert_close(linalg.svdvals(a), np.linalg.svd(wide(a), compute_uv=False), "float32")
    assert_close(linalg.eigvalsh(a), np.linalg.eigvalsh(wide(a)), "float32")
    assert_close(nd.matmul(*linalg.qr(a)), a, "float32")
    np.testing.assert_array_equal(a, before)


@pytest.mark.parametrize(("given", "returned"), [("bool", "float64"), ("int16", "float64"), ("float16", "float16")])
def test_other_dtypes(given, returned):
    a = nd.eye(3, dtype=given)
    for part in (
        *linalg.eigh(a),
        *linalg.qr(a),
        *linalg.svd(a),
        linalg.svdvals(a),
        linalg.pinv(a),
        linalg.lstsq(a, a).solution,
    ):
        assert_same(abs(part), np.eye(3, dtype=returned) if part.ndim == 2 else np.ones(3, returned))


@pytest.mark.parametrize("dtype", FLOATS)
def test_rank_and_pseudo_inverse(rng, dtype):
    a = values(rng, (2, 9, 3), dtype) @ values(rng, (2, 3, 6), dtype)
    assert_same(linalg.matrix_rank(a), np.array([3, 3]))
    assert_same(linalg.matrix_rank(a, rtol=nd.asarray([1e-4, 0.999])), np.array([3, 1]))
    assert_close(linalg.pinv(a), np.linalg.pinv(wide(a), 1e-5), dtype)
    assert_same(linalg.pinv(np.zeros((2, 3), dtype)), np.zeros((3, 2), dtype))
    assert_same(linalg.pinv(np.zeros((0, 3), dtype)), np.zeros((3, 0), dtype))
    assert int(linalg.matrix_rank(np.zeros((0, 3), dtype))) == 0


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (1, 1), (9, 4), (4, 9), (200, 60), (30, 200)], ids=str)
@pytest.mark.parametrize("sides", [(), (0,), (3,)], ids=str)
def test_lstsq(rng, shape, sides, dtype):
    a, b = values(rng, shape, dtype), values(rng, (shape[0], *sides), dtype)
    solution, residuals, rank, singular_values = np.linalg.lstsq(wide(a), wide(b), rcond=None)
    result = linalg.lstsq(a, b)
    assert_close(result.solution, solution, dtype)
    assert_close(result.residuals, residuals, a.real.dtype)
    assert_close(result.singular_values, singular_values, a.real.dtype)
    assert int(result.rank) == rank


def test_lstsq_of_deficient_rank():
    result = linalg.lstsq(np.ones((4, 2)), np.full(4, 2.0))
    assert_close(result.solution, [1, 1], "float64")
    assert (int(result.rank), result.residuals.shape) == (1, (0,))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: linalg.qr(nd.eye(2), mode="raw"), "qr: .*'raw'"),
        (lambda: linalg.eigh(nd.eye(2), "X"), "eigh: .*'X'"),
        (lambda: linalg.svd(nd.ones(2)), r"svd: .*\(2,\)"),
        (lambda: linalg.lstsq(nd.eye(2), nd.ones(3)), r"lstsq: .*\(2, 2\) and \(3,\)"),
        (lambda: linalg.pinv(nd.ones((2, 1, 1)), rtol=nd.ones(3)), r"pinv: rtol of shape \(3,\)"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises((ValueError, linalg.LinAlgError), match=message):  # unrelated in NumPy 1.24
        call()
