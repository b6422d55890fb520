"""Our own exp, log and the like stay within 2 ulp over their whole range."""

import numpy as np
import pytest

import nd64 as nd

pytestmark = [pytest.mark.usefixtures("every_machine"), pytest.mark.filterwarnings("ignore::RuntimeWarning")]

FUNCTIONS = ["exp", "expm1", "log", "log1p", "sin", "cos", "tanh"]
WIDER = {"float32": np.float64, "float64": np.longdouble}  # 64 or 113 bits on every supported platform


def probes(rng, dtype):
    n, info = 6000, np.finfo(dtype)
    any_bits = np.frombuffer(rng.bytes(n * info.dtype.itemsize), dtype)
    spread = [rng.uniform(-limit, limit, n) for limit in (1e-3, 0.7, 3, 40, 110, 750, 2**20)]
    quarter_turns = np.pi / 2 * np.r_[np.arange(1000), rng.integers(600_000, size=n)]
    edges = np.log([float(info.max), float(info.tiny), float(info.smallest_subnormal)])[:, None] + np.linspace(
        -1, 1, 200
    )
    near_one = 1 + 2.0 ** -rng.uniform(0, 54, n) * rng.choice([-1, 1], n)
    return np.concatenate([any_bits, *spread, quarter_turns, edges.ravel(), near_one, -near_one]).astype(dtype)


@pytest.mark.parametrize("dtype", WIDER)
@pytest.mark.parametrize("name", FUNCTIONS)
def test_within_two_ulp(name, dtype, rng):
    x = probes(rng, dtype)
    exact, actual = getattr(np, name)(x.astype(WIDER[dtype])), np.asarray(getattr(nd, name)(x))
    rounded = exact.astype(dtype)
    finite = np.isfinite(rounded)
    np.testing.assert_array_equal(actual[~finite], rounded[~finite])
    ulp = np.spacing(np.nextafter(abs(rounded[finite]), 0, dtype=dtype))
    assert np.max(abs(actual[finite] - exact[finite]) / ulp) <= 2


@pytest.mark.parametrize("dtype", WIDER)
@pytest.mark.parametrize("name", FUNCTIONS)
def test_special_values(name, dtype):
    x = np.array([0.0, -0.0, np.inf, -np.inf, np.nan, {"log": 1, "log1p": -1}.get(name, 0)] * 9, dtype)
    expected, actual = getattr(np, name)(x), np.asarray(getattr(nd, name)(x))
    np.testing.assert_array_equal(actual, expected)
    np.testing.assert_array_equal(np.signbit(actual[expected == 0]), np.signbit(expected[expected == 0]))
