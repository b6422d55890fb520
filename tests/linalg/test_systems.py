import itertools

import numpy as np
import pytest
from matrices import WRITABLE_LAYOUTS, adjoint, assert_close, definite, laid_out, regular, wide
from support import FLOATS, LAYOUTS, assert_same, needs_ml_dtypes, sample, values

import nd64 as nd
from nd64 import linalg

# Empty, unblocked, one panel, and several with a ragged last one.
SHAPES = [(0, 0), (0, 3, 3), (2, 0, 0), (1, 1), (2, 3, 4, 4), (16, 16), (3, 17, 17), (33, 33), (2, 131, 131)]


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_cholesky_reads_one_triangle(rng, shape, dtype):
    a = definite(rng, shape, dtype)
    factor = np.linalg.cholesky(wide(a))
    junk = np.triu(np.full(shape, np.nan, dtype), 1)
    assert_close(linalg.cholesky(a + junk), factor, dtype)
    assert_close(linalg.cholesky(a + adjoint(junk), upper=True), adjoint(factor), dtype)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_lu_family(rng, shape, dtype):
    a = regular(rng, shape, dtype) / 2
    inverse = np.linalg.inv(wide(a))
    assert_close(linalg.inv(a), inverse, dtype)
    for sides in [(), (0,), (1,), (70,)]:
        b = values(rng, (shape[-1], *sides), dtype)
        assert_close(linalg.solve(a, b), inverse @ b, dtype)
    sign, logarithm = np.linalg.slogdet(wide(a))
    assert_close(linalg.det(a), sign * np.exp(logarithm), dtype)
    result = linalg.slogdet(a)
    assert_close(result.sign, sign, dtype)
    assert_same(result.logabsdet, np.asarray(logarithm, a.real.dtype), eps=100, scale=1)


@pytest.mark.parametrize(("dtype", "n"), [("float32", 333), ("complex128", 161)])
def test_threads_share_one_matrix(rng, dtype, n, every_machine):
    a, b = regular(rng, (n, n), dtype), values(rng, (n, 150), dtype)
    assert_close(linalg.solve(a, b), np.linalg.solve(wide(a), b), dtype)
    a = definite(rng, (n, n), dtype)
    factor = np.linalg.cholesky(wide(a))
    assert_close(linalg.cholesky(a), factor, dtype)
    assert_close(linalg.trmm(factor.astype(dtype), b), factor @ b, dtype)


def test_threads_share_a_stack(rng, every_machine):
    a, b = regular(rng, (40, 1, 3, 3), "float64"), values(rng, (70, 3, 2), "float64")
    assert_close(linalg.solve(a, b), np.linalg.inv(a) @ b, "float64")


@pytest.mark.parametrize("layout", WRITABLE_LAYOUTS)
def test_layouts_of_operands_and_out(rng, layout):
    a = laid_out(rng, definite(rng, (2, 40, 40), "float64"), layout)
    b = sample(rng, (2, 40, 40), "float64", layout)
    for function, operands in [
        (linalg.cholesky, [a]),
        (linalg.inv, [a]),
        (linalg.solve, [a, b]),
        (linalg.trsm, [a, b]),
        (linalg.trmm, [a, b]),
    ]:
        expected = np.asarray(function(*(x.copy() for x in operands)))
        for position in range(len(operands)):
            copies = [laid_out(rng, x, layout) for x in operands]
            function(*copies, out=copies[position])
            assert_close(nd.asarray(copies[position]), expected, "float64")


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("n", "sides"), [(0, 2), (1, 1), (3, 2), (70, 1), (70, 45), (5, 2100)])
def test_triangular(rng, n, sides, dtype):
    a = definite(rng, (2, n, n), dtype)
    for transpose, rightside, lower in itertools.product([False, True], repeat=3):
        triangle = (np.tril if lower else np.triu)(wide(a))
        given = np.where(triangle == 0, np.nan, a).astype(dtype)
        triangle = np.swapaxes(triangle, -1, -2) if transpose else triangle
        b = values(rng, (sides, n) if rightside else (n, sides), dtype)
        for function, factor in [(linalg.trmm, triangle), (linalg.trsm, np.linalg.inv(triangle))]:
            expected = -1.5 * (b @ factor if rightside else factor @ b)
            assert_close(function(given, b, transpose, rightside, lower, -1.5), expected, dtype)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_triangle_in_any_layout(rng, layout):
    for _ in range(4):
        a, b = sample(rng, (2, 9, 9), "complex64", layout), sample(rng, (2, 9, 4), "float32", layout)
        assert_close(linalg.trmm(a, b, alpha=1j), 1j * np.tril(wide(a)) @ b, "complex64")


@pytest.mark.parametrize(
    ("given", "returned"),
    [
        ("int8", "float64"),
        ("uint64", "float64"),
        ("float16", "float16"),
        pytest.param("bfloat16", "bfloat16", marks=needs_ml_dtypes),
    ],
)
def test_other_dtypes(given, returned):
    a = nd.asarray([[4, 2], [2, 2]], dtype=given)
    for result, expected in [
        (linalg.cholesky(a), [[2, 0], [1, 1]]),
        (linalg.inv(a), [[0.5, -0.5], [-0.5, 1]]),
        (linalg.solve(a, a[0]), [1, 0]),
        (linalg.det(a), 4),
        (linalg.trsm(a, a), [[1, 0.5], [0, 0.5]]),
    ]:
        assert (result.dtype.name, result.tolist()) == (returned, expected)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", [(0, 0), (1, 1), (2, 5, 5), (150, 150)], ids=str)
def test_positive_definite_systems(rng, shape, dtype):
    a, n = definite(rng, shape, dtype), shape[-1]
    junk = np.triu(np.full((n, n), np.nan, dtype), 1)
    factor = linalg.cholesky(a) + junk
    for b in values(rng, n, dtype), values(rng, (3, 1, n, 20), dtype):
        expected = np.linalg.inv(wide(a)) @ b
        assert_close(linalg.solve(a + junk, b, assume_a="pos"), expected, dtype)
        for laid in factor, nd.flip(nd.flip(factor).copy()), factor.mT.copy().mT:
            assert_close(linalg.cho_solve(laid, b), expected, dtype)


def test_systems_that_are_not_positive_definite():
    with pytest.raises(linalg.LinAlgError, match="solve: the matrix is not positive definite"):
        linalg.solve(-np.eye(2), np.ones(2), assume_a="pos")
    with pytest.raises(linalg.LinAlgError, match="cho_solve: the matrix is singular"):
        linalg.cho_solve(np.zeros((2, 2)), np.ones(2))
    with pytest.raises(ValueError, match="assume_a must be 'gen' or 'pos', not 'sym'"):
        linalg.solve(np.eye(2), np.ones(2), assume_a="sym")
    with pytest.raises(TypeError, match="not SciPy's pair"):
        linalg.cho_solve((np.eye(2), True), np.ones(2))


@pytest.mark.parametrize("function", [linalg.trsm, linalg.trmm])
@pytest.mark.parametrize("rightside", [False, True])
def test_a_triangle_and_a_vector(rng, function, rightside):
    a, b = definite(rng, (2, 40, 40), "float64"), nd.asarray(values(rng, 80, "float64")[::-2])
    expected = function(a, b[None] if rightside else b[:, None], True, rightside, alpha=2).reshape(2, 40)
    assert_same(function(a, b, True, rightside, alpha=2), expected)
    assert function(a[0], b, True, rightside, alpha=2, out=b) is b
    assert_same(b, expected[0])


def test_determinant_survives_extreme_pivots():
    a = np.diag([2.0**900] * 3 + [2.0**-900] * 3)
    assert float(linalg.det(a)) == 1
    assert float(linalg.det(a[:3, :3])) == np.inf
    assert float(linalg.slogdet(a[3:, 3:]).logabsdet) == pytest.approx(-2700 * np.log(2), rel=1e-15)


@pytest.mark.parametrize("n", [2, 40, 200])
def test_singular_and_indefinite(n, every_machine):
    stack = np.stack([np.eye(n)] * 3)
    stack[1, -1, -1] = 0
    for call in (
        linalg.inv,
        lambda a: linalg.solve(a, a),
        lambda a: linalg.trsm(a, a),
        lambda a: linalg.matrix_power(a, -1),
    ):
        with pytest.raises(np.linalg.LinAlgError, match=f"matrix 1 of the stack is singular: pivot {n - 1} "):
            call(stack)
    with pytest.raises(linalg.LinAlgError, match=f"cholesky: the matrix is not positive definite.* order {n} "):
        linalg.cholesky(stack[1])
    assert linalg.det(stack).tolist() == [1, 0, 1]
    assert [part.tolist() for part in linalg.slogdet(stack[1])] == [0, -np.inf]


@pytest.mark.parametrize("n", [-3, -1, 0, 1, 2, 5, 6])
def test_matrix_power(rng, n):
    a = regular(rng, (2, 5, 5), "float64")
    result = linalg.matrix_power(a, n)
    assert_close(result, np.linalg.matrix_power(a, n), "float64")
    assert not np.shares_memory(np.asarray(result), a)
    whole = values(rng, (4, 4), "int64")
    assert_same(linalg.matrix_power(whole, abs(n)), np.linalg.matrix_power(whole, abs(n)))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: linalg.inv(nd.ones(3)), linalg.LinAlgError, r"inv: .*\(3,\)"),
        (lambda: linalg.det(nd.ones((2, 3))), linalg.LinAlgError, r"det: needs square.*\(2, 3\)"),
        (lambda: linalg.solve(nd.eye(2), nd.ones(3)), ValueError, r"solve: .*\(2, 2\).*\(3,\)"),
        (lambda: linalg.solve(nd.eye(2), 1.0), ValueError, r"solve: .*\(2, 2\).*\(\)"),
        (lambda: linalg.solve(nd.ones((2, 1, 1)), nd.ones((3, 1, 1))), ValueError, "solve: .*batch axes"),
        (lambda: linalg.trsm(nd.eye(2), nd.ones((2, 3)), rightside=True), ValueError, "trsm: .*right"),
        (lambda: linalg.cholesky(nd.eye(2), out=nd.empty((3, 3))), ValueError, "cholesky: out has shape"),
        (lambda: linalg.matrix_power(nd.eye(2), 0.5), TypeError, "matrix_power: .*0.5"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call()
