import itertools

import numpy as np
import pytest
from support import LAYOUTS, assert_same, sample

import nd64 as nd


def check(name, x, **options):
    expected = getattr(np.fft, name)(x.astype(complex if x.dtype.kind == "c" else float), **options)
    if x.dtype in ("float32", "complex64"):
        expected = expected.astype("complex64" if expected.dtype.kind == "c" else "float32")
    assert_same(getattr(nd.fft, name)(x, **options), expected, eps=32, scale=abs(expected).max(initial=0))


def dtypes_for(name):
    return ["float32", "float64", "int16"] + ([] if name.startswith(("rfft", "ihfft")) else ["complex64", "complex128"])


@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"])
def test_one_axis(name, rng):
    for dtype, n, axis in itertools.product(dtypes_for(name), [None, 1, 5, 12], [0, -1]):
        x = sample(rng, (7, 3, 8), dtype, rng.choice(LAYOUTS))
        check(name, x, n=n, axis=axis, norm=rng.choice(["backward", "ortho", "forward"]))
    check(name, sample(rng, (300, 700), "float32"), axis=0)
    check(name, np.ones((0, 4)))


@pytest.mark.parametrize("name", ["fftn", "ifftn", "rfftn", "irfftn"])
def test_several_axes(name, rng):
    for dtype, options in itertools.product(dtypes_for(name), [{}, {"axes": (2, 0)}, {"s": (4, 9), "axes": (0, 1)}]):
        check(name, sample(rng, (5, 6, 4), dtype, rng.choice(LAYOUTS)), **options)


@pytest.mark.parametrize("n", [1, 6, 7])
def test_frequencies_and_shifts(n):
    for name in ("fftfreq", "rfftfreq"):
        assert_same(getattr(nd.fft, name)(n, d=0.1), getattr(np.fft, name)(n, 0.1), eps=2)
    x = np.arange(4 * n).reshape(4, n)
    for name, axes in itertools.product(("fftshift", "ifftshift"), (None, 1)):
        assert_same(getattr(nd.fft, name)(x, axes=axes), getattr(np.fft, name)(x, axes))


def test_bad_arguments():
    with pytest.raises(ValueError, match="0 points"):
        nd.fft.fft([1.0], n=0)
    with pytest.raises(TypeError, match="real input"):
        nd.fft.rfft([1j])
    with pytest.raises(MemoryError, match="memory limit"):
        nd.fft.fft(nd.broadcast_to(1.0, 2**40))
