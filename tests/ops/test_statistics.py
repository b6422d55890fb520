import itertools
import math

import numpy as np
import pytest
from support import DTYPES, FLOATS, LAYOUTS, REALS, assert_same, sample

import nd64 as nd

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

SMALL = [
    ((), None),
    ((7,), 0),
    ((0, 3), 1),
    ((5, 300), 1),
    ((300, 5), 0),
    ((4, 6, 9), (0, 2)),
    ((4, 6, 9), None),
    ((3, 4), ()),
]
LARGE = [
    ((300_007,), 0), ((100_003, 3), 0), ((100_003, 3), 1), ((3, 100_003), 0), ((3, 100_003), 1), ((601, 4999), 0),
    ((601, 499), 1), ((601, 499), None), ((211, 33, 41), (0, 2)), ((211, 33, 41), 1), ((20_011, 2, 3), 1),
]  # fmt: skip
REDUCTIONS = ["sum", "mean", "var", "std", "min", "max", "argmin", "argmax", "all", "any", "count_nonzero"]


def widened(x):
    return x.astype(np.clongdouble if x.dtype.kind == "c" else np.longdouble) if x.dtype.kind in "fc" else x


def check_reduction(name, x, axis, keepdims):
    function = getattr(np, name)
    if name.startswith("arg") and isinstance(axis, tuple):
        return
    expected = np.asarray(function(x, axis=axis, keepdims=keepdims))
    scale = None
    if name.removeprefix("nan") in ("sum", "mean", "var", "std"):
        wide = x.astype(complex if x.dtype.kind == "c" else float) if x.dtype.kind in "fc" else x
        expected = np.asarray(function(wide, axis=axis, keepdims=keepdims)).astype(expected.dtype)
        scale = (
            function(abs(wide), axis=axis, keepdims=keepdims)
            if name.endswith(("sum", "mean"))
            else abs(expected) + 1e-3
        )
    # NumPy's own float64 error grows with the length; the promised bound is checked against exact sums below.
    eps = 0 if scale is None else 8 + (expected.dtype in ("float64", "complex128")) * math.sqrt(x.size)
    assert_same(getattr(nd, name)(x, axis=axis, keepdims=keepdims), expected, eps=eps, scale=scale)


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize("name", REDUCTIONS)
def test_reductions_match_numpy(name, rng):
    for dtype, (shape, axis) in itertools.product(DTYPES, SMALL):
        check_reduction(name, sample(rng, shape, dtype, rng.choice(LAYOUTS)), axis, bool(rng.integers(2)))


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize(("shape", "axis"), LARGE)
def test_large_reductions_match_numpy(shape, axis, rng):
    for layout in ("c", rng.choice(LAYOUTS[1:])):
        x = sample(rng, shape, rng.choice(["int8", "int64", "float32", "float64", "complex64"]), layout)
        for name in ("sum", "var", "max", "argmin"):
            check_reduction(name, x, axis, False)


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize(
    "name", ["nansum", "nanmean", "nanvar", "nanstd", "nanmin", "nanmax", "min", "argmin", "argmax"]
)
def test_reductions_with_nan(name, rng):
    for dtype, axis in itertools.product([*REALS, "int32", "complex64"], (0, 1, None)):
        x = sample(rng, (9, 700), dtype)
        if x.dtype.kind != "i":
            x[rng.random(x.shape) < 0.2] = x[3] = x[:, 5] = np.nan
        check_reduction(name, x, axis, False)


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize("dtype", DTYPES)
def test_scans_and_products_match_numpy(dtype, rng):
    for shape, axis in [((0, 2), 0), ((5,), 0), ((9, 3), 0), ((9, 70), 1), ((3, 9, 20), 1)]:
        x = sample(rng, shape, dtype, rng.choice(LAYOUTS))
        for ours, name, terms in (
            (nd.cumulative_sum, "cumsum", abs),
            (nd.cumulative_prod, "cumprod", abs),
            (nd.prod, "prod", abs),
        ):
            expected = getattr(np, name)(widened(x), axis).astype(getattr(np, name)(x, axis).dtype)
            assert_same(ours(x, axis=axis), expected, eps=100, scale=getattr(np, name)(terms(x.astype(complex)), axis))


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize(
    ("shape", "axis"), [case for case in LARGE if isinstance(case[1], int)] + [((40, 3, 40_000), 2)]
)
def test_large_scans(shape, axis, rng):
    x = sample(rng, shape, "int16", rng.choice(LAYOUTS))
    expected = np.cumsum(x, axis)
    assert_same(nd.cumulative_sum(x, axis=axis), expected)
    y = nd.astype(x, nd.float64)
    assert_same(nd.cumulative_sum(y, axis=axis, out=y), expected.astype(float))


def test_scans_can_start_from_the_identity():
    assert nd.cumulative_sum([2, 3], include_initial=True).tolist() == [0, 2, 5]
    assert nd.cumulative_prod([[2, 3]], axis=1, include_initial=True).tolist() == [[1, 2, 6]]


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize("dtype", REALS)
def test_sums_stay_within_eight_eps_of_exact(dtype, rng):
    eps = np.finfo(dtype).eps
    for terms in (np.full(200_000, 0.1), np.r_[1, np.full(200_000, 0.4 * eps)], rng.lognormal(0, 5, 200_000)):
        terms = terms.astype(dtype)
        exact = math.fsum(terms.tolist())
        pair = np.stack([terms, terms], axis=1)
        for total in (
            nd.sum(terms),
            nd.sum(pair, axis=0)[1],
            nd.cumulative_sum(terms)[-1],
            nd.cumulative_sum(pair, axis=0)[-1, 0],
        ):
            assert abs(float(total) - exact) <= 8 * eps * exact


@pytest.mark.parametrize("dtype", FLOATS)
def test_results_have_the_same_bits_on_any_number_of_threads(dtype, rng):
    x = nd.asarray(sample(rng, (1200, 900), dtype))

    def results():
        parts = [f(x, axis=axis) for f in (nd.sum, nd.var) for axis in (None, 0, 1)]
        parts += [nd.cumulative_sum(x.ravel()), nd.cumulative_sum(x, axis=0), x.ravel() @ x.ravel()]
        return [part.tobytes() for part in parts]

    with nd.config(threads=1):
        alone = results()
    for threads in (2, 7):
        with nd.config(threads=threads):
            assert results() == alone


@pytest.mark.parametrize(("dtype", "offset"), [("float32", 2.0**23), ("float64", 2.0**52)])
def test_variance_is_free_of_cancellation(dtype, offset):
    x = (np.arange(1_000_000) % 2 + offset).astype(dtype)
    assert float(nd.var(x)) == 0.25
    x[: x.size // 50] = 0  # a sample from the start is far from the mean
    assert float(nd.var(x)) == pytest.approx(float(np.var(x.astype(np.longdouble))), rel=2 * nd.finfo(dtype).eps)
    assert float(nd.std(np.full(100_001, 0.1, dtype))) == 0


def test_products_keep_their_order():
    assert float(nd.prod(nd.tile([2.0, 0.5], 300_000))) == 1
    assert float(nd.prod(nd.concat([[0.0], nd.full(600_000, 2.0)]))) == 0


def test_infinities_survive_compensation():
    x = np.r_[np.ones(1000), np.inf, np.ones(1000)]
    assert (float(nd.sum(x)), float(nd.cumulative_sum(-x)[-1])) == (np.inf, -np.inf)
    assert float(nd.var([1e200, -1e200])) == np.inf


def test_empty_axes():
    x = nd.zeros((0, 2))
    assert [f(x, axis=0).tolist() for f in (nd.sum, nd.prod, nd.all, nd.any)] == [
        [0, 0],
        [1, 1],
        [True] * 2,
        [False] * 2,
    ]
    assert nd.isnan(nd.mean(x))
    assert nd.isnan(nd.var(x))
    for function in (nd.max, nd.argmin, nd.nanmin):
        with pytest.raises(ValueError, match="is empty"):
            function(x, axis=0)


def test_out_may_be_part_of_the_input():
    x = nd.reshape(nd.arange(6.0), (3, 2))
    assert nd.sum(x, axis=0, out=x[0]).tolist() == x[0].tolist() == [6, 9]


@pytest.mark.parametrize(("axis", "error"), [(2, IndexError), (-3, ValueError), ((0, 0), ValueError), (1.0, TypeError)])
def test_bad_axes(axis, error):
    with pytest.raises(error, match="sum: "):
        nd.sum(nd.ones((2, 2)), axis=axis)


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float32", "float64", "complex64"])
def test_rows_of_every_awkward_length(dtype, rng):
    """The lengths lie on both sides of each change of kernel, and leave every kind of remainder."""
    for length in (5, 6, 7, 9, 32, 33, 47, 48, 63, 128, 129, 287, 1055, 4097, 8193, 8449):
        x = sample(rng, (rng.integers(1, 11), length), dtype, rng.choice(["c", "c", "strided", "reversed"]))
        for name in ("sum", "var", "min", "argmax"):
            check_reduction(name, x, 1, False)


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize("mark", [1, np.nan])
def test_the_first_of_equals_wins_whichever_stretch_is_read_first(mark):
    for first, second in [(9000, 12_500), (0, 49_999), (37_439, 37_440), (49_990, 49_999)]:
        x = np.zeros(50_000, np.float32)
        x[[first, second]] = mark
        assert int(nd.argmax(x)) == int(nd.argmin(-x)) == first


def test_a_value_that_a_short_row_reads_twice_counts_once():
    x = np.ones((3, 7), np.float32)
    x[1, 3] = np.inf
    assert nd.sum(x, axis=1).tolist() == [7, np.inf, 7]


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize("length", [3, 16, 1001])
def test_nansum_skips_nan_but_not_opposite_infinities(length):
    x = np.ones((50, length))
    x[0, :2], x[1, :2], x[2, 1] = (np.inf, -np.inf), (np.inf, np.nan), np.nan
    assert_same(nd.nansum(x, 1), np.array([np.nan, np.inf, length - 1, *[length] * 47]))


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize("dtype", ["int8", "float32", "complex128"])
def test_scans_of_short_rows(dtype, rng):
    for shape in (1, 2), (5, 3), (1027, 3), (6, 700), (13, 4099):
        x = sample(rng, shape, "int8").astype(dtype)
        assert_same(nd.cumsum(x, 1), np.cumsum(x, 1))


@pytest.mark.parametrize("size", [1e-30, 1e30])
def test_weighted_values_may_leave_the_range(size):
    x = nd.asarray([size, 3 * size], nd.float32)
    assert nd.average(x, weights=x).item() == pytest.approx(2.5 * size, rel=1e-6, abs=0)
