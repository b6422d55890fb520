"""The options and methods of the elementwise functions."""

import pickle

import numpy as np
import pytest
from support import LAYOUTS, assert_same, needs_numpy_2, sample

import nd64 as nd

pytestmark = [needs_numpy_2, pytest.mark.filterwarnings("ignore::RuntimeWarning")]

ON_KERNELS = ["add", "multiply", "maximum", "minimum", "fmax", "fmin", "logical_and", "logical_or"]
FOLDS = [
    *((name, dtype) for name in ON_KERNELS for dtype in ("bool", "int8", "float64")),
    *((name, "float64") for name in ("subtract", "hypot", "logaddexp")),
    *((name, "int16") for name in ("bitwise_xor", "gcd")),
]


def assert_agrees(actual, expected):
    assert_same(actual, expected, eps=64, scale=1 + abs(np.asarray(expected, float)))


@pytest.mark.parametrize(("name", "dtype"), FOLDS)
def test_folds(name, dtype, rng):
    ours, theirs = getattr(nd, name), getattr(np, name)
    for layout in LAYOUTS:
        x = sample(rng, (7, 9, 4), dtype, layout)
        for axis in range(3):
            starts = rng.integers(x.shape[axis], size=5)
            assert_agrees(ours.reduce(x, axis), theirs.reduce(x, axis))
            assert_agrees(ours.reduce(x, axis, keepdims=True, initial=1), theirs.reduce(x, axis, None, None, True, 1))
            assert_agrees(ours.accumulate(x, axis), theirs.accumulate(x, axis))
            assert_agrees(ours.reduceat(x, starts, axis), theirs.reduceat(x, starts, axis))
        assert_agrees(ours.outer(x[0], x[1, 1]), theirs.outer(x[0], x[1, 1]))


def test_a_fold_in_numpys_loop_carries_on_across_blocks(rng):
    x = sample(rng, (3_000_000,), "int64")
    assert_same(nd.subtract.reduce(x), np.subtract.reduce(x))
    assert_same(nd.bitwise_xor.accumulate(x.reshape(-1, 3)), np.bitwise_xor.accumulate(x.reshape(-1, 3)))


def test_long_and_short_segments(rng):
    x, starts = sample(rng, (2_000_000,), "int32"), [0, 5, 5, 1_500_000, 7, 1_999_999]
    assert_same(nd.add.reduceat(x, starts), np.add.reduceat(x, starts))


@pytest.mark.parametrize(("name", "dtype"), FOLDS)
def test_at(name, dtype, rng):
    rows, columns = rng.integers(-6, 6, 40), rng.integers(-50, 50, 40)
    keys = [rows, (rows, columns), (slice(1, None, 2), columns), (2, columns[:3]), rows[:6] > 0, 3, rows[:0]]
    for key in keys:
        expected = sample(rng, (6, 50), dtype)
        actual, values = nd.array(expected.T).T, sample(rng, expected[key].shape, dtype)
        for given in values, values.dtype.type(1):
            getattr(np, name).at(expected, key, given)
            getattr(nd, name).at(actual, key, given)
            assert_agrees(actual, expected)


def test_at_of_one_operand_and_of_values_that_overlap():
    x = nd.arange(4)
    nd.negative.at(x, [1, 1, 2])
    nd.add.at(x, [1, 2, 3, 3], x)
    assert x.tolist() == [0, 1, -1, 4]


@pytest.mark.parametrize("index", [[0, 300], [0, -301], np.array([0, 2**64 - 1], np.uint64)])
@pytest.mark.parametrize("repeats", [1, 1000])
def test_a_bad_index_leaves_the_target_as_it_was(index, repeats):
    x = nd.zeros(300)
    for ufunc in nd.add, nd.hypot:
        with pytest.raises(IndexError, match=f"index {index[1]} is out of bounds"):
            ufunc.at(x, np.repeat(index, repeats), 1)
    assert not x.any()


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize("name", ["add", "maximum", "fmin"])
@pytest.mark.parametrize("row", [(), (5,)])
def test_many_updates_of_few_places(name, row, rng):
    for dtype in "int16", "float32", "complex128" if name == "add" else "float64":
        index, values = rng.integers(-50, 40, 300_000), sample(rng, (300_000, *row), "int8").astype(dtype)
        actual, expected = nd.ones((100, *row), dtype), np.ones((100, *row), dtype)
        getattr(nd, name).at(actual, index, values)
        getattr(np, name).at(expected, index, values)
        assert_same(actual, expected)


def test_updates_may_leave_the_range_and_come_back():
    x = nd.zeros(2)
    nd.add.at(x, [0, 0, 1, 0], [1e308, 1e308, 5, -1e308])
    assert x.tolist() == [1e308, 5]


def test_sums_keep_their_accuracy():
    x, total = nd.ones((20_000_000, 2), nd.float32), nd.zeros(1, nd.float32)
    np.add.at(total, nd.zeros(len(x), nd.int8), x[:, 0])
    sums = [total, np.add.reduceat(x, [0]), np.sum(x, 0, where=x > 0), np.nancumsum(x[:, 0])[-1], np.add.reduce(x)]
    assert all((one == len(x)).all() for one in sums)
    assert np.average(x, 0).tolist() == np.average(x, 0, x[:, 0]).tolist() == [1, 1]


@pytest.mark.parametrize("size", [5, 50_000])
def test_options(size, rng):
    x, mask = sample(rng, (size, 2), "int8"), sample(rng, (2,), "bool") | [True, False]
    assert_same(nd.multiply(x, x, dtype="int32"), np.multiply(x, x, dtype="int32"))
    assert_same(nd.add(x, 1, where=mask), np.where(mask, x + 1, 0))
    out = nd.full(x.shape, 7, "int16")
    assert nd.divide(x, 2, (out,), where=mask, casting="unsafe") is out
    assert_same(out, np.where(mask, x / 2, 7).astype("int16"))
    assert nd.abs(x, order="F").flags.f_contiguous
    with pytest.raises(TypeError):
        nd.add(x, 0.5, dtype="int8")


def test_a_ufunc_is_pickled_by_name():
    for ufunc in nd.add, nd.ldexp, nd.special.erf:
        assert pickle.loads(pickle.dumps(ufunc)) is ufunc
