"""Rank, the pseudo-inverse and least squares do not get worse as a matrix gets longer."""

import numpy as np
import pytest
from matrices import adjoint, assert_close, wide
from support import FLOATS, assert_same, needs_ml_dtypes, values, within_reach

import nd64 as nd
from nd64 import linalg


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_a_faint_column_of_a_million_rows_is_kept(dtype, rng):
    within_reach(10**7)
    a = values(rng, (1_000_000, 3), dtype) * np.float32([1, 0.05, 1e-3])
    b = a @ np.float32([1, 2, 3])
    result = linalg.lstsq(a, b)
    assert [int(result.rank), int(linalg.matrix_rank(a)), int(linalg.matrix_rank(a.T))] == [3, 3, 3]
    for solution in result.solution, linalg.pinv(a) @ b, b @ linalg.pinv(a.T):
        np.testing.assert_allclose(solution, [1, 2, 3], rtol=1e-3)
    np.testing.assert_allclose(nd.matmul(a.T, linalg.lstsq(a.T, np.float32([1, 1, 1])).solution), 1, rtol=1e-3)


def test_repeating_the_rows_of_a_regression_changes_nothing():
    within_reach(10**7)
    a = np.vander(np.linspace(1, 2, 50), 10)  # of condition 2e11
    for copies in 1, 10_000:
        tall = np.tile(a, (copies, 1))
        result = linalg.lstsq(tall, tall.sum(axis=1))
        assert int(result.rank) == int(linalg.matrix_rank(tall)) == 10
        np.testing.assert_allclose(result.solution, 1, rtol=1e-2)


@pytest.mark.parametrize("dtype", [*FLOATS, "float16", pytest.param("bfloat16", marks=needs_ml_dtypes)])
@pytest.mark.parametrize("shape", [(9_000_000, 1), (9_000_000, 2), (512, 2), (4097, 7), (20_000, 140)], ids=str)
def test_repeated_columns_are_dependent_at_any_length(shape, dtype):
    within_reach(shape[0] * shape[1] ** 2)
    a = nd.broadcast_to(nd.asarray(0.7, dtype=getattr(nd, dtype)), shape)
    assert int(linalg.matrix_rank(a)) == int(linalg.matrix_rank(a.T)) == 1
    result = linalg.lstsq(a, a[:, 0])
    assert int(result.rank) == 1
    assert_close(result.solution, np.full(shape[1], 1 / shape[1]), a.dtype, 128 if dtype in FLOATS else 1)


@pytest.mark.parametrize(("rows", "columns", "cutoff"), [(9, 2, 9), (128, 2, 128), (5000, 2, 128), (900, 200, 200)])
def test_the_default_cutoff(rows, columns, cutoff):
    within_reach(rows * columns**2)
    for factor, rank in (0.9, columns - 1), (1.1, columns):
        a = np.eye(rows, columns, dtype="float32")
        a[0, 0] = factor * cutoff * np.finfo("float32").eps
        for x in a, a.T:
            assert int(linalg.matrix_rank(x)) == int(linalg.lstsq(x, x[:, 0]).rank) == rank
            assert (float(linalg.pinv(x)[0, 0]) > 1) == (rank == columns)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", [(513, 1), (5003, 40), (3, 2999), (40, 5003)], ids=str)
def test_values(shape, dtype, rng):
    stack = values(rng, (2, *shape), dtype)
    assert_close(linalg.svdvals(stack), np.linalg.svd(wide(stack), compute_uv=False), stack.real.dtype)
    x = wide(stack) if shape[0] > shape[1] else adjoint(wide(stack))
    inverse = np.linalg.inv(adjoint(x) @ x) @ adjoint(x)  # with such a good condition, closer than NumPy's pinv
    inverse = inverse if shape[0] > shape[1] else adjoint(inverse)
    assert_close(linalg.pinv(stack), inverse, dtype)
    for sides in (), (0,), (50,):
        a, b = stack[0], values(rng, (shape[0], *sides), dtype)
        solution = inverse[0] @ b
        residuals = np.ravel((abs(a @ solution - b) ** 2).sum(axis=0)) if shape[0] > shape[1] else []
        result = linalg.lstsq(a, b)
        assert_close(result.solution, solution, dtype)
        assert_close(result.residuals, residuals, a.real.dtype)
        assert_close(result.singular_values, linalg.svdvals(a), a.real.dtype)


@pytest.mark.parametrize("shape", [(30_000, 5), (3000, 660)], ids=str)
def test_the_bits_do_not_depend_on_the_threads(rng, shape):
    a, found = values(rng, shape, "float64"), []
    for threads in 1, 3:
        with nd.config(threads=threads):
            found.append(linalg.svdvals(a))
    assert_same(*found)


@pytest.mark.parametrize("rows", [40, 4000])
@pytest.mark.parametrize("dtype", FLOATS)
def test_singular_values_that_overflow(dtype, rows, rng):
    a, huge = np.sign(values(rng, (rows, 2), "float64")).astype(dtype), float(np.finfo(dtype).max) / 4
    assert int(linalg.matrix_rank(a * huge)) == 2
    assert linalg.svdvals(a * huge).tolist() == [np.inf, np.inf]
    assert_close(linalg.lstsq(a * huge, a[:, 0] * huge).solution, [1, 0], dtype)
    assert_close(linalg.lstsq(a, a[:, 0] * huge).solution, [huge, 0], dtype)
    np.testing.assert_allclose(linalg.pinv(a * huge) @ (a * huge), np.eye(2), atol=1e-2)


def test_nan_is_named():
    a = np.ones((3, 2000, 2))
    a[1, -1, -1] = np.nan
    for function in linalg.svdvals, linalg.matrix_rank, linalg.pinv:
        with pytest.raises(linalg.LinAlgError, match="matrix 1 of the stack holds NaN or infinity"):
            function(a)
    with pytest.raises(linalg.LinAlgError, match="lstsq: the matrix has NaN or infinity on its right-hand side"):
        linalg.lstsq(a[0], a[1])


def test_square_factors_that_do_not_fit_point_to_the_reduced_ones():
    a = nd.broadcast_to(nd.ones((), dtype=nd.float32), (700_000, 6))
    with nd.config(memory_limit="1GiB"):
        for x in a, a.T:
            with pytest.raises(MemoryError, match=r"svd: .* needs 1.8 TiB .*; full_matrices=False needs less"):
                linalg.svd(x)
        with pytest.raises(MemoryError, match="mode='reduced' needs less"):
            linalg.qr(a, mode="complete")
