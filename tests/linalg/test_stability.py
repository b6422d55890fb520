"""QR and the SVD are backward stable at any condition number and scale, whichever method the shape picks."""

import numpy as np
import pytest
from matrices import adjoint, assert_close, conditioned, wide
from support import FLOATS, REALS, assert_same, values, within_reach

import nd64 as nd
from nd64 import linalg

# On both sides of each switch: to the pool, to a QR before the SVD, to the tree, and to its second level.
SHAPES = [(95, 95), (96, 96), (63, 63), (64, 64), (139, 70), (140, 70), (512, 19), (513, 19), (600, 150), (601, 150)]
SHAPES += [(2049, 16), (2049, 17), (40_001, 5), (70, 131), (19, 513), (150, 601)]


def in_eps(difference, dtype):
    return abs(difference).max(initial=0) / np.finfo(dtype).eps


def row_blocks(a):
    """For the oracles, since a plain BLAS is itself off by 50 eps on a long column."""
    return np.array_split(a, len(a) // 512 + 1)


def departure_from_orthonormal(q):
    return sum(adjoint(block) @ block for block in row_blocks(q)) - np.eye(q.shape[1])


def singular_values(a):
    return np.linalg.svd(np.vstack([np.linalg.qr(block, "r") for block in row_blocks(a)]), compute_uv=False)


def check_qr(a, bound=40):
    q, r = linalg.qr(a)
    assert q.dtype == r.dtype == a.dtype
    assert_same(r, np.triu(np.asarray(r)))
    q, unit = wide(q), np.maximum(abs(wide(a)).max(axis=0), np.finfo(a.dtype).tiny)
    a, dtype, lengths = wide(a) / unit, a.dtype, np.linalg.norm(wide(a) / unit, axis=0)
    lengths[lengths == 0] = 1
    assert in_eps(departure_from_orthonormal(q), dtype) <= bound
    assert in_eps(np.linalg.norm(q @ (wide(r) / unit) - a, axis=0) / lengths, dtype) <= bound  # column by column


def check_svd(a, bound=40, full=False):
    unit, k = float(abs(wide(a)).max()) or 1, min(a.shape)
    expected = singular_values(wide(a) / unit)
    size = expected[0] or 1
    u, s, vh = map(wide, linalg.svd(a, full_matrices=full))
    assert (np.diff(s) <= 0).all()
    assert in_eps(departure_from_orthonormal(u), a.dtype) <= bound
    assert in_eps(departure_from_orthonormal(adjoint(vh)), a.dtype) <= bound
    # LAPACK's iteration for small matrices drops elements of up to 100 eps.
    assert in_eps(np.linalg.norm((u[:, :k] * (s / unit)) @ vh[:k] - wide(a) / unit, 2) / size, a.dtype) <= max(
        bound, 100
    )
    for found in s, wide(linalg.svdvals(a)):
        assert in_eps((found / unit - expected) / size, a.dtype) <= bound


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_any_condition_number(rng, shape, dtype):
    within_reach(shape[0] * shape[1] * min(shape))
    for power in 0, 0.03, 0.05, 0.08, 0.45, 0.55, 1, 1.5:
        a = conditioned(rng, shape, dtype, float(np.finfo(dtype).eps) ** -power)
        check_qr(a)
        check_svd(a)


def with_columns(a, **changes):
    for kind, columns in changes.items():
        a[:, columns] = 0 if kind == "zero" else a[:, 1:2]
    return a


def graded_columns(rng, a):
    reach = np.finfo(a.dtype).maxexp - 30
    return a * np.ldexp(1.0, rng.integers(-reach, reach, a.shape[1]))


AWKWARD = {
    "zero": lambda rng, a: 0 * a,
    "constant": lambda rng, a: 0 * a + 0.7,
    "zero and repeated columns": lambda rng, a: with_columns(a, zero=[0, 5, -1], repeated=[2, 9, -2]),
    "one-hot": lambda rng, a: np.eye(a.shape[1])[rng.integers(0, a.shape[1] - 2, len(a))],
    "identity": lambda rng, a: np.eye(*a.shape),
    "last rows only": lambda rng, a: a * (np.arange(len(a)) >= len(a) - 7)[:, None],
    "graded columns": graded_columns,
    "growing rows": lambda rng, a: a * np.geomspace(1e-30, 1e30, len(a))[:, None],
    "shrinking rows": lambda rng, a: a * np.geomspace(1e30, 1e-30, len(a))[:, None],
    "huge": lambda rng, a: a * (np.finfo(a.dtype).max / 1024),
    "tiny": lambda rng, a: a * (np.finfo(a.dtype).tiny * 1024),
    "vandermonde": lambda rng, a: np.vander(np.linspace(0, 1, len(a)), a.shape[1]),
}


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", [(130, 100), (9001, 27), (1200, 140)], ids=str)
@pytest.mark.parametrize("kind", AWKWARD)
def test_awkward_matrices(rng, kind, shape, dtype):
    within_reach(shape[0] * shape[1] ** 2)
    a = AWKWARD[kind](rng, values(rng, shape, dtype)).astype(dtype)
    check_qr(a, 128)  # as for products: sums of equal terms round the same way each time
    check_svd(a, 128)


@pytest.mark.parametrize("dtype", FLOATS)
def test_every_kernel(rng, dtype, every_machine):
    for shape in (700, 3), (2100, 37), (131, 101):
        a = conditioned(rng, shape, dtype, 1e5)
        check_qr(a)
        check_svd(a)


def bidiagonal(diagonal, above):
    return np.diag(diagonal) + np.diag(above, 1)


# They deflate nothing, everything, and all that lies between.
BIDIAGONALS = {
    "ones": lambda rng, n: bidiagonal(np.ones(n), np.ones(n - 1)),
    "shift": lambda rng, n: bidiagonal(np.zeros(n), np.ones(n - 1)),
    "wilkinson": lambda rng, n: bidiagonal(abs(np.arange(n) - n // 2), np.ones(n - 1)),
    "weakly linked": lambda rng, n: bidiagonal(rng.choice([0, -1, 1, 1e-20], n), rng.choice([0, 1e-9, 1], n - 1)),
    "glued": lambda rng, n: bidiagonal(np.arange(n) % 7 + 1.0, np.where(np.arange(n - 1) % 7 == 6, 1e-7, 1)),
    "graded": lambda rng, n: bidiagonal(np.geomspace(1, 1e-35, n), np.geomspace(1, 1e-35, n - 1)),
    "orthogonal": lambda rng, n: conditioned(rng, (n, n), "float64", 1),
}


@pytest.mark.parametrize("dtype", REALS)
@pytest.mark.parametrize("n", [64, 127, 203])
@pytest.mark.parametrize("kind", BIDIAGONALS)
def test_the_joining_of_singular_vectors(rng, kind, n, dtype):
    within_reach(n**3)
    check_svd(BIDIAGONALS[kind](rng, n).astype(dtype))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", [(100, 70), (300, 70), (600, 3), (70, 100), (3, 600)], ids=str)
def test_square_factors(rng, shape, dtype):
    a = values(rng, shape, dtype)
    check_svd(a, full=True)
    q, r = linalg.qr(a, mode="complete")
    assert in_eps(adjoint(wide(q)) @ wide(q) - np.eye(len(a)), dtype) <= 40
    assert_close(q @ np.triu(r), a, dtype)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", [(7, 4), (4, 7), (130, 100), (2, 3001, 6), (5000, 40), (2, 40, 700)], ids=str)
def test_qr_has_the_signs_of_numpy(rng, shape, dtype):
    a = values(rng, shape, dtype)
    q, r = np.linalg.qr(wide(a))
    for found, expected in zip((*linalg.qr(a), linalg.qr(a, mode="r")), (q, r, r), strict=True):
        assert_close(found, expected, dtype, eps=1000)
        assert found.strides[-2] == found.itemsize


def test_an_svd_that_does_not_converge_is_done_another_way(rng, monkeypatch):
    run, methods = nd._core.run_on_matrices, []

    def failing(operation, method, a, *rest, **options):
        methods.append(method)
        if method == "svd":
            a[...] = np.nan
            raise linalg.LinAlgError("svd: the matrix did not converge (LAPACK's code is 1)")
        run(operation, method, a, *rest, **options)

    monkeypatch.setattr(nd._core, "run_on_matrices", failing)
    for dtype in FLOATS:
        for shape in (9, 5), (5, 9), (80, 70):
            check_svd(values(rng, shape, dtype), 100, full=shape[0] < 10)
    assert methods.count("patient_svd") == methods.count("svd") > 0


def test_a_small_eigenproblem_keeps_its_small_eigenvalues(rng):
    root = conditioned(rng, (256, 256), "float64", 1e3)
    a = (root.T @ root).astype("float32")
    for found in linalg.eigvalsh(a), linalg.eigh(a).eigenvalues:
        np.testing.assert_allclose(found, np.linalg.eigvalsh(wide(a)), rtol=1e-6)
