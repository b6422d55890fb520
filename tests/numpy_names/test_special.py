import numpy as np
import pytest
from support import LAYOUTS, REALS, assert_same, sample

import nd64 as nd

scipy = pytest.importorskip("scipy.special")
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize("dtype", ["float16", *REALS])
@pytest.mark.parametrize("name", ["erf", "erfc", "expit"])
def test_elementwise(name, dtype, rng):
    x = np.r_[rng.uniform(-3, 3, 999), rng.standard_normal(99) * 1e-4, 0, 700, -700, np.inf, -np.inf, np.nan]
    x = x.astype(dtype)
    assert_same(getattr(nd.special, name)(x), getattr(scipy, name)(x.astype(float)).astype(dtype), eps=8)


@pytest.mark.parametrize("dtype", ["int16", "float16", *REALS])
@pytest.mark.parametrize("shape", [(5, 3, 4), (300, 200, 2)])
@pytest.mark.parametrize("name", ["softmax", "log_softmax", "logsumexp"])
def test_over_axes(name, shape, dtype, rng):
    x = (sample(rng, shape, dtype) + 1000).astype(dtype)
    for axis in None, 0, -1, (0, 1):
        expected = getattr(scipy, name)(x.astype(np.longdouble), axis).astype(float if dtype == "int16" else dtype)
        scale = abs(expected) + (name == "log_softmax")
        assert_same(getattr(nd.special, name)(x, axis), expected, eps=16, scale=scale)


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize("dtype", REALS)
@pytest.mark.parametrize("name", ["softmax", "log_softmax"])
def test_lines_of_every_length_and_layout(name, dtype, rng):
    for shape in (1, 1), (3000, 3), (70, 127), (70, 257), (17, 9001), (1, 2**18), (1, 2**18 + 1):
        x = sample(rng, shape, dtype, rng.choice(LAYOUTS))
        expected = getattr(scipy, name)(x.astype(np.longdouble), 1).astype(dtype)
        assert_same(getattr(nd.special, name)(x, 1), expected, eps=16)
        assert_same(getattr(nd.special, name)(in_place := nd.array(x.T), 0, out=in_place), expected.T, eps=16)


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize("length", [2, 300])
@pytest.mark.parametrize("name", ["softmax", "log_softmax"])
def test_lazy_and_stored_lines_agree_on_special_values(name, length):
    x = np.full((7, length), -np.inf, np.float32)
    x[:, :2] = [0, -np.inf], [-np.inf, -np.inf], [np.inf, 1], [np.nan, 1], [0, -50], [3e38, -3e38], [0, -100]
    function = getattr(nd.special, name)
    np.testing.assert_allclose(function(x, 1), function(nd.lazy(x), 1), rtol=1e-6, atol=1e-44)


def test_infinities_and_nan():
    x = np.array([[0, -np.inf], [-np.inf, -np.inf], [np.inf, 1], [np.nan, 1]])
    assert_same(nd.special.logsumexp(x, 1), np.array([0, -np.inf, np.inf, np.nan]))
    assert nd.special.softmax(x[0]).tolist() == [1, 0]
    assert nd.special.logsumexp(x[:0]) == -np.inf


def test_a_small_term_beside_a_large_one_is_not_lost():
    x = np.array([0, -50.0])
    assert_same(nd.special.logsumexp(x), np.exp(x[1]), eps=4)
    assert_same(nd.special.log_softmax(x), np.array([-np.exp(-50), -50]), eps=4)


def test_logsumexp_with_weights(rng):
    x, weights = rng.standard_normal((2, 6, 5))
    x[0, 0], weights[0, 0] = np.inf, 0
    options = {"axis": 1, "b": weights, "keepdims": True, "return_sign": True}
    for ours, theirs in zip(nd.special.logsumexp(x, **options), scipy.logsumexp(x, **options), strict=True):
        assert_same(ours, theirs, eps=256, scale=1)
