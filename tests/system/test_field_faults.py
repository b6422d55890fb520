"""Cases that other array libraries get wrong, and the products that nd64 exists for."""

import numpy as np
import pytest
from support import native_only

import nd64 as nd
from nd64.linalg import gemm, syrk

large = pytest.mark.large


def ones(shape, dtype, real):
    return nd.ones(shape, dtype=dtype) if real else nd.broadcast_to(nd.ones((), dtype=dtype), shape)


def test_long_float32_reductions():
    assert nd.mean(nd.ones((20_000_000, 2), dtype=nd.float32), axis=0).tolist() == [1, 1]
    assert nd.std(nd.full((10**6, 2), 100, dtype=nd.float32), axis=0).tolist() == [0, 0]


def test_counts_past_the_precision_of_float32():
    x = nd.ones(40_000_000, dtype=nd.float32)
    assert float(nd.cumulative_sum(x)[-1]) == 4e7
    assert nd.histogram(x, bins=2, range=(0, 2))[0].tolist() == [0, 40_000_000]
    assert float(nd.median(x[: 2**24 + 1])) == 1


@native_only
@pytest.mark.parametrize("real", [False, pytest.param(True, marks=large)])
@pytest.mark.usefixtures("either_engine")
def test_the_gram_matrix_of_two_billion_ones(real):
    a = ones((1, 2**31), nd.float32, real)
    assert [product.item() for product in (syrk(a), gemm(a, a, transpose_b=True), a @ a.T)] == [2**31] * 3
    assert float(a[0, : 2**30] @ a[0, : 2**30]) == 2**30


@pytest.mark.parametrize("size", [2**23, pytest.param(2**31 + 5, marks=large)])
@pytest.mark.usefixtures("either_engine")
def test_random_data_meets_the_error_bound(size):
    a = nd.random.default_rng(0).standard_normal((1, size), nd.float32)
    parts = (np.asarray(a)[0, start : start + 2**22].astype(np.float64) for start in range(0, size, 2**22))
    exact = sum(part @ part for part in parts)
    assert abs(syrk(a).item() - exact) <= 128 * nd.finfo(nd.float32).eps * exact


@large
@pytest.mark.usefixtures("either_engine")
def test_a_result_of_more_than_two_billion_elements():
    n = 46400
    a = nd.random.default_rng(0).integers(-9, 9, (n, 40)).astype(nd.float32)
    gram, rows = syrk(a), [0, 23_000, 46_340, n - 1]
    np.testing.assert_array_equal(gram[rows], np.asarray(a)[rows] @ np.asarray(a).T)
    np.testing.assert_array_equal(gram.sum(1, nd.float64), np.asarray(a, float) @ np.asarray(a, float).sum(0))


@native_only
@pytest.mark.parametrize("shape", [pytest.param((30_000, 1024), marks=large), (3000, 512)])
@pytest.mark.usefixtures("either_engine")
def test_sizes_at_which_threaded_syrk_crashes(shape):
    gram = syrk(nd.ones(shape))
    assert float(gram.min()) == float(gram.max()) == shape[1]


@native_only
def test_lengths_and_positions_past_32_bits():
    x = nd.zeros(2**31 + 5, dtype=nd.float32)
    x[-1] = 3
    assert float(nd.linalg.norm(x)) == 3
    x = nd.zeros(2**32 + 5, dtype=nd.uint8)
    x[-1] = 7
    assert int(nd.argmax(x)) == nd.nonzero(x)[0].item() == 2**32 + 4
