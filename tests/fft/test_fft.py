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


ONE_AXIS = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]


@pytest.mark.parametrize("name", ONE_AXIS)
def test_one_axis(name, rng):
    for dtype, n, axis in itertools.product(dtypes_for(name), [None, 1, 5, 12], [0, -1]):
        x = sample(rng, (7, 3, 8), dtype, rng.choice(LAYOUTS))
        check(name, x, n=n, axis=axis, norm=rng.choice(["backward", "ortho", "forward"]))
    check(name, sample(rng, (300, 700), "float32"), axis=0)
    check(name, np.ones((0, 4)))


@pytest.mark.parametrize("name", ["fftn", "ifftn", "rfftn", "irfftn", "fft2", "ifft2", "rfft2", "irfft2"])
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
    with pytest.raises(MemoryError):
        nd.fft.fft(nd.broadcast_to(1.0, 2**50))


@pytest.mark.parametrize("name", ["fft", "rfft", "irfft"])
def test_every_short_length(name, rng, every_machine):
    for n, dtype in itertools.product([*range(1, 140), 254, 256, 512, 1024, 2310, 4096], ["float32", "float64"]):
        check(name, sample(rng, (3, n), dtypes_for(name)[-1 - (dtype == "float32")] if n % 3 else dtype), n=n)


# Even and odd sides of the matrix, the largest radix, and lengths that need a convolution, short or long.
@pytest.mark.parametrize("n", [8192, 4374, 5250, 6561, 127 * 127, 127 * 34, 1009, 2018, 4099, 8198])
@pytest.mark.parametrize("name", ONE_AXIS)
def test_long_and_awkward_lengths(name, n, rng):
    for dtype, (norm, shape, axis) in itertools.product(
        dtypes_for(name), [("backward", (n,), 0), ("ortho", (2, 99), 1), ("forward", (n + 5, 9), 0)]
    ):
        check(name, sample(rng, shape, dtype), n=n, axis=axis, norm=norm)


@pytest.mark.parametrize("n", [6, 7, 262, 5250, 8192])
def test_what_must_be_real_is_taken_and_given_as_real(n, rng):
    real, x = [0] if n % 2 else [0, -1], sample(rng, n, "float64")
    spectrum = np.array(nd.fft.rfft(x))
    assert not spectrum.imag[real].any()
    assert not np.signbit(spectrum.imag[real]).any()
    spectrum.imag[real] = np.nan
    assert_same(nd.fft.irfft(spectrum, n), x, eps=16, scale=4)


@pytest.mark.parametrize("name", ONE_AXIS)
def test_a_line_is_not_disturbed_by_its_neighbours(name, rng):
    x = sample(rng, (5, 24), "float32")
    expected = getattr(nd.fft, name)(x)[2]
    x[1], x[3] = np.nan, 3e38
    assert_same(getattr(nd.fft, name)(x)[2], expected)


@pytest.mark.parametrize("n", [2**20, 10**6, 100_003])
@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_the_error_hardly_grows_with_the_length(n, dtype, rng):
    x = sample(rng, n, dtype)
    expected = np.fft.fft(x.astype(complex))
    assert np.linalg.norm(np.asarray(nd.fft.fft(x)) - expected) < 8 * np.finfo(dtype).eps * np.linalg.norm(expected)


@pytest.mark.parametrize("name", ["fft", "rfft", "irfft"])
@pytest.mark.parametrize("n", [600_000, 200_003])
def test_a_line_larger_than_the_memory_limit(name, n, rng):
    x = sample(rng, n, "float64")
    with nd.config(memory_limit="1MiB"):
        check(name, x, n=n)


@pytest.mark.parametrize("order", ["C", "F"])
def test_against_the_order_of_a_file(order, rng, tmp_path):
    np.save(tmp_path / "x.npy", np.asarray(sample(rng, (700, 3, 300), "float32"), order=order))
    x = np.load(tmp_path / "x.npy", "r")
    for name, axis, spill_dir in itertools.product(["rfft", "ifft"], range(3), [tmp_path, False]):
        expected = np.asarray(getattr(nd.fft, name)(np.array(x), axis=axis))
        out = nd.create(tmp_path / "out.npy", expected.shape, expected.dtype)
        with nd.config(memory_limit="2MiB", spill_dir=spill_dir, threads=1):
            assert_same(getattr(nd.fft, name)(x, axis=axis, out=out), expected)
