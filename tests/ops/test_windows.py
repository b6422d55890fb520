"""Reductions over sliding windows, which share their work."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from support import LAYOUTS, assert_same, sample

import nd64 as nd

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

# A shape, the axis and the window's length. They leave runs of every kind, down to a last one of a single window.
CASES = [
    ((1000,), 0, 40),
    ((1023,), 0, 32),
    ((1024,), 0, 32),
    ((3000,), 0, 1300),
    ((75, 17), 0, 11),
    ((60, 5, 20), 0, 49),
    ((7, 200, 3), 1, 33),
    ((20, 130), 1, 64),
    ((45, 1700), 0, 10),
]


def windows(x, length, axis=0):
    return nd.lib.stride_tricks.sliding_window_view(x, length, axis)


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize(("shape", "axis", "length"), CASES)
def test_windows_give_what_their_copies_give(rng, shape, axis, length):
    for dtype in ("bool", "int16", "float16", "float32", "float64", "complex64"):
        view = windows(sample(rng, shape, dtype, rng.choice(LAYOUTS)), length, axis)
        copy, magnitudes = view.copy(), np.asarray(abs(view).sum(-1, dtype=float))
        for name in ("min", "max", "any", "all", "argmax", "count_nonzero"):
            assert_same(getattr(nd, name)(view, axis=-1), np.asarray(getattr(nd, name)(copy, axis=-1)))
        for name, scale in (("sum", magnitudes), ("nanmean", magnitudes / length), ("var", magnitudes**2 / length)):
            assert_same(getattr(nd, name)(view, -1), np.asarray(getattr(nd, name)(copy, -1)), eps=4, scale=scale)


@pytest.mark.parametrize("intruder", [np.nan, np.inf, 1e30])
@pytest.mark.parametrize("name", ["sum", "nansum", "max", "prod"])
def test_a_value_leaves_no_trace_outside_its_windows(name, intruder):
    x = np.ones(2000)
    x[777] = intruder
    assert_same(getattr(nd, name)(windows(x, 50), -1), getattr(np, name)(sliding_window_view(x, 50), -1))


def test_a_part_of_a_window_may_overflow():
    x = np.tile(np.repeat([2.0**1023, -(2.0**1023)], 20), 50)
    assert not windows(x, 40).sum(-1).any()


def test_the_cost_is_not_that_of_every_window():
    totals = windows(nd.arange(2**22), 2**16).sum(-1)  # 2**38 terms
    assert (totals == nd.arange(len(totals)) * 2**16 + 2**15 * (2**16 - 1)).all()


def test_past_the_memory_limit(rng):
    x = rng.integers(-99, 99, (700, 3000))
    with nd.config(memory_limit="4MiB"):
        assert_same(windows(nd.array(x)[::-1], 31).sum(-1), sliding_window_view(x[::-1], 31, 0).sum(-1))
