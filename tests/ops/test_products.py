import itertools

import numpy as np
import pytest
from support import DTYPES, FLOATS, LAYOUTS, REALS, assert_same, sample, within_reach

import nd64 as nd
from nd64 import _core
from nd64.linalg import gemm, syrk

# (m, k, n): every kernel, with remainders, several tiles, several slices and several chunks.
SIZES = [
    (1, 1, 1), (3, 0, 2), (0, 3, 2), (3, 3, 3), (1, 1000, 1), (1, 300_001, 1), (2, 40_003, 3), (7, 9001, 7),
    (17, 9001, 17), (41, 2001, 63), (1, 301, 3001), (3001, 301, 1), (5, 301, 1001), (1001, 301, 19), (3001, 3, 3),
    (9, 301, 1003), (1003, 77, 9), (9, 13, 10), (9, 40_001, 1), (1, 70, 9001), (150, 7, 131), (11, 9001, 1),
    (301, 5, 2101), (67, 251, 71), (131, 251, 197), (67, 9001, 71),
]  # fmt: skip


def assert_product(actual, a, b, dtype):
    if np.dtype(dtype).kind in "biu":
        assert_same(actual, a @ b)
        return
    a, b = (x.astype(complex if x.dtype.kind == "c" else float) for x in (a, b))
    expected = a @ b
    if b.ndim > 1 and b.shape[-2] > 10_000:  # some BLAS builds add so many terms too carelessly to be the oracle
        parts = (a[..., k : k + 128] @ b[..., k : k + 128, :] for k in range(0, b.shape[-2], 128))
        expected = sum(part.astype(np.result_type(part, np.longdouble)) for part in parts)
    assert_same(actual, expected.astype(dtype), eps=128, scale=abs(a) @ abs(b))


@pytest.mark.usefixtures("every_product_engine")
@pytest.mark.parametrize(("m", "k", "n"), SIZES)
def test_matmul(m, k, n, rng):
    within_reach(m * k * n)
    plain = itertools.product(["c", "fortran"], repeat=2)
    cases = [(rng.choice(REALS), *layouts) for layouts in plain]
    cases += [(dtype, *rng.choice(LAYOUTS, 2)) for dtype in [*FLOATS, rng.choice(DTYPES[:9])]]
    for dtype, left, right in cases:
        a, b = sample(rng, (m, k), dtype, left), sample(rng, (k, n), dtype, right)
        assert_product(nd.asarray(a) @ b, a, b, dtype)
        out = sample(rng, (m, n), dtype, rng.choice(["fortran", "reversed", "strided", "unaligned"]))
        assert_product(nd.matmul(a, b, out=out), a, b, dtype)


@pytest.mark.usefixtures("every_product_engine")
@pytest.mark.parametrize(
    ("n", "k"),
    [
        (1, 5),
        (1, 300_001),
        (2, 50_001),
        (5, 3001),
        (3, 1153),
        (13, 4097),
        (16, 20_001),
        (27, 1500),
        (37, 3001),
        (64, 300),
        (70, 250),
        (301, 7),
        (333, 301),
        (70, 9001),
    ],
)
def test_syrk_is_right_and_exactly_symmetric(n, k, rng):
    within_reach(n * n * k)
    for dtype, layout in [*itertools.product(FLOATS, ["c", "fortran"]), ("float32", rng.choice(LAYOUTS[2:]))]:
        a = sample(rng, (n, k), dtype, layout)
        gram = syrk(a, out=sample(rng, (n, n), dtype, rng.choice(["c", "fortran", "reversed"])))
        assert_product(gram, a, a.T, dtype)
        assert_same(gram.T, gram)
        assert_product(syrk(a.T, transpose=True, alpha=-2), -2 * a, a.T, dtype)


@pytest.mark.usefixtures("every_product_engine")
@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((5,), (5,)), ((5,), (2, 5, 3)), ((2, 3, 5), (5,)), ((4000, 3, 3), (4000, 3, 3)), ((40, 17, 9), (9, 33)),
        ((3, 1, 4, 5), (2, 5, 6)), ((70, 1, 40), (70, 40, 1)), ((3, 70, 70), (3, 70, 70)), ((3, 2, 70_000),
        (3, 70_000, 2)),
    ],
)  # fmt: skip
def test_batches_and_vectors(left, right, rng):
    for dtype, layout in [*((dtype, "c") for dtype in FLOATS), *zip(DTYPES, itertools.cycle(LAYOUTS))]:
        a, b = sample(rng, left, dtype, layout), sample(rng, right, dtype, layout)
        assert_product(nd.matmul(a, b), a, b, dtype)
        if a.ndim > 2 and dtype in FLOATS:
            assert_product(syrk(a), a, a.swapaxes(-1, -2), dtype)


@pytest.mark.parametrize(("m", "k", "n"), [(3, 4, 5), (70, 300, 80), (3, 50_000, 2), (70, 9000, 70), (3, 0, 2)])
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.usefixtures("either_engine")
def test_gemm(m, k, n, dtype, rng):
    within_reach(m * k * n)
    a, b, c = sample(rng, (k, m), dtype), sample(rng, (n, k), dtype), sample(rng, (m, n), dtype)
    alpha = 2j if a.dtype.kind == "c" else 2
    joined = np.c_[alpha * a.T, 0.5 * np.eye(m, dtype=dtype)], np.r_[b.T, c]
    assert_product(gemm(a, b, c, True, True, alpha, 0.5), *joined, dtype)
    assert_product(gemm(a.T, b.T, c, alpha=alpha, beta=0.5, out=c), *joined, dtype)
    assert_product(gemm(a.T, b.T, np.full(n, np.nan, dtype), beta=0), a.T, b.T, dtype)


@pytest.mark.usefixtures("every_product_engine")
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(
    ("rows", "k", "order"), [(1, 3_000_000, "C"), (16, 60_000, "F"), (70, 20_000, "C"), (130, 8320, "F")]
)
def test_the_error_bound_holds_in_the_worst_case(rows, k, order, dtype):
    """After a 1, every term of nearly half an eps is lost by whatever adds it there."""
    within_reach(rows * rows * k / 20)
    eps, unit = np.finfo(dtype).eps, 1 + 1j if np.dtype(dtype).kind == "c" else 1
    for terms in (np.r_[1, np.full(k - 1, 0.499 * eps)].astype(eps.dtype), np.full(k, 0.1, eps.dtype)):
        exact = (np.longdouble(terms[0]) + np.longdouble(terms[1]) * (k - 1)) * unit
        a = np.array(np.broadcast_to((terms * unit).astype(dtype), (rows, k)), order=order)
        for cols in {1, min(rows, 70)}:
            product = nd.matmul(a, np.ones((k, cols), dtype))
            assert np.max(abs(np.asarray(product) - exact)) <= 128 * eps * abs(exact)


@pytest.mark.parametrize(("k", "n"), [(3, 5), (12, 20), (40, 40), (300, 70), (300, 1)])
@pytest.mark.parametrize("layout", ["c", "fortran"])
def test_a_last_tile_of_one_row(k, n, layout, rng):
    """Such a tile no longer shows in which order its matrix is stored."""
    a, b = sample(rng, (40_000, k), "float32", layout), sample(rng, (k, n), "float32")
    within_reach(a.size * n)
    cut = _core.describe_product(nd.empty((len(a), n), dtype=nd.float32), nd.asarray(a), nd.asarray(b))
    for rows in (cut["tile_rows"] + 1, cut["tile_cols"] + 1):
        assert_product(nd.matmul(a[:rows], b), a[:rows], b, "float32")


def test_mixed_dtypes(rng):
    a, b = sample(rng, (90, 300), "float32"), sample(rng, (300, 80), "int64")
    assert_product(nd.matmul(a, b), a, b, "float64")
    assert_same(syrk(np.full((1, 3), 100, np.int8)), np.array([[30_000.0]]))
    assert_same(nd.matmul(np.int8([[-100]]), np.int8([[1]]), out=np.zeros((1, 1), np.int64)), np.array([[-100]]))


def test_out_may_be_an_operand(rng):
    a = sample(rng, (200, 200), "float64")
    x = nd.array(a)
    x @= x
    assert_product(x, a, a, "float64")


@pytest.mark.parametrize("dtype", ["int32", "float32", "complex128"])
@pytest.mark.usefixtures("either_engine")
def test_vecdot_tensordot_and_dot(dtype, rng):
    for layout in LAYOUTS:
        a, b = sample(rng, (3, 4, 50), dtype, layout), sample(rng, (4, 50, 2), dtype, layout)
        close = {"eps": 16, "scale": 200}
        assert_same(nd.vecdot(a, b[..., 0]), (a.conj() * b[..., 0]).sum(-1, dtype=dtype), **close)
        assert_same(nd.dot(a, b), np.dot(a, b), **close)
        for axes in (0, 2, ((2, 1), (1, 0)), (1, 0)):
            assert_same(nd.tensordot(a, b, axes=axes), np.tensordot(a, b, axes), **close)


def test_tensordot_over_axes_that_cannot_be_joined(rng):
    a = sample(rng, (1500, 2, 1500), "float64")
    assert_same(nd.tensordot(a, a, axes=((0, 2), (0, 2))), np.einsum("iaj,ibj->ab", a, a), eps=64, scale=a.size)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (
            lambda: nd.ones((3, 4)) @ nd.ones((5, 2)),
            ValueError,
            r"matmul: shapes \(3, 4\) and \(5, 2\) differ in the contracted",
        ),
        (lambda: nd.ones((2, 3, 3)) @ nd.ones((3, 3, 3)), ValueError, "batch axes"),
        (lambda: nd.ones(3) @ 2, ValueError, "at least one axis"),
        (lambda: syrk(nd.ones(3)), ValueError, "syrk: needs a matrix"),
        (lambda: syrk(nd.ones((2, 3)), out=nd.ones((3, 3))), ValueError, "out has shape"),
        (lambda: syrk(nd.ones((2, 3)), out=nd.ones((2, 2), dtype=nd.int64)), TypeError, "cannot write"),
        (lambda: gemm(nd.ones((2, 3)), nd.ones((3, 2)), nd.ones((3, 3))), ValueError, "broadcast"),
        (lambda: syrk(nd.broadcast_to(1.0, (2**32, 1))), ValueError, "overflows int64"),
    ],
)
def test_bad_products(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_vecdot_of_lines_that_lie_side_by_side(dtype, rng):
    a, b = (np.sign(sample(rng, (30_001, 3), dtype)) for _ in range(2))
    assert_same(nd.vecdot(a, b, axis=0), (a * b).sum(0, "float64").astype(dtype))
