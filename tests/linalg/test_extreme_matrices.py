"""An intermediate value does not overflow or underflow where the result fits."""

import math

import numpy as np
import pytest
from matrices import assert_close, regular
from support import FLOATS, assert_same

import nd64 as nd
from nd64 import linalg


@pytest.mark.parametrize("n", [2, 70])
def test_scales_that_float16_cannot_hold(n):
    small, big = np.full((n, n), 2**-10, "float16"), np.eye(n, dtype="float16") * np.float16(256)
    assert_same(linalg.gemm(small, big, alpha=100_000), np.full((n, n), 25_000, "float16"))
    assert_same(linalg.syrk(big * 4, alpha=2**-30), np.eye(n, dtype="float16") / np.float16(1024))
    assert_same(linalg.gemm(small, big, small, beta=2**17), np.full((n, n), 128.25, "float16"))
    assert_same(linalg.gemm(big, -big, big, beta=257), big)
    assert_same(linalg.trsm(big, small, alpha=2**18), np.ones((n, n), "float16"))


@pytest.mark.parametrize("n", [2, 70])
@pytest.mark.parametrize("dtype", ["float32", "complex64"])
@pytest.mark.parametrize("sign", [1, -1])
def test_scales_that_float32_cannot_hold(sign, dtype, n):
    eye, scale = np.eye(n, dtype=dtype), 2.0 ** (160 * sign)
    x = eye * np.float32(2.0 ** (-80 * sign))
    assert_same(linalg.syrk(x, alpha=scale), eye)
    assert_same(linalg.gemm(x, 0 * x, x, beta=scale), eye * np.float32(2.0 ** (80 * sign)))
    assert_same(linalg.trmm(x, x, alpha=scale), eye)


def test_gemm_into_an_out_that_cannot_hold_c():
    out = np.empty((1, 1), "float32")
    assert linalg.gemm([[2.0**65]], [[-(2.0**65)]], [[2.0**130 + 2.0**100]], out=out).item() == 2.0**100


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("n", [2, 40])
def test_determinants_of_unequal_rows(n, dtype, rng):
    a, far = regular(rng, (n, n), dtype), 2.0 ** (np.finfo(dtype).maxexp * 3 // 4)
    scaled = (a * np.resize([far, 1 / far], (n, 1))).astype(dtype)
    for x in scaled, scaled.T:
        assert_close(linalg.det(x), np.linalg.det(a.astype(np.result_type(dtype, float))), dtype)


@pytest.mark.parametrize("dtype", FLOATS)
def test_determinants_near_the_ends_of_the_range(dtype):
    top = 2.0 ** (np.finfo(dtype).maxexp - 1)
    a = np.array([[top, top, 0], [-top, top, 0], [0, 0, 1 / top / 4]], dtype)
    assert_close(linalg.det(a), top / 2, dtype)
    assert_close(linalg.slogdet(a[:2, :2]).logabsdet, 2 * math.log(top) + math.log(2), a.real.dtype)
    far = top**0.75
    assert_close(linalg.det(np.array([[1, 1, 0], [0, 1 / far, far], [0, 0, 1]], dtype)), 1 / far, dtype)


@pytest.mark.parametrize("dtype", ["float16", *FLOATS])
def test_cross(dtype):
    big = 2.0 ** (np.finfo(dtype).maxexp // 2 + 1)
    u, v = np.array([[big, big, 0], [1, 2, 3]], dtype), np.array([[big, big * (1 + 2**-5), 0], [4, 5, 6]], dtype)
    assert_same(linalg.cross(u, v), np.array([[0, 0, big / 32 * big], [-3, 6, -3]], dtype))


def test_a_power_of_float16_whose_square_overflows():
    cycle = np.float16([[0, 512, 0], [0, 0, 512], [2**-18, 0, 0]])
    for power in 3, -3:
        assert_same(linalg.matrix_power(cycle, power), np.eye(3, dtype="float16"))


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_normalised_transforms(dtype):
    big = np.finfo(dtype).max / 4
    x = np.array([[big] * 64, [np.finfo(dtype).tiny] * 64], dtype)
    for result in nd.fft.ifft(x), nd.fft.fft(x, norm="forward"):
        assert_same(result, x * np.eye(1, 64, dtype=dtype))
    assert_same(nd.fft.irfft(x, n=64), x.real * np.eye(1, 64, dtype=x.real.dtype))
