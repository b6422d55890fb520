"""Results that fit their dtype, though a plain way to them would overflow, underflow or lose digits."""

import math
import statistics
from fractions import Fraction

import numpy as np
import pytest
from support import COMPLEXES, INTEGERS, REALS, assert_same, needs_ml_dtypes, sample

import nd64 as nd
from nd64 import _core

LARGEST = float(np.finfo(np.float64).max)
SMALLEST = 5e-324
SMALL_FLOATS = ["float16", pytest.param("bfloat16", marks=needs_ml_dtypes)]


def close_to(expected, eps=4):
    return pytest.approx(expected, rel=eps * 2.0**-52, abs=0)


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize("unit", [1e308, 1e308 - 1e308j])
def test_sums_whose_regrouped_terms_overflow(unit):
    x = nd.asarray(np.tile([unit, -unit], 100_000))
    assert_same(nd.cumulative_sum(x), np.tile([unit, 0], 100_000))
    for function in (nd.sum, nd.mean, nd.nansum, nd.nanmean):
        assert function(x).item() == 0
    for columns in (2, 8, 40, 1000):
        rows = x.reshape(-1, columns)
        assert not rows.sum(axis=1).any()
        assert not rows.T.copy().mean(axis=0).any()
        assert rows.mean(axis=0).tolist() == close_to([unit, -unit] * (columns // 2))


@pytest.mark.usefixtures("every_machine")
def test_totals_may_leave_the_range_and_come_back():
    x = [1e308, 1e308, -1e308, -1e308, 1e-308]
    assert nd.cumulative_sum(x).tolist() == [1e308, math.inf, 1e308, 0, 1e-308]
    assert nd.sum(x).item() == 1e-308
    assert nd.mean([LARGEST] * 7).item() == close_to(LARGEST, 1)
    assert nd.nanmean([LARGEST, math.nan, LARGEST]).item() == LARGEST
    assert nd.sum([[1e308, 1e308, -math.inf], [1e308, 1e308, 1], [1, 2, 3]], axis=1).tolist() == [
        -math.inf,
        math.inf,
        6,
    ]
    assert nd.isnan(nd.sum([1e308, 1e308, math.nan]))


def test_overflow_in_merging_the_chunks_of_a_sum():
    assert nd.mean(nd.full(600_000, 1e303)).item() == close_to(1e303)


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize("columns", [1, 20])
def test_a_scan_in_place_keeps_its_input_for_a_second_try(columns):
    x = nd.ones((100_000 // columns, columns))
    x[-4:] = nd.asarray([1e308, 1e308, -1e308, -1e308])[:, None]
    expected = nd.cumulative_sum(x, axis=0)
    assert_same(nd.cumulative_sum(x, axis=0, out=x), expected)
    assert x[-5:-1, -1].tolist() == [len(x) - 4, 1e308, math.inf, 1e308]


@pytest.mark.usefixtures("every_machine")
def test_products_may_leave_the_range_and_come_back():
    big = 2.0**1000
    assert nd.cumulative_prod([big, big, 3, 1 / big, 1 / big]).tolist() == [big, math.inf, math.inf, 3 * big, 3]
    assert nd.prod([SMALLEST, SMALLEST, 5, big, big]).item() == 5 * 2.0**-148
    assert nd.prod([big * 1j, big * 1j, 1 / big, 1 / big]).item() == -1
    assert nd.prod([big, big, 0]).item() == 0
    assert nd.prod([1 / big, 1 / big, -math.inf]).item() == -math.inf
    assert nd.prod(nd.asarray([2.0**-100] * 50 + [2.0**100] * 50, dtype=nd.float32)).item() == 1
    assert nd.prod(nd.full(10_000, 0.9)).item() == 0


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize("first", [2.0**600, 2.0**-600])
@pytest.mark.parametrize("rows", [1, 9, 40_000])
def test_one_line_of_many_products_leaves_the_range(first, rows):
    x = np.full((rows, 6), 2.0)
    x[-1] = first, first, 3, 1 / first, 1 / first, 5
    for lines, axis in (x, 1), (x.T.copy(), 0):
        assert nd.prod(lines, axis).tolist() == [64] * (rows - 1) + [15]
        nd.cumprod(in_place := nd.array(lines), axis, out=in_place)
        assert in_place.take(4, axis).tolist() == [32] * (rows - 1) + [3]


@pytest.mark.parametrize("dtype", COMPLEXES)
def test_complex_products_have_the_same_bits_on_every_instruction_set(dtype, rng):
    x = nd.asarray(np.exp(1j * rng.random((300, 37))).astype(dtype))
    usual, results = _core.isa(), set()
    try:
        for isa in _core.supported_isas():
            _core.set_isa(isa)
            parts = [f(x, axis=axis) for f in (nd.prod, nd.cumulative_prod) for axis in (0, 1)]
            parts += [nd.prod(x), nd.cumulative_prod(x.ravel()), x * x[::-1], nd.square(x), x / x[::-1]]
            results.add(b"".join(part.tobytes() for part in parts))
            assert not (x * x.conj()).imag.any()
    finally:
        _core.set_isa(usual)
    assert len(results) == 1


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize("size", [1e200, 1e-200, 1e-160, LARGEST, SMALLEST])
def test_the_deviation_of_huge_and_tiny_values(size):
    assert nd.std([size, -size]).item() == close_to(size)
    assert nd.std([size * 1j, -size * 1j] * 500).item() == close_to(size)
    assert nd.nanstd([size, math.nan, -size]).item() == close_to(size)
    assert nd.nanstd([size * 1j, math.nan, -size * 1j]).item() == close_to(size)
    assert nd.std([size] * 3).item() == 0


@pytest.mark.usefixtures("every_machine")
def test_each_line_of_a_deviation_has_its_own_scale(rng):
    x, scales = 10 + sample(rng, (20_000, 5), "float64"), 2.0 ** np.array([-1000, -520, 0, 520, 1015])
    expected = np.asarray(nd.std(x, axis=0, ddof=1)) * scales
    assert_same(nd.std(x * scales, axis=0, ddof=1), expected, eps=4)
    assert_same(nd.std((x * scales).T.copy(), axis=1, ddof=1), expected, eps=4)
    assert nd.var([1e154, -1e154] * 100).item() == close_to(1e308)
    assert nd.std([1e-300, -1e-300, 1, -1, 1e300, -1e300]).item() == close_to(1e300 / math.sqrt(3))


def test_statistics_of_integers_that_float64_cannot_tell_apart():
    for dtype, first in (("int64", 2**62), ("int64", -(2**63)), ("uint64", 2**64 - 10)):
        x = np.array([[first + 1, first + 3, first + 8], [1, 3, 8]], dtype)
        assert nd.var(x, axis=1).tolist() == close_to([statistics.pvariance([1, 3, 8])] * 2)
        assert nd.nanstd(x[0]).item() == close_to(statistics.pstdev([1, 3, 8]))
        assert nd.mean(x[0]).item() == close_to(first)
        assert not nd.allclose(x[0, :1], x[0, 1:2], rtol=0, atol=1)
        assert nd.allclose(x[0, :1], x[0, 1:2], rtol=0, atol=2)
    assert nd.median([-(2**62), 2**62 + 1]).item() == 0.5
    assert nd.quantile([-(2**63), 2**63 - 1], [0, 0.5, 1]).tolist() == [-(2.0**63), -0.5, 2.0**63]


def test_quantiles_between_distant_values():
    assert nd.median(np.array([-128, 127], np.int8)).item() == -0.5
    assert nd.quantile([-LARGEST, LARGEST], [0.25, 0.5]).tolist() == close_to([-LARGEST / 2, 0])
    assert nd.median([LARGEST, LARGEST]).item() == LARGEST


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize(
    ("dtype", "value", "decimals", "expected"),
    [
        ("float16", 2, 5, 2),
        ("float16", 700.5, 5, 700.5),
        ("float16", 700.5, -5, 0),
        ("float16", 1016, -1, 1020),
        ("float32", 3e38, 2, 3e38),
        ("float32", 1.26e-40, 41, 1.3e-40),
        ("float32", 1.5, -39, 0),
        ("float64", 1e304, 5, 1e304),
        ("float64", 1.5, 400, 1.5),
        ("float64", SMALLEST, 10**30, SMALLEST),
        ("float64", 1.26e-320, 321, 1.3e-320),
        ("float64", LARGEST, -400, 0),
        ("float64", math.inf, -400, math.inf),
        ("float64", math.nan, 2, math.nan),
        ("complex64", 3e38 + 0.26j, 1, 3e38 + 0.3j),
        ("complex128", 0.26 - 1e304j, 1, 0.3 - 1e304j),
        ("int64", 2**62 + 15, -1, 4611686018427387920),
        ("int64", -(2**63), -18, -9 * 10**18),
        ("uint64", 2**64 - 2, -1, 2**64 - 6),
        ("uint64", 2**63, -19, 10**19),
        ("uint64", 2**64 - 1, -400, 0),
    ],
)
def test_rounding_to_decimal_places(dtype, value, decimals, expected):
    x = nd.full(37, value, dtype=dtype)
    for rounded in (x.round(decimals), round(x, decimals), np.round(x, decimals), x.round(decimals, out=x)):
        assert_same(rounded, np.full(37, expected, dtype))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_round_as_python_s_do(dtype, rng):
    limits = np.iinfo(dtype)
    x = np.r_[rng.integers(limits.min // 2, limits.max // 2, 200, dtype), np.array([5, 15, 25, 50], dtype)]
    for decimals in range(-21, 2):
        assert nd.asarray(x).round(decimals).tolist() == [round(value, decimals) for value in x.tolist()]


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize("dtype", REALS)
def test_floats_round_to_the_nearest_decimal_unless_they_stand_for_a_half(dtype, rng):
    x = (rng.standard_normal(400) * 10.0 ** rng.integers(-2, np.finfo(dtype).precision + 2, 400)).astype(dtype)
    for decimals in (-2, 1, 3):
        for value, rounded in zip(x, np.asarray(nd.asarray(x).round(decimals)), strict=True):
            unit = Fraction(10) ** -decimals
            below = Fraction(float(value)) // unit * unit
            nearest, half = (
                x.dtype.type(float(y)) for y in (round(Fraction(float(value)), decimals), below + unit / 2)
            )
            assert rounded == nearest or (nearest != value == half and rounded == np.round(value, decimals))
    halves = np.array([0.15, 0.25, 0.35, -0.45, -0.01], dtype)
    assert nd.asarray(halves).round(1).tobytes() == np.array([0.2, 0.2, 0.4, -0.4, -0.0], dtype).tobytes()


@pytest.mark.parametrize("name", SMALL_FLOATS)
def test_python_scalars_meet_small_floats_in_float32(name, rng):
    dtype = getattr(nd, name)
    x = nd.astype(sample(rng, (200,), "float32"), dtype)
    for function in (nd.add, nd.subtract, nd.multiply, nd.divide, nd.remainder, nd.floor_divide, nd.hypot, nd.pow):
        for scalar in (0.1, 2049, 100_000, 1e-9):
            wide = x.astype(nd.float32)
            for ours, exact in (
                (function(x, scalar), function(wide, scalar)),
                (function(scalar, x), function(scalar, wide)),
            ):
                assert ours.dtype == dtype
                assert_same(ours.astype(nd.float32), exact.astype(dtype).astype(nd.float32))


def test_scalars_beyond_float16():
    assert (nd.full(70_000, 0.5, dtype=nd.float16).sum() / 70_000).item() == 0.5
    assert_same(nd.asarray([0.25], dtype=nd.float16) * 100_000, np.array([25_000], np.float16))


@pytest.mark.parametrize("name", ["float32", "complex64", pytest.param("bfloat16", marks=needs_ml_dtypes)])
def test_scalars_beyond_float32(name):
    x = nd.asarray([2.0**-100, 0], dtype=getattr(nd, name))
    assert ((x * 2**200).dtype, (x * 2**200).tolist()) == (x.dtype, [2.0**100, 0])
    x /= 2.0**-200
    assert x.tolist() == [2.0**100, 0]


@pytest.mark.parametrize("name", [*SMALL_FLOATS, "float32"])
def test_a_scalar_compares_as_it_would_be_stored_but_is_never_zero_or_infinite(name):
    dtype = getattr(nd, name)
    largest = nd.finfo(dtype).max
    for scalar in (0.1, 2049, 1 + 2**-11 + 2**-40, largest * (1 + 2**-30)):
        x = nd.asarray([scalar], dtype=dtype)
        assert (x == scalar) & (x <= scalar) & (scalar <= x)
        assert nd.where(False, x, scalar) == nd.clip(x * 0, scalar, scalar) == x
    x = nd.asarray([0, largest, math.inf], dtype=dtype)
    assert (x < 1e-50).tolist() == [True, False, False]
    assert (x > 2 * largest).tolist() == [False, False, True]
    assert not ((x == 1e-50) | (x == 2 * largest)).any()


def test_differences_of_float16_are_not_rounded_on_the_way():
    assert_same(nd.diff(np.array([-40_000, 40_000, 60_000], np.float16), n=2), np.array([-60_000], np.float16))
    assert not nd.allclose(np.float16([0]), np.float16([6e-8]), rtol=0, atol=4e-8)
    assert not nd.allclose([0j], [LARGEST * (1 + 1j)])


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize("dtype", COMPLEXES)
def test_complex_division_at_the_ends_of_the_range(dtype):
    limits = np.finfo(dtype)
    for size in (2.0 ** (limits.maxexp - 1), float(limits.smallest_subnormal)):
        z = nd.full(9, size + size * 1j, dtype=dtype)
        assert ((z / z).tolist(), (z / z.conj()).tolist()) == ([1] * 9, [1j] * 9)
        assert nd.abs(z)[0].item() == pytest.approx(
            size * math.sqrt(2), rel=float(limits.eps), abs=float(limits.smallest_subnormal)
        )
    assert nd.reciprocal(
        nd.asarray(2.0 ** (limits.maxexp - 1) * (1 + 1j), dtype=dtype)
    ).item() == 2.0**-limits.maxexp * (1 - 1j)


def test_complex_division_by_zero_and_infinity():
    parts = [0.0, -0.0, 1.0, -2.0, math.inf, math.nan]
    z = np.array([complex(re, im) for re in parts for im in parts])
    with np.errstate(all="ignore"):
        assert_same(nd.divide(z[:, None], z).view(nd.float64), (z[:, None] / z).view(np.float64), eps=2)


@pytest.mark.parametrize(
    ("start", "stop", "num", "dtype"),
    [
        (0, 2**63 - 1, 2, "int64"),
        (2**53 + 1, 2**53 + 5, 2, "int64"),
        (2**63 - 1, -(2**63), 1001, "int64"),
        (0.0, 2**64 - 1, 7, "uint64"),
        (2**31 - 1, -(2**31), 2**20 + 9, "int32"),
    ],
)
def test_linspace_of_large_integers_is_exact(start, stop, num, dtype):
    for endpoint in (True, False):
        line = nd.linspace(start, stop, num, dtype=dtype, endpoint=endpoint)
        for i in {*range(0, num, num // 500 + 1), num - 2, num - 1}:
            assert line[i].item() == int(start) + i * (stop - int(start)) // (num - endpoint)


def test_linspace_refuses_only_the_integers_that_do_not_fit():
    assert nd.linspace(0, 256, 4, dtype=nd.uint8, endpoint=False).tolist() == [0, 64, 128, 192]
    assert nd.linspace(2**53 + 1, 2**70, 1, dtype=nd.int64).tolist() == [2**53 + 1]
    assert nd.linspace(0.5, 2**63 - 1, 2, dtype=nd.int64).tolist() == [0, 2**63 - 1]
    with pytest.raises(OverflowError, match="linspace: the values from 0 to 256 are out of bounds for uint8"):
        nd.linspace(0, 256, 4, dtype=nd.uint8)
    with pytest.raises(ValueError, match="linspace: there are no values of int64 from 0 to inf"):
        nd.linspace(0, math.inf, 4, dtype=nd.int64)


def test_ranges_at_the_ends_of_float64():
    big, steps = 2.0**1021, range(-7, 8)
    assert nd.linspace(-7 * big, 7 * big, 15).tolist() == [i * big for i in steps]
    assert nd.linspace(-7j * big, 7j * big, 15).tolist() == [1j * i * big for i in steps]
    assert nd.linspace(-big * 4, big * 4, 3, dtype=nd.float32).tolist() == [-math.inf, 0, math.inf]
    assert nd.arange(-7 * big, 7.5 * big, big).tolist() == [i * big for i in steps]
    assert nd.linspace(0, 3 * SMALLEST, 10).tolist() == [round(i / 3) * SMALLEST for i in range(10)]


def test_arange_has_its_start_however_long_the_step():
    assert nd.arange(0, 1, math.inf).tolist() == nd.arange(0, 1e-300, 1e300).tolist() == [0]
    assert nd.arange(3, 1, -math.inf, dtype=nd.int8).tolist() == [3]
    assert nd.arange(0, -1, math.inf).size == nd.arange(0, 0, math.inf).size == 0
    assert nd.arange(2**53 + 1, 2**53 + 4, 1.0, dtype=nd.int64).tolist() == [2**53 + 1, 2**53 + 2, 2**53 + 3]


@pytest.mark.parametrize("dtype", REALS)
def test_random_values_at_the_end_of_the_range(dtype):
    big = 2.0 ** (np.finfo(dtype).maxexp - 1)
    for method in ("uniform", "normal"):
        plain, huge = (getattr(nd.random.default_rng(1), method)(-k, k, 1000, dtype=dtype) for k in (1.5, 1.5 * big))
        assert_same(huge, plain * big)


@pytest.mark.parametrize(
    ("x", "order", "expected"),
    [
        ([2.0**-1000] * 4, 2**-9, 2.0**24),
        ([2.0**1000] * 4, -(2**-9), 2.0**-24),
        ([2.0**512, 2.0**-1024], 2**-8, 4.0625**256),
        ([2.0**1000] * 8, 3, 2.0**1001),
    ],
)
def test_norms_of_any_order(x, order, expected):
    assert nd.linalg.vector_norm(x, ord=order).item() == close_to(expected, 4 + 4 / abs(order))
