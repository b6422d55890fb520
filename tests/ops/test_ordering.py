"""Sorting, searching, sets, quantiles and histograms."""

import bisect
import itertools

import numpy as np
import pytest
from support import DTYPES, INTEGERS, LAYOUTS, REALS, assert_same, sample, within_reach

import nd64 as nd


def stable_order(x, axis=-1, descending=False):
    if not descending:
        return np.argsort(x, axis, kind="stable")
    return x.shape[axis] - 1 - np.flip(np.argsort(np.flip(x, axis), axis, kind="stable"), axis)


def check_sorts(x, axis=-1):
    for descending in (False, True):
        order = stable_order(x, axis, descending)
        assert_same(nd.argsort(x, axis=axis, descending=descending), order)
        ordered = nd.sort(x, axis=axis, descending=descending)
        assert (ordered.shape, ordered.tobytes()) == (x.shape, np.take_along_axis(x, order, axis).tobytes())
        for k in {0, min(7, x.shape[axis]), x.shape[axis]} if x.size < 10_000 else {100}:
            values, indices = nd.top_k(x, k, axis=axis, mode="largest" if descending else "smallest")
            assert_same(indices, order.take(range(k), axis))
            assert_same(values, np.asarray(ordered).take(range(k), axis))


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize("dtype", DTYPES)
def test_sorts_match_numpy(dtype, rng):
    for shape, axis in [((0,), 0), ((1,), 0), ((3, 0), 0), ((300,), 0), ((40, 50), 0), ((3, 20, 9), 1), ((5, 90), 1)]:
        check_sorts(sample(rng, shape, dtype, rng.choice(LAYOUTS)), axis)


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize("dtype", [*REALS, "complex128"])
@pytest.mark.parametrize("size", [50, 150_000])
def test_zeros_and_nans_keep_their_order_and_bits(dtype, size, rng):
    x = rng.choice([0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf, 1.5, -2.0], size).astype(dtype)
    check_sorts(x)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("kind", ["normal", "int8", "equal", "clustered", "wide", "outlier"])
def test_long_sorts(kind, threads, rng):
    n = 200_000
    within_reach(100 * n * (kind == "outlier"))
    x = {
        "normal": lambda: rng.standard_normal(n).astype(np.float32),
        "int8": lambda: rng.integers(-128, 128, n).astype(np.int8),
        "equal": lambda: np.full(n, 3.0),
        "clustered": lambda: rng.integers(-5, 5, n) * 2**60 + rng.integers(50, size=n),
        "wide": lambda: rng.integers(2**64, size=n, dtype=np.uint64),
        "outlier": lambda: np.r_[rng.integers(2**20, size=12 * n), 2**62],
    }[kind]()
    with nd.config(threads=threads):
        check_sorts(x)


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize("dtype", DTYPES)
def test_searching_and_sets_match_numpy(dtype, rng):
    for size, layout in zip((0, 1, 30, 700), rng.choice(LAYOUTS, 4), strict=True):
        x, probes = sample(rng, (size,), dtype, layout), sample(rng, (20, 30), dtype, layout)
        probes = np.r_[probes.ravel(), x[:30]].reshape(1, -1)
        for side in ("left", "right"):
            expected = np.searchsorted(np.sort(x), probes, side)
            assert_same(nd.searchsorted(np.sort(x), probes, side=side), expected)
            assert_same(nd.searchsorted(x, probes, side=side, sorter=np.argsort(x)), expected)
        assert_same(nd.isin(probes, x), np.isin(probes, x))
        values, first, inverse, counts = np.unique(x, True, True, True)
        actual = [*nd.unique_all(x), *nd.unique_counts(x), *nd.unique_inverse(x), nd.unique_values(x)]
        for ours, theirs in zip(
            actual, [values, first, inverse, counts, values, counts, values, inverse, values], strict=True
        ):
            assert_same(ours, theirs)


def test_isin_is_exact_for_large_integers():
    x = np.array([2**63 - 1, 2**63 - 2, -1])
    assert nd.isin(x, np.array([2**63 - 2, 2**64 - 1], np.uint64), invert=True).tolist() == [True, False, True]


METHODS = [
    "linear", "lower", "higher", "nearest", "midpoint", "inverted_cdf", "averaged_inverted_cdf",
    "interpolated_inverted_cdf", "hazen", "weibull", "median_unbiased", "normal_unbiased", "closest_observation",
]  # fmt: skip


@pytest.mark.parametrize("method", METHODS)
def test_quantiles_match_numpy(method, rng):
    for dtype, axis, q in itertools.product(["int16", "float64"], [None, 0, (0, 2)], [0.3, [0, 0.26, 0.5, 1], [[0.9]]]):
        if method == "closest_observation" and np.__version__ < "2.1":
            continue  # earlier releases break ties the wrong way
        x, keepdims = sample(rng, (8, 4, 5), dtype, rng.choice(LAYOUTS)), bool(rng.integers(2))
        expected = np.quantile(x, q, axis, method=method, keepdims=keepdims)
        np.testing.assert_allclose(
            nd.quantile(x, q, axis, method=method, keepdims=keepdims), expected, rtol=1e-13, atol=1e-13
        )


@pytest.mark.parametrize("kind", ["normal", "ties"])
def test_quantiles_of_a_line_too_long_to_sort(kind, rng):
    within_reach(2100 * 2101)
    x = rng.standard_normal((2100, 2101)) if kind == "normal" else rng.integers(3, size=(2100, 2101)).astype(float)
    q = [0, 1e-7, 0.333, 0.5, 1]
    assert_same(nd.quantile(x.T, q), np.quantile(x, q), eps=4)
    x[5, 5] = np.nan
    assert nd.isnan(nd.median(x))


def test_median_of_special_lines():
    x = np.array([[1, 2, np.nan], [1, np.inf, np.inf], [-1e308, 0, 1e308]], np.float64)
    assert_same(nd.median(x, axis=1), np.array([np.nan, np.inf, 0]))
    assert_same(nd.median(np.float32([1, 2])), np.float32(1.5))
    assert nd.isnan(nd.median([]))


@pytest.mark.usefixtures("every_machine")
def test_histograms_match_numpy(rng):
    for dtype, size, layout in zip(
        ["uint8", "int64", *REALS], [600_000, 0, 600_000, 90], rng.choice(LAYOUTS, 4), strict=True
    ):
        x, weights = sample(rng, (size,), dtype, layout), rng.integers(9, size=size).astype(float)
        for options in ({}, {"bins": 7, "range": (-1, 50)}, {"bins": [-1, 0, 0, 0.1, 90]}, {"weights": weights}):
            counts, edges = nd.histogram(x, **options)
            assert_same(counts, np.histogram(x, np.asarray(edges), weights=options.get("weights"))[0])
            np.testing.assert_allclose(edges, np.histogram(x, **options)[1], rtol=1e-5, atol=1e-5)
        if dtype == "uint8":
            assert_same(nd.bincount(x, minlength=300), np.bincount(x, minlength=300))
            assert_same(nd.bincount(x, weights), np.bincount(x, weights))
            assert_same(nd.histogram(x, density=True)[0], np.histogram(x, density=True)[0], eps=16)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nd.top_k([1, 2], 3), "k is 3"),
        (lambda: nd.top_k([1, 2], 1, mode="best"), "mode"),
        (lambda: nd.quantile([1], 1.5), r"\[0, 1\]"),
        (lambda: nd.quantile([1], 0.5, method="best"), "method"),
        (lambda: nd.bincount([-1]), "negative"),
        (lambda: nd.histogram([np.nan]), "cannot make"),
        (lambda: nd.histogram([1], [2, 1]), "ascending"),
        (lambda: nd.searchsorted([[1]], 1), "vector"),
        (lambda: nd.sort(1), "axis"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize(("stored", "asked"), [("uint64", "int64"), ("int64", "uint64"), ("uint64", "int8")])
def test_searchsorted_is_exact_between_signed_and_unsigned(stored, asked, side):
    ids = [0, 5, *range(2**62, 2**62 + 100), np.iinfo(stored).max]
    wanted = [
        key for key in (-7, 0, 5, 2**62 + 25, 2**63 - 1, 2**63) if np.iinfo(asked).min <= key <= np.iinfo(asked).max
    ]
    search = getattr(bisect, f"bisect_{side}")
    haystack = nd.asarray(ids, dtype=stored)
    assert nd.searchsorted(haystack, nd.asarray(wanted, dtype=asked), side=side).tolist() == [
        search(ids, key) for key in wanted
    ]
    assert nd.searchsorted(haystack, 2**62 + 25, side=side) == search(ids, 2**62 + 25)


@pytest.mark.parametrize(
    ("dtype", "start"), [("int64", 1_700_000_000 * 10**9), ("int64", -(2**63)), ("uint64", 2**64 - 3001)]
)
def test_histogram_of_integers_that_float64_would_round(dtype, start):
    times, edges = (
        nd.asarray([*range(start, start + stop, step)], dtype=dtype) for stop, step in ((3000, 1), (3001, 1000))
    )
    assert nd.histogram(times, edges)[0].tolist() == [1000, 1000, 1000]
    assert nd.histogram(times[::-1], edges[:-1], weights=nd.full(3000, 2))[0].tolist() == [2000, 2002]
    assert nd.histogram(times, edges, density=True)[0].tolist() == pytest.approx([1 / 3000] * 3)
    assert nd.histogram(times, 1, range=(start + 10, start + 19))[0].tolist() == [10]
    counts, inner = nd.histogram(times, 3)
    below = [min(max(int(edge) - start, 0), 3000) for edge in inner.tolist()[1:-1]]
    assert counts.tolist() == np.diff([0, *below, 3000]).tolist()


def test_histogram_adds_integer_weights_exactly():
    assert nd.histogram([1, 1, 2], 2, weights=[2**62 + 1, -3, 2**53 + 1])[0].tolist() == [2**62 - 2, 2**53 + 1]
    assert nd.histogram([1, 1, 1], 1, weights=[2**53, 2**53, 1])[0].tolist() == [2**54 + 1]


@pytest.mark.parametrize("dtype", INTEGERS)
def test_isin_of_close_integers_anywhere_in_their_range(dtype):
    info = np.iinfo(dtype)
    probes = np.array([info.min, info.min + 1, info.min + 9, 0, 1, 9, info.max - 9, info.max - 1, info.max] * 40, dtype)
    for members in (probes[:2], probes[3:5], probes[7:9], probes[::8], probes[4:5]):
        expected = [probe in members.tolist() for probe in probes.tolist()]
        assert nd.isin(probes, members).tolist() == (~nd.isin(probes, members, invert=True)).tolist() == expected
        assert bool(nd.isin(members[0], members))


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize("dtype", ["float32", "float64", "int8", "uint64"])
@pytest.mark.parametrize("kind", ["random", "ascending", "few values", "mostly NaN"])
def test_top_k_of_lines_that_are_cut_into_segments(rng, dtype, kind):
    x = sample(rng, (600_000,), dtype)
    x = {"random": x, "ascending": np.sort(x), "few values": x % 2 // 1}.get(kind, x)
    if kind == "mostly NaN" and dtype in REALS:
        x[rng.random(x.size) < 0.9999] = np.nan
    for descending in (False, True):
        found = nd.top_k(x, 70, mode="largest" if descending else "smallest")
        assert_same(found.indices, stable_order(x, descending=descending)[:70])
        assert_same(found.values, x[np.asarray(found.indices)])


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize("dtype", ["int8", "uint32", "int64", "float16", "float32", "float64"])
def test_many_short_lines_are_sorted_stably(dtype, rng):
    for length in 1, 2, 3, 17, 32, 49, 96, 97:
        x = rng.choice([0, 1, 2, *([-0.0, -1, np.nan, np.inf] if dtype[0] == "f" else [])], (70, length)).astype(dtype)
        order = np.argsort(x, kind="stable")
        assert_same(nd.argsort(x), order)
        assert_same(nd.argsort(x.T.copy(), 0), order.T)
        assert_same(nd.sort(x), np.take_along_axis(x, order, 1))
        assert_same(nd.argsort(x, descending=True), length - 1 - np.argsort(x[:, ::-1], kind="stable")[:, ::-1])
