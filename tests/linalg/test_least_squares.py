import numpy as np
import pytest
from matrices import adjoint, assert_close, conditioned, wide
from support import FLOATS, assert_same, values, within_reach

import nd64 as nd
from nd64 import linalg

SHAPES = [(30, 30), (50, 20), (20, 50), (9001, 16), (9001, 30), (30, 3001)]


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("share", [0, 0.3, 0.7, 1])
def test_the_solution_is_as_good_as_the_condition_allows(rng, shape, dtype, share):
    eps = float(np.finfo(dtype).eps)
    condition = (256 * eps) ** -share  # up to half the default cutoff
    a = conditioned(rng, shape, dtype, condition)
    vh = np.linalg.svd(wide(a), full_matrices=False)[2]
    exact = adjoint(vh) @ np.stack([np.ones(len(vh)), *np.eye(len(vh))[[0, -1]]], axis=1)
    b = (wide(a) @ exact).astype(dtype)
    result = linalg.lstsq(a, b)
    x, lengths = wide(result.solution), np.linalg.norm(exact, axis=0)
    assert int(result.rank) == min(shape)
    assert (np.linalg.norm(wide(a) @ x - b, axis=0) <= 30 * eps * lengths).all()
    assert (np.linalg.norm(x - exact, axis=0) <= 30 * eps * condition * lengths).all()


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_zero_and_repeated_rows_and_columns(rng, shape, dtype):
    a, b = values(rng, shape, dtype), values(rng, (shape[0], 2), dtype)
    a[0] = a[:, 0] = 0
    a[:, 5] = a[:, 4]
    a[5] = a[4]
    solution, _, rank, _ = np.linalg.lstsq(wide(a), wide(b), rcond=1e-9)
    result = linalg.lstsq(a, b)
    assert int(result.rank) == rank == min(shape) - 2
    assert_close(result.solution, solution, dtype, 1000)
    assert_same(linalg.lstsq(0 * a, b).solution, np.zeros_like(solution, dtype))
    assert_same(linalg.lstsq(a, 0 * b).solution, np.zeros_like(solution, dtype))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("ridge", [0.5, 3000])
def test_ridge(rng, shape, dtype, ridge):
    a, b = values(rng, shape, dtype), values(rng, shape[0], dtype)
    u, s, vh = np.linalg.svd(wide(a), full_matrices=False)
    expected = adjoint(vh) @ (s / (s**2 + ridge) * (adjoint(u) @ b))
    result = linalg.lstsq(a, b, ridge=ridge)
    assert_close(result.solution, expected, dtype, 300)
    assert_close(result.singular_values, s, a.real.dtype)
    distance = np.linalg.norm(wide(a) @ expected - b)
    assert_close(result.residuals, [distance**2] * (shape[0] > shape[1]), a.real.dtype)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", [(3001, 20), (20, 3001)], ids=str)
@pytest.mark.parametrize("power", [0.9, 1, 1.5])
def test_the_residual_stays_small_with_no_cutoff(rng, shape, dtype, power):
    eps = float(np.finfo(dtype).eps)
    a = conditioned(rng, shape, dtype, eps**-power)
    b = a @ values(rng, shape[1], dtype)
    x = wide(linalg.lstsq(a, b, rcond=1e-300).solution)
    assert np.linalg.norm(x) < 1000
    assert np.linalg.norm(wide(a) @ x - b) <= 30 * eps * np.linalg.norm(x)


def test_a_ridge_keeps_columns_that_the_cutoff_would_drop():
    a = np.float32([[1, 0], [0, 1e-8], [0, 0]])
    result = linalg.lstsq(a, np.float32([0, 1, 0]), ridge=1e-6)
    assert int(result.rank) == 1
    assert_close(result.solution, [0, 1e-2], "float32")


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", [(50, 3), (3, 50), (3000, 3), (3, 3000)], ids=str)
def test_any_scale(rng, shape, dtype):
    a, b, info = np.sign(values(rng, shape, "float64")).astype(dtype), np.ones(shape[0], dtype), np.finfo(dtype)
    x = wide(a)  # whose Gram matrix is exact
    expected = np.linalg.solve(x.T @ x, x.T @ b) if len(x) > 3 else x.T @ np.linalg.solve(x @ x.T, b)
    huge, tiny = 2.0 ** (info.maxexp - 2), 2.0 ** (info.minexp + 2)
    for a_scale, b_scale in (huge, huge), (tiny, tiny), (1, huge), (huge, 2.0**40), (tiny, 1), (2.0**-60, 2.0**-20):
        assert_close(linalg.lstsq(a * a_scale, b * b_scale).solution, expected * (b_scale / a_scale), dtype, 300)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("columns", [3, 20])
def test_repeating_the_rows_a_million_times(rng, dtype, columns):
    within_reach(10**8)
    rows, copies = columns + 4, 10**6 if columns == 3 else 50_000
    a, b = conditioned(rng, (rows, columns), dtype, 10), values(rng, rows, dtype)
    solution, residuals, _, singular_values = np.linalg.lstsq(wide(a), wide(b), rcond=None)
    result = linalg.lstsq(np.tile(a, (copies, 1)), np.tile(b, copies))
    assert_close(result.solution, solution, dtype, 300)
    assert_close(result.residuals, residuals * copies, dtype)
    assert_close(result.singular_values, singular_values * copies**0.5, dtype, 30)


def test_the_bits_depend_on_neither_the_threads_nor_the_memory(rng):
    within_reach(10**8)
    a, b, found = values(rng, (150_000, 40), "float32"), values(rng, 150_000, "float32"), []
    for threads, limit in (1, "1GiB"), (3, "200KiB"):
        with nd.config(threads=threads, memory_limit=limit):
            found.append(linalg.lstsq(a, b).solution)
    assert_same(*found)


@pytest.mark.parametrize("shape", [(9, 3), (3, 9), (3000, 3), (3, 3000)], ids=str)
def test_nan_is_named_on_either_side(shape):
    a, b = np.ones(shape), np.ones(shape[0])
    with pytest.raises(linalg.LinAlgError, match="lstsq: the matrix has NaN or infinity on its right-hand side"):
        linalg.lstsq(a, b * np.inf)
    a[-1, -1] = np.nan
    with pytest.raises(linalg.LinAlgError, match="lstsq: the matrix holds NaN or infinity"):
        linalg.lstsq(a, b)


@pytest.mark.parametrize("ridge", [-1, np.nan, np.inf])
def test_a_bad_ridge(ridge):
    with pytest.raises(ValueError, match="lstsq: ridge must be finite and not negative"):
        linalg.lstsq(np.eye(2), np.ones(2), ridge=ridge)
