"""Products whose result has another dtype than their operands."""

import numpy as np
import pytest
from support import assert_same, sample, within_reach

import nd64 as nd
from nd64.linalg import gemm, syrk

# (m, k, n): the packed and paired engines, both forms of the matrix-vector one, and the narrow ones.
SIZES = [(70, 1001, 90), (9, 433, 301), (301, 777, 1), (1, 777, 301), (3, 50, 2), (0, 3, 2), (2, 0, 3)]


def layouts_of(rng, m, k, n, dtype):
    for left, right in [("c", "c"), ("fortran", "fortran"), ("reversed", "strided")]:
        yield sample(rng, (m, k), dtype, left), sample(rng, (k, n), dtype, right)


@pytest.mark.usefixtures("every_product_engine")
@pytest.mark.parametrize(("m", "k", "n"), SIZES)
@pytest.mark.parametrize(
    ("stored", "wide"),
    [("float32", "float64"), ("float16", "float32"), ("bfloat16", "float32"), ("complex64", "complex128")],
)
def test_the_wide_total_is_kept(m, k, n, stored, wide, rng):
    within_reach(m * k * n)
    if stored == "bfloat16":
        stored = pytest.importorskip("ml_dtypes").bfloat16
    for a, b in layouts_of(rng, m, k, n, stored):
        x, y = a.astype(complex if "complex" in wide else float), b.astype(complex if "complex" in wide else float)
        assert_same(nd.matmul(a, b, dtype=wide), (x @ y).astype(wide), eps=16, scale=abs(x) @ abs(y))
        assert_same(gemm(a, b, alpha=2, dtype=wide), (2 * x @ y).astype(wide), eps=32, scale=abs(x) @ abs(y))
        assert_same(syrk(a, dtype=wide), (x @ x.T).astype(wide), eps=16, scale=abs(x) @ abs(x.T))


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize(("m", "k", "n"), SIZES)
@pytest.mark.parametrize("wide", ["int32", "int64"])
def test_bytes_give_exact_integers(m, k, n, wide, rng):
    within_reach(m * k * n)
    for first, second in [("int8", "int8"), ("uint8", "uint8"), ("uint8", "int8")]:
        a = rng.integers(256, size=(m, k)).astype(first, order=rng.choice(["C", "F"]))
        b = rng.integers(256, size=(k, n)).astype(second, order=rng.choice(["C", "F"]))[::-1]
        x, y, c = a.astype(wide), b.astype(wide), np.arange(m * n, dtype=wide).reshape(m, n)
        assert_same(nd.matmul(a, b, dtype=wide), x @ y)
        assert_same(nd.matmul(a, b), a @ b)
        assert_same(syrk(a, dtype=wide), x @ x.T)
        expected = -2 * x @ y + 3 * c
        assert_same(gemm(a, b, c, alpha=-2.0, beta=3, dtype=wide, out=c), expected)


@pytest.mark.parametrize(("value", "dtype"), [(-128, "int8"), (255, "uint8")])
def test_long_sums_of_extreme_bytes(value, dtype):
    a = nd.broadcast_to(nd.asarray(value, dtype=dtype), (40, 140_001))
    within_reach(40 * a.size)
    exact = np.full((40, 40), value * value * 140_001)
    assert_same(syrk(a, dtype=nd.int64), exact)
    assert_same(syrk(a, dtype=nd.int32), exact.astype(np.int32))  # it wraps, as all integer arithmetic does
    assert_same(nd.matmul(a, nd.full((140_001, 40), -128, dtype=nd.int8), dtype=nd.int64), exact // value * -128)


def test_a_narrower_result_is_rounded_once():
    a, b = np.array([[1 + 2.0**-40, -1]]), np.ones((2, 1))
    for product in (nd.matmul, gemm):
        assert_same(product(a, b, dtype=nd.float32), np.float32([[2.0**-40]]))


def test_past_the_memory_limit(rng, tmp_path):
    x = sample(rng, (60_000, 70), "float32")
    within_reach(70 * x.size)
    nd.save(tmp_path / "x.npy", x)
    with nd.config(memory_limit="4MiB", spill_dir=False):
        gram = syrk(nd.load(tmp_path / "x.npy", mmap="r"), transpose=True, dtype=nd.float64)
    wide = x.astype(float)
    assert_same(gram, wide.T @ wide, eps=32, scale=abs(wide.T) @ abs(wide))


@pytest.mark.parametrize(
    "call",
    [
        lambda: nd.matmul(nd.ones((2, 2)), nd.ones((2, 2)), dtype=nd.int32),
        lambda: syrk(nd.ones((2, 2), dtype=nd.complex64), dtype=nd.float64),
        lambda: syrk(nd.ones((2, 2), dtype=nd.int8), dtype=nd.uint32),
        lambda: syrk(nd.ones((2, 2), dtype=nd.int8), alpha=0.5, dtype=nd.int32),
    ],
)
def test_a_dtype_of_a_lower_kind_is_refused(call):
    with pytest.raises(TypeError, match="cannot give a product of"):
        call()


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize(("stored", "wide"), [("float32", "float64"), ("float32", "float32"), ("int8", "int32")])
def test_a_vector_and_a_matrix_too_large_for_the_caches(stored, wide, rng):
    rows, cols = 3001, 9007 // np.dtype(stored).itemsize
    within_reach(rows * cols)
    a, left, right = (rng.integers(-9, 9, shape, np.int8).astype(stored) for shape in [(rows, cols), rows, cols])
    assert_same(nd.matmul(a, right, dtype=wide), np.einsum("ij,j", a, right, dtype=wide))
    assert_same(nd.matmul(left, a, dtype=wide), np.einsum("i,ij", left, a, dtype=wide))
