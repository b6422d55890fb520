import numpy as np
import pytest
from support import DTYPES, INTEGERS, LAYOUTS, assert_same, sample

import nd64 as nd


def random_entry(rng, extents):
    extent = extents[0] if extents else 1
    bound = lambda: rng.choice([None, int(rng.integers(-extent - 2, extent + 3))])  # noqa: E731
    return [
        lambda: int(rng.integers(-extent - 1, extent + 1)),
        lambda: slice(bound(), bound(), rng.choice([None, 1, 2, -1, -3])),
        lambda: slice(None),
        lambda: rng.choice([None, Ellipsis, None, Ellipsis, True, False]),
        lambda: rng.integers(-extent, max(extent, 1), [(), (2,), (3, 1), (1, 2), (0,)][rng.integers(5)]),
        lambda: rng.integers(0, extent + 1, 2).astype(rng.choice(INTEGERS)),
        lambda: rng.integers(0, max(extent, 1), 2).tolist(),
        lambda: rng.random(extents[: rng.integers(1, 3)]) < 0.6,
    ][rng.integers(8)]()


@pytest.mark.filterwarnings("error::DeprecationWarning")
@pytest.mark.parametrize("seed", range(4))
def test_random_keys_read_and_write_as_in_numpy(seed):
    rng = np.random.default_rng(seed)
    for _ in range(1500):
        shape = tuple(rng.choice([0, 1, 2, 3, 4, 5, 5, 5], rng.integers(5)).tolist())
        a = sample(rng, shape, rng.choice(DTYPES), rng.choice(LAYOUTS))
        key = tuple(random_entry(rng, shape[axis:]) for axis in range(rng.integers(len(shape) + 2)))
        try:
            expected = a[key]
        except (IndexError, DeprecationWarning):
            with pytest.raises(IndexError):
                nd.asarray(a)[key]
            continue
        assert_same(nd.asarray(a)[key], expected)
        values = sample(rng, np.shape(expected)[rng.integers(np.ndim(expected) + 1) :], a.dtype)
        x, a = nd.array(a), a.copy()
        x[key] = a[key] = values
        assert_same(x, a)


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64", "complex128"])
def test_large_selections(dtype, rng):
    a = sample(rng, (3001, 101), dtype, rng.choice(LAYOUTS))
    x, mask = nd.asarray(a), rng.random(a.shape) < 0.4
    rows, cols = rng.integers(-3001, 3001, 40_000), rng.integers(101, size=40_000)
    for key in (mask, mask[:, 0], rows[:5000], (rows, cols), (slice(None), cols[:200])):
        assert_same(x[key], a[key])
        y, b = nd.array(a), a.copy()
        y[key] = b[key] = sample(rng, a[key].shape, dtype)
        assert_same(y, b)
    for ours, theirs in zip(nd.nonzero(a), np.nonzero(a), strict=True):
        assert_same(ours, theirs)
    assert_same(nd.take(x.reshape(1, -1), [0, 0], axis=0), a.reshape(1, -1)[[0, 0]])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_take(layout, rng):
    a = sample(rng, (4, 5, 6), "int32", layout)
    for axis in (0, 1, -1):
        indices = rng.integers(-4, 4, (2, 3))
        assert_same(nd.take(a, indices, axis=axis), np.take(a, indices, axis))
        order = np.argsort(a, axis).take([0, 1], axis)
        assert_same(nd.take_along_axis(a, order, axis=axis), np.take_along_axis(a, order, axis))
    assert_same(nd.take(a, [119, 7]), np.take(a, [119, 7]))


def test_many_index_arrays(rng):
    a = sample(rng, (2, 3) * 5, "int32", "reversed")
    key = (slice(None), *(rng.integers(-2, 2, 7) for _ in range(8)))
    x = nd.asarray(a.copy()[::-1])
    assert_same(nd.asarray(a)[key], a[key])
    expected = np.array(x)
    x[key] = expected[key] = 5
    assert_same(x, expected)


def test_slices_are_views_and_elements_are_copies():
    x = nd.arange(4)
    x[1:][0] = 9
    x[0], x[3] = x[3], x[0]
    assert x.tolist() == [3, 9, 2, 0]


def test_assignment_reads_everything_before_it_writes():
    x = nd.asarray([2, 0, 1])
    x[x] = x
    assert x.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "key", [3, -4, 10**30, [0, 3], np.array([2**64 - 1], np.uint64), 1.0, [0.0], "a", (0, 0), [True]]
)
def test_a_bad_index_raises_and_writes_nothing(key):
    x = nd.zeros(3)
    with pytest.raises(IndexError):
        x[key]
    with pytest.raises(IndexError):
        x[key] = 1
    assert not x.any()


@pytest.mark.parametrize("key", [0, slice(None), [0], np.array([True, False])])
def test_read_only_arrays_refuse_writes(key):
    with pytest.raises(ValueError, match="read-only"):
        nd.broadcast_to(nd.zeros(1), (2,))[key] = 1


@pytest.mark.parametrize(
    ("value", "error"), [(256, OverflowError), (-1, OverflowError), (np.nan, ValueError), (1j, TypeError)]
)
def test_python_values_must_fit(value, error):
    with pytest.raises(error):
        nd.zeros(2, dtype=nd.uint8)[0] = value


@pytest.mark.parametrize("axis", [0, 1, -1])
@pytest.mark.parametrize("shape", [(300, 700), (3, 40_000), (40, 9, 600)])
def test_the_last_duplicate_wins_on_any_threads(shape, axis, rng):
    index, values = rng.integers(3, size=shape), rng.random(shape)
    ours, theirs = nd.zeros(shape), np.zeros(shape)
    with nd.config(threads=4):
        nd.put_along_axis(ours, index, values, axis)
    np.put_along_axis(theirs, index, values, axis)
    assert_same(ours, theirs)
