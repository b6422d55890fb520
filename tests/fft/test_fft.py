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


@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"])
@pytest.mark.parametrize("n", [1000, 1001, 1009, 2018], ids=["even", "odd", "prime", "twice a prime"])
def test_lines_whose_work_space_does_not_fit(name, n, rng, monkeypatch):
    """Short lines stand in for those that tests/system transforms under a real limit."""
    monkeypatch.setattr("nd64.fft.line_fits", lambda n: False)
    monkeypatch.setattr("nd64.fft._long.PART_POINTS", 256)
    for dtype, (norm, length) in itertools.product(
        dtypes_for(name), [("backward", n), ("ortho", 99), ("forward", n + 5)]
    ):
        check(name, sample(rng, (length, 2), dtype), n=n, axis=0, norm=norm)


@pytest.mark.parametrize("order", ["C", "F"])
def test_against_the_order_of_a_file(order, rng, tmp_path):
    np.save(tmp_path / "x.npy", np.asarray(sample(rng, (700, 3, 300), "float32"), order=order))
    x = np.load(tmp_path / "x.npy", "r")
    for name, axis, spill_dir in itertools.product(["rfft", "ifft"], range(3), [tmp_path, False]):
        expected = np.asarray(getattr(nd.fft, name)(np.array(x), axis=axis))
        out = nd.create(tmp_path / "out.npy", expected.shape, expected.dtype)
        with nd.config(memory_limit="2MiB", spill_dir=spill_dir, threads=1):
            assert_same(getattr(nd.fft, name)(x, axis=axis, out=out), expected)
