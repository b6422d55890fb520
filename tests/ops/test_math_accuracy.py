"""The elementary functions stay within their bounds over their whole range."""

import numpy as np
import pytest
from support import assert_same

import nd64 as nd

pytestmark = [pytest.mark.usefixtures("every_machine"), pytest.mark.filterwarnings("ignore::RuntimeWarning")]

OURS = ["exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sin", "cos", "tanh"]
GLIBCS = ["arccos", "arccosh", "arcsin", "arcsinh", "arctan", "arctanh", "cbrt", "cosh", "sinh", "tan"]
OF_TWO = ["arctan2", "hypot", "power"]
DTYPES = ["float32", "float64"]
EXACT = np.longdouble  # 64 or 113 bits on every supported platform. NumPy 1.24's float64 tanh is wrong on s390x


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


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", [*OURS, *GLIBCS, *OF_TWO])
def test_within_a_few_ulp(name, dtype, rng):
    x = probes(rng, dtype)
    x = x[~np.isnan(x)]  # whether a signalling one spoils a power of 1 is left open
    operands = [x, rng.permutation(x)] if name in OF_TWO else [x]
    exact = getattr(np, name)(*(one.astype(EXACT) for one in operands))
    actual, rounded = np.asarray(getattr(nd, name)(*operands)), exact.astype(dtype)
    finite = np.isfinite(rounded)
    np.testing.assert_array_equal(actual[~finite], rounded[~finite])
    ulp = np.spacing(np.nextafter(abs(rounded[finite]), 0, dtype=dtype))
    assert np.max(abs(actual[finite] - exact[finite]) / ulp) <= (2 if name in OURS else 4)


def assert_same_with_signs(actual, expected):
    assert_same(actual, expected, eps=4)
    np.testing.assert_array_equal(np.asarray(actual)[~np.isfinite(expected)], expected[~np.isfinite(expected)])
    np.testing.assert_array_equal(np.signbit(actual[expected == 0]), np.signbit(expected[expected == 0]))
    assert not actual[expected == 0].any()


SPECIAL = [0.0, -0.0, np.inf, -np.inf, np.nan, 1, -1, 0.5, -0.5, 2, -2, 3, -3, 4]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", [*OURS, *GLIBCS])
def test_special_values(name, dtype):
    x = np.array(SPECIAL * 3, dtype)
    assert_same_with_signs(getattr(nd, name)(x), getattr(np, name)(x))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", [*OF_TWO, "fmod", "logaddexp", "nextafter", "remainder"])
def test_pairs_of_special_values(name, dtype):
    x, y = np.meshgrid(*[np.array(SPECIAL, dtype)] * 2)
    expected = getattr(np, name)(x, y)
    assert_same_with_signs(getattr(nd, name)(x, y), expected)
    for row, scalar in enumerate(SPECIAL):
        assert_same_with_signs(getattr(nd, name)(x[row], scalar), expected[row])


@pytest.mark.parametrize("dtype", DTYPES)
def test_what_is_exact_stays_so(dtype):
    whole = np.arange(-120, 121).astype(dtype)
    assert_same(nd.exp2(whole), np.ldexp(np.ones_like(whole), whole.astype(int)))
    assert_same(nd.log2(nd.exp2(whole)), whole)
    assert_same(nd.log10(np.array([10**power for power in range(11)], dtype)), np.arange(11, dtype=dtype))
    assert_same(nd.cbrt(whole * whole * whole), whole)
    assert_same(nd.pow(whole, 3), whole * whole * whole)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex_expm1_does_not_cancel(dtype, rng):
    z = (rng.normal(size=(4000, 2)) * 10 ** rng.uniform(-12, 0.5, (4000, 1))).view(complex).astype(dtype)
    exact = np.expm1(z.astype(np.clongdouble))
    assert np.max(abs(np.asarray(nd.expm1(z)) - exact) / abs(exact)) <= 4 * np.finfo(dtype).eps
