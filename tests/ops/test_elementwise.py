import itertools
import operator

import numpy as np
import pytest
from support import DTYPES, FLOATS, INTEGERS, LAYOUTS, REALS, assert_same, needs_ml_dtypes, needs_numpy_2, sample

import nd64 as nd
from nd64 import _core

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore:Casting complex")

NUMPY_NAMES = {
    "bitwise_invert": "invert", "bitwise_left_shift": "left_shift", "bitwise_right_shift": "right_shift",
    "pow": "power",
    **{name: "arc" + name[1:] for name in ("acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh")},
}  # fmt: skip
SHAPES = [(), (0, 3), (5,), (67, 3), (2, 3, 131)]


def numpy_result(name, *operands):
    """NumPy 2's answer, whichever NumPy this is."""
    x = operands[0]
    if name in ("ceil", "floor", "trunc", "round") and x.dtype.kind in "biu":
        return x
    if name == "clip":  # np.clip's answer for a lower bound above the upper one depends on the layout
        return np.minimum(np.maximum(x, operands[1]), operands[2])
    if name == "reciprocal" and x.dtype.kind in "biu":  # and for zero, on the CPU
        return np.reciprocal(x) * (x != 0)
    if name == "sign" and x.dtype.kind == "c":
        return x / abs(x)
    if name in ("expm1", "log1p") and x.dtype.kind == "c":
        return getattr(np, name)(x.astype(np.clongdouble)).astype(x.dtype)
    return getattr(np, NUMPY_NAMES.get(name, name))(*operands)


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize(("name", "arity"), _core.elementwise_ops().items())
def test_every_operation_matches_numpy(name, arity, rng):
    for dtype, shape in itertools.product(DTYPES, SHAPES):
        operands = [sample(rng, shape, dtype, rng.choice(LAYOUTS)) for _ in range(arity)]
        if name == "pow" and np.dtype(dtype).kind == "i":
            operands[1] = np.asarray(abs(operands[1]))
        try:
            expected = numpy_result(name, *operands)
        except TypeError:
            with pytest.raises(TypeError, match=name):
                getattr(nd, name)(*operands)
        else:
            scale = np.maximum(
                abs(np.asarray(expected).astype(complex)), name in ("logaddexp", "logaddexp2", "remainder")
            )
            assert_same(getattr(nd, name)(*operands), expected, eps=8, scale=scale)


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize("shape", [(300_001,), (701, 403), (100_003, 3), (3, 100_003), (9001, 2, 2), (41, 43, 47)])
def test_large_operands_in_mixed_layouts_and_dtypes(shape, rng):
    for layout in LAYOUTS:
        a = sample(rng, shape, rng.choice(INTEGERS + FLOATS), layout)
        b = sample(rng, shape[rng.integers(len(shape)) :], rng.choice(INTEGERS + FLOATS), rng.choice(LAYOUTS))
        assert_same(nd.add(a, b), a + b)
        out = sample(rng, shape, "complex128", rng.choice(["fortran", "reversed", "strided", "unaligned"]))
        nd.subtract(a, b, out=out)
        np.testing.assert_array_equal(out, a - b)


@pytest.mark.usefixtures("every_machine")
def test_results_too_large_for_the_cache(rng):
    a = sample(rng, (1501, 1499), "float64")
    assert_same(nd.asarray(a)[:, 1:] * 2, a[:, 1:] * 2)
    assert_same(nd.asarray(a).T.copy(), a.T)


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize("source", DTYPES)
def test_casts(source, rng):
    for target, layout in zip(DTYPES, itertools.cycle(LAYOUTS)):
        x = sample(rng, (37, 61), source, layout)
        x = abs(x) if target.startswith("u") and x.dtype.kind in "fc" else x
        assert_same(nd.astype(x, target), x.astype(target))


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize("name", ["float16", *(pytest.param(n, marks=needs_ml_dtypes) for n in _core.OPTIONAL_DTYPES)])
def test_small_floats_convert_exactly(name, rng):
    dtype = getattr(nd, name)
    every = np.arange(256**dtype.itemsize).astype(f"u{dtype.itemsize}").view(dtype)
    wide = every.astype(np.float32)
    assert_same(nd.astype(every, nd.float32), wide)
    ties = (wide[:-1].astype(np.float64) + wide[1:]) / 2
    probes = np.concatenate(
        [wide, ties.astype(np.float32), rng.integers(2**32, size=50_000, dtype=np.uint32).view(np.float32)]
    )
    np.testing.assert_array_equal(
        np.asarray(nd.astype(probes, dtype)).astype(np.float32), probes.astype(dtype).astype(np.float32)
    )


def test_float64_is_not_rounded_twice_on_its_way_to_float16():
    assert float(nd.astype(np.array(1 + 2**-11 + 2**-40), nd.float16)) == 1 + 2**-10


@needs_ml_dtypes
def test_bfloat16_computes_and_float8_only_stores():
    x = nd.ones(1000, dtype=nd.bfloat16)
    assert [(r.dtype, float(r)) for r in ((x * 0.5).sum(), x @ x)] == [(nd.bfloat16, 500), (nd.bfloat16, 1000)]
    assert (x + nd.ones(1, dtype=nd.float16)).dtype == nd.float32
    assert float(nd.nextafter(x[0], 2)) == 1 + 2**-7
    with pytest.raises(TypeError, match="float8_e5m2 is only for storage"):
        x.astype(nd.float8_e5m2) + 1


def test_can_cast_never_drops_an_imaginary_part_or_precision():
    assert nd.can_cast(nd.float32, nd.complex64)
    assert nd.can_cast(nd.ones(1, dtype=nd.uint8), nd.int16)
    assert not nd.can_cast(nd.complex64, nd.float64)
    assert not nd.can_cast(nd.float64, nd.float32)


@needs_numpy_2
def test_promotion_follows_numpy():
    for first, second in itertools.product(DTYPES, [*(np.ones((), d) for d in DTYPES), True, 1, 1.5, 1j]):
        assert_same(nd.ones(2, dtype=first) * second, np.ones(2, first) * second)


@pytest.mark.parametrize("dtype", INTEGERS[:4])
def test_integer_division_never_traps(dtype):
    lowest = np.iinfo(dtype).min
    a, b = nd.asarray([lowest, 7, -7, 7], dtype=dtype), nd.asarray([-1, 0, 2, -2], dtype=dtype)
    assert ((a // b).tolist(), (a % b).tolist()) == ([lowest, 0, -4, -4], [0, 0, 1, -1])


@pytest.mark.usefixtures("every_machine")
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_division_is_exact_at_the_ends_of_the_range(dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    near = (centre + offset for centre in (low, low // 3, 0, high // 3, high // 2, high) for offset in range(-3, 4))
    b = np.array([value for value in near if low <= value <= high], dtype)
    a = b[:, None]
    assert_same(nd.floor_divide(a, b), a // b)
    assert_same(nd.remainder(a, b), a % b)


def test_comparisons_are_exact_across_types():
    signed, unsigned = nd.asarray([-1, 2**63 - 1]), nd.asarray([2**64 - 1, 2**63], dtype=nd.uint64)
    assert ((signed < unsigned).tolist(), (unsigned == signed).tolist()) == ([True, True], [False, False])
    assert (nd.asarray([255], dtype=nd.uint8) < 256).all()
    assert (signed > -(10**30)).all()


@pytest.mark.parametrize("dtype", REALS)
def test_floor_division_agrees_with_the_remainder(dtype):
    assert float(nd.asarray(1, dtype=dtype) // 0.1) == 9


@pytest.mark.parametrize(
    "name", ["add", "sub", "mul", "floordiv", "mod", "pow", "and", "or", "xor", "lshift", "rshift"]
)
def test_operators(name):
    a, b = np.arange(1, 7).reshape(2, 3), np.array([3, 1, 2])
    plain, in_place = getattr(operator, f"__{name}__"), getattr(operator, f"i{name}")
    for left, right in ((nd.asarray(a), b), (a, nd.asarray(b)), (nd.asarray(a), b.tolist())):
        assert_same(plain(left, right), plain(a, b))
    assert_same(plain(2, nd.asarray(b)), plain(2, b))
    x = nd.array(a)
    assert in_place(x, b) is x
    assert_same(x, plain(a, b))


@pytest.mark.usefixtures("every_machine")
def test_out_may_overlap_the_operands(rng):
    a = sample(rng, (400, 400), "float64")
    for target, source in (
        (np.s_[1:], np.s_[:-1]), (np.s_[:], np.s_[::-1]), (np.s_[:], np.s_[0]), (np.s_[:, ::2], np.s_[:, 1::2]),
    ):  # fmt: skip
        x, expected = nd.array(a), a.copy()
        x[target] += x[source]
        expected[target] += a[source]
        assert_same(x, expected)
    x = nd.array(a)
    x += x.T
    assert_same(x, a + a.T)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: x + nd.ones(4), ValueError, r"add: shapes \(3,\) and \(4,\) do not broadcast"),
        (lambda x: nd.add(x, x, out=nd.ones(4)), ValueError, "does not fit"),
        (lambda x: nd.add(x, 0.5, out=x), TypeError, "cannot write a result of float64"),
        (lambda x: nd.add(x, x, out=[0, 0, 0]), TypeError, "out must be an array"),
        (lambda x: nd.add(x, x, out=np.zeros(3, np.dtype(int).newbyteorder())), ValueError, "byte order"),
        (lambda x: nd.add(x, x, out=nd.broadcast_to(x, (2, 3))), ValueError, "read-only"),
        (
            lambda x: nd.add(x, x, out=np.lib.stride_tricks.as_strided(np.zeros(1), (3,), (0,))),
            ValueError,
            "share memory",
        ),
        (lambda x: nd.pow(x, x - 2, out=x), ValueError, "negative power"),
        (lambda x: x.astype(nd.int8) + 128, OverflowError, "128 is out of bounds for int8"),
        (lambda x: x + "1", TypeError, None),
    ],
)
def test_bad_calls_raise_and_change_nothing(call, error, message):
    x = nd.arange(3)
    with pytest.raises(error, match=message):
        call(x)
    assert x.tolist() == [0, 1, 2]


def test_clip_keeps_the_dtype_unless_a_bound_is_of_a_higher_kind():
    x = nd.asarray([0, 100, 255], dtype=nd.uint8)
    assert_same(nd.clip(x, -5, nd.asarray([300, 50, 300])), np.array([0, 50, 255], np.uint8))
    assert_same(nd.clip(x, 0.5), np.array([0.5, 100, 255]))
    assert_same(nd.clip(x), np.asarray(x))


def test_any_non_zero_byte_is_true():
    x = nd.asarray(np.array([0, 1, 2, 128], np.uint8).view(bool))
    assert (int(x.sum()), (x & x[1]).tolist(), (x == x[1]).tolist()) == (3, *[[False, True, True, True]] * 2)


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize("dtype", INTEGERS)
def test_one_divisor_for_many_integers(dtype, rng):
    info = np.iinfo(dtype)
    for divisor in [1, 2, 3, 7, 49, info.max // 3, info.max - 1, info.max]:
        multiples = rng.integers(info.min, info.max, 300, dtype) // np.array(divisor, dtype) * np.array(divisor, dtype)
        x = np.concatenate([multiples, multiples - 1, multiples + 1, np.array([info.min, info.max], dtype)])
        for name in "floor_divide", "remainder", "fmod":
            assert_same(getattr(nd, name)(x, divisor), getattr(np, name)(x, np.array(divisor, dtype)))


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize("dtype", REALS)
def test_remainders_of_floats_are_exact(dtype, rng):
    divisors = sample(rng, (5000,), dtype)
    for bits in 3, 21, 50, 60:
        near = (divisors * rng.integers(-(2**bits), 2**bits, 5000)).astype(dtype)
        for x in near, np.nextafter(near, 0, dtype=dtype):
            assert_same(nd.fmod(x, divisors), np.fmod(x, divisors))
            assert_same(nd.remainder(x, divisors), np.remainder(x, divisors))


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize("dtype", INTEGERS)
def test_shifts_by_every_count(dtype, rng):
    info = np.iinfo(dtype)
    counts = np.tile(np.arange(-2, info.bits + 3).astype(dtype), 20)
    x = rng.integers(info.min, info.max, len(counts), dtype, endpoint=True)
    within = (counts >= 0) & (counts < info.bits)
    assert_same(nd.bitwise_left_shift(x, counts), (x << counts) * within)
    assert_same(nd.bitwise_right_shift(x, counts), np.where(within, x >> counts, -(x < 0).astype(dtype)))


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize("name", ["float16", pytest.param("bfloat16", marks=needs_ml_dtypes)])
def test_halves_give_the_rounded_result_of_float32(name, rng):
    dtype = getattr(nd, name)
    every = rng.permutation(2**16).astype(np.uint16).view(dtype)[:-5]
    arrays = [nd.asarray(x) for x in (every, every[::-1].copy(), np.roll(every, 9))]
    for operation, arity in _core.elementwise_ops().items():
        if operation.startswith("bitwise") or operation in ("nextafter", "gcd", "lcm"):
            continue
        for operands in arrays[:arity], [arrays[0], -0.75, arrays[2]][:arity]:
            actual = getattr(nd, operation)(*operands)
            wide = getattr(nd, operation)(*(x.astype("f") if isinstance(x, nd.NDArray) else x for x in operands))
            assert actual.dtype == (nd.bool if wide.dtype == nd.bool else dtype)
            np.testing.assert_array_equal(actual.astype("f"), wide.astype(actual.dtype).astype("f"), operation)
