import math

import numpy as np
import pytest
from support import INTEGERS, REALS, assert_same

import nd64 as nd
from nd64.random import default_rng

N = 600_000


def draws(rng):
    floats = [method(N, dtype) for method in (rng.random, rng.standard_normal) for dtype in REALS]
    return [*floats, rng.integers(-5, 10**12, N)]


@pytest.mark.usefixtures("every_machine")
def test_a_seed_gives_the_same_bits_everywhere():
    """These digests hold on every thread count, instruction set and byte order."""
    digests = [int(x.view(f"u{x.itemsize}").sum()) for x in draws(default_rng(1))]
    assert digests == [631645981221110, 15780779720126380128, 1278412500911111, 379153685349009099, 299772911358757382]
    assert default_rng(1).permutation(6).tolist() == [2, 4, 5, 0, 3, 1]


def test_successive_draws_and_blocks_differ():
    rng = default_rng(0)
    assert nd.unique_values(nd.concat([rng.random(N), rng.random(N)])).size == 2 * N


@pytest.mark.parametrize("dtype", REALS)
def test_floats_follow_their_distributions(dtype):
    rng = default_rng(2)
    uniform, normal = (np.asarray(rng.uniform(2, 6, N, dtype=dtype)), np.asarray(rng.normal(5, 3, N, dtype=dtype)))
    noise = 2 / math.sqrt(N)  # four standard errors, at the most
    for t in np.linspace(-3.5, 3.5, 15):
        assert np.mean(uniform < 4 + t / 2) == pytest.approx(0.5 + t / 8, abs=noise)
        assert np.mean(normal < 5 + 3 * t) == pytest.approx((1 + math.erf(t / math.sqrt(2))) / 2, abs=noise)
    assert abs(np.corrcoef(normal[::2], normal[1::2])[0, 1]) < 3 * noise


@pytest.mark.parametrize(("high", "cut"), [(200_000_000, 94_967_296), (3 * 2**62, 2**62)])
def test_integers_are_unbiased(high, cut):
    values = default_rng(3).integers(high, size=N, dtype=nd.uint64)
    assert float(nd.mean(values < cut)) == pytest.approx(cut / high, abs=0.003)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_reach_both_ends(dtype):
    info, rng = np.iinfo(dtype), default_rng(4)
    for low in (info.min, info.max - 2):
        assert nd.unique_values(rng.integers(low, low + 3, 200, dtype)).tolist() == [low, low + 1, low + 2]
    assert rng.integers(info.min, info.max, 99, dtype, endpoint=True).max() > info.max // 2


def test_parameters_broadcast():
    rng = default_rng(5)
    assert rng.integers([0, 10], [[1, 11]]).tolist() == [[0, 10]]
    assert rng.normal([1, 2], 0, (2, 2)).tolist() == [[1, 2], [1, 2]]
    assert rng.random().shape == ()
    out = nd.zeros((4, 4))[:, ::2]
    assert rng.random(out=out).all()


def test_permutations_are_uniform():
    rng = default_rng(6)
    assert_same(nd.sort(rng.permutation(N)), np.arange(N))
    _, counts = np.unique([rng.permutation([1, 2, 3]).tolist() for _ in range(1200)], axis=0, return_counts=True)
    assert len(counts) == 6
    assert counts.min() > 150


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda rng: rng.integers(5, 5), ValueError),
        (lambda rng: rng.integers(0, 257, dtype=nd.uint8), ValueError),
        (lambda rng: rng.normal(0, -1), ValueError),
        (lambda rng: rng.uniform(0, np.inf), ValueError),
        (lambda rng: rng.normal([0, 1], 1, 3), ValueError),
        (lambda rng: rng.random(3, nd.int32), TypeError),
    ],
)
def test_bad_arguments(call, error):
    with pytest.raises(error):
        call(default_rng(0))
