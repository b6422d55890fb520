"""What streams a lazy array, and what computes it first, gives what it would for the values."""

import inspect
from operator import attrgetter

import numpy as np
import pytest
from expressions import assert_same_bits, outcome, pick, random_expression
from support import assert_same, own_functions, sample

import nd64 as nd
from nd64 import _core

EXACT = ["max", "min", "argmax", "argmin", "any", "all", "count_nonzero", "nanmax"]


def whole_numbers(rng, *shape, dtype="float32"):
    """Their sums are exact, in any order."""
    return rng.integers(-3, 4, shape).astype(dtype)


@pytest.mark.parametrize("seed", range(6))
def test_reductions_and_top_k_of_random_expressions(seed):
    rng = np.random.default_rng(seed)
    for _ in range(60):
        eager, lazy = random_expression(rng)
        if eager.size == 0:
            assert_same(lazy.sum(), eager.sum())
            continue
        axis = pick(rng, [None, *range(eager.ndim)])
        reduction = getattr(nd, pick(rng, EXACT))
        assert_same(reduction(lazy, axis=axis), reduction(eager, axis=axis))
        if nd.abs(eager).max() < 1e4 and eager.dtype != nd.float16:
            scale = np.asarray(nd.abs(eager.astype(nd.complex128)).sum(axis))
            assert_same(lazy.sum(axis), eager.sum(axis), eps=16, scale=scale)
        if axis is not None:
            k, mode = rng.integers(eager.shape[axis] + 1), pick(rng, ["largest", "smallest"])
            for found, wanted in zip(*(nd.top_k(x, k, axis=axis, mode=mode) for x in (lazy, eager)), strict=True):
                assert_same_bits(found, wanted)


@pytest.mark.parametrize("shape", [(1100, 3), (19, 143), (70, 70, 2), (3, 3, 19, 19), (3, 2500), (2, 5, 2100)])
def test_reductions_of_operands_that_lie_across_each_other(rng, shape):
    a, b = whole_numbers(rng, *shape), np.asfortranarray(whole_numbers(rng, *shape))
    for z, expected in ((nd.lazy(a) * b, a * b), (nd.lazy(b) - a, b - a)):
        for axis in (None, *range(len(shape))):
            for name in ("sum", "max", "argmin"):
                assert_same(getattr(z, name)(axis), getattr(expected, name)(axis))


STREAMED = {
    "sum": lambda z: [z.sum(axis) for axis in (None, 0, 1)],
    "argmax": lambda z: [z.argmax(axis) for axis in (None, 0, 1)],
    "std": lambda z: [z.std(axis) for axis in (None, 0, 1)] + [nd.nanvar(z), np.mean(z, axis=0)],
    "norms": lambda z: [nd.linalg.norm(z), nd.linalg.vector_norm(z, axis=0), nd.linalg.vector_norm(z, axis=1)],
    "histogram": lambda z: [*nd.histogram(z), nd.histogram(z, 4, weights=z * 2)[0], nd.bincount(abs(z[9]).astype(int))],
    "top_k": lambda z: [*nd.top_k(z, 7), *nd.top_k(z, 3, axis=0, mode="smallest")],
    "vector": lambda z: [nd.asarray(z @ np.ones(z.shape[1], "f4")), nd.dot(np.ones(len(z), "f4"), z), nd.vecdot(z, z)],
    "syrk": lambda z: [nd.linalg.syrk(z[:, :90], transpose=True), nd.asarray(z[:70] @ z[:70].T)],
    "slices": lambda z: [nd.asarray(part) for part in (z[::-9, 5:900:7].T, z[3], z[:, -1], z[8, 9], z[:0])],
    "batches": lambda z: [next(nd.batches(z, batch_size=9, shuffle=s, seed=0))[0] for s in (False, True)],
    "map_blocks": lambda z: [nd.map_blocks(lambda rows: rows.max(1), z, block_rows=50)],
}
SOURCES = {
    "elementwise": lambda x, a, b: (x - 1) * x[:, :1],
    "transposed": lambda x, a, b: x[:1300, :1300] + x[:1300, :1300].T,
    "product": lambda x, a, b: a @ b.T,
    "product within": lambda x, a, b: (abs((a + 1) @ b.T) - x).T,
    "product of products": lambda x, a, b: (a @ b[:5].T) @ (b @ a[:5].T).T % 5,
}


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("consumer", STREAMED)
def test_streaming_needs_no_temporary(rng, consumer, source):
    leaves = whole_numbers(rng, 1300, 2300), whole_numbers(rng, 1300, 6), whole_numbers(rng, 2300, 6)
    expected = [np.asarray(x).copy() for x in STREAMED[consumer](SOURCES[source](*map(nd.asarray, leaves)))]
    with nd.config(memory_limit=_core.memory_limit() - _core.memory_room() + (3 << 20), spill_dir=False):
        found = STREAMED[consumer](SOURCES[source](*map(nd.lazy, leaves)))
    for one, wanted in zip(found, expected, strict=True):
        assert_same(one, wanted, eps=8)


@pytest.mark.parametrize("dtype", ["float32", "float16", "complex128", "int8", "int64", "bool"])
@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((600, 9), (9, 700)),
        ((3, 200, 4), (4, 600)),
        ((2, 1, 90, 3), (5, 3, 70)),
        ((90_000, 3), (3,)),
        ((4,), (2, 4, 50_000)),
        ((40_000, 2, 2), (40_000, 2, 2)),
        ((9,), (9,)),
        ((5, 0), (0, 4)),
        ((0, 5), (5, 4)),
    ],
)
def test_products_of_every_shape(rng, left, right, dtype):
    a, b = whole_numbers(rng, *left, dtype=dtype), whole_numbers(rng, *right, dtype=dtype)
    expected, z = np.asarray(nd.matmul(a, b)), nd.lazy(a) @ b
    assert_same(z.compute(), expected)
    assert_same((a @ nd.lazy(b)).compute(out=nd.empty(z.shape, dtype=z.dtype)), expected)
    with nd.config(memory_limit=1 << 16):
        assert_same(nd.flip(z).T.compute(), np.flip(expected).T)
        assert_same((z * z).sum(dtype=nd.complex128), (expected * expected).sum(dtype="c16"))


def test_the_histogram_of_a_product_in_several_squares(rng):
    a, b = whole_numbers(rng, 2, 600, 4), whole_numbers(rng, 4, 2500)
    z, expected = nd.lazy(a) @ b, a @ b
    with nd.config(memory_limit="16MiB"):
        for part in (np.s_[...], np.s_[1, 3], np.s_[:, :, 7]):
            found = nd.histogram(z[part], 9, weights=z[part] + 1)[0]
            assert_same(found, nd.histogram(expected[part], 9, weights=expected[part] + 1)[0])


def test_a_product_may_ask_for_a_wider_dtype():
    a = nd.lazy(nd.full((900, 40), 100, dtype=nd.int8))
    with nd.config(memory_limit=1 << 16):
        assert nd.matmul(a, a.T, dtype=nd.int32).min() == 400_000


def test_a_gram_matrix_is_exactly_symmetric(rng):
    z = nd.exp(nd.lazy(sample(rng, (3000, 700), "float32")) / 4)
    for gram in ((z.T @ z).compute(), (z.T @ z + 1).compute() - 1, nd.linalg.syrk(z, transpose=True)):
        assert_same(gram, gram.T)
        assert_same(gram, (np.asarray(z, "f8").T @ np.asarray(z, "f8")).astype("f4"), eps=128)


def test_products_are_within_their_bound_and_the_same_on_any_threads(rng):
    a, v = abs(sample(rng, (3000, 20), "float32")), abs(sample(rng, (3000,), "float32"))
    exact = np.sqrt(a.astype("f8") @ a.T) @ v
    found = []
    for threads in (1, 2, 5):
        with nd.config(threads=threads, memory_limit="8MiB"):
            z = nd.sqrt(nd.lazy(a) @ a.T)
            found.append([np.asarray(x).tobytes() for x in (z @ v, z.sum(), z.sum(0), *nd.top_k(z[:9], 3))])
            assert_same((z @ v).compute(), exact.astype("f4"), eps=128)
    assert found[0] == found[1] == found[2]


def test_a_long_sum_keeps_its_accuracy():
    tenth = nd.broadcast_to(nd.asarray(0.1, dtype=nd.float32), 2**26)
    assert_same((nd.lazy(tenth) * 2).sum(), np.float32(0.2 * 2**26), eps=1)


def arrays_required(name):
    """How many, if it requires nothing else."""
    parameters = inspect.signature(attrgetter(name)(nd)).parameters.values()
    required = [p for p in parameters if p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD]
    return len(required) if all(p.annotation == "ArrayLike" for p in required) else 0


STAYING_LAZY = """astype broadcast_to broadcast_arrays expand_dims flip imag linalg.matmul linalg.matrix_transpose
    matmul matrix_transpose moveaxis permute_dims real squeeze transpose unstack angle array_split bitwise_count divmod
    dsplit fliplr flipud float_power frexp hsplit isclose isneginf isposinf ldexp modf nan_to_num polyval real_if_close
    rot90 sinc spacing special.erf special.erfc special.expit split vsplit"""
WITH_OTHER_ARGUMENTS = {
    "astype": lambda x: nd.astype(x, nd.int8),
    "broadcast_arrays": lambda x: nd.broadcast_arrays(x, x[0]),
    "broadcast_to": lambda x: nd.broadcast_to(x, (2, 3, 3)),
    "clip": lambda x: nd.clip(x, x.T - 1, 3),
    "concat": lambda x: nd.concat([x, x]),
    "diff": lambda x: nd.diff(x, prepend=x, append=x[0, 0]),
    "dsplit": lambda x: nd.dsplit(x[None], 3),
    "full": lambda x: nd.full((2, 3, 3), x),
    "full_like": lambda x: nd.full_like(x, x[0]),
    "histogram": lambda x: nd.histogram(x, x[0, ::-2], weights=x),
    "linalg.gemm": lambda x: nd.linalg.gemm(x, x, x, alpha=x[0, 0]),
    "linalg.matrix_norm": lambda x: nd.linalg.matrix_norm(x, ord=2),
    "linalg.matrix_power": lambda x: nd.linalg.matrix_power(x, 3),
    "linalg.pinv": lambda x: nd.linalg.pinv(x, rtol=x[0, 1] / 100),
    "linspace": lambda x: nd.linspace(x[0, 0], x[0, 1], 4),
    "meshgrid": lambda x: nd.meshgrid(x[0], x[1]),
    "moveaxis": lambda x: nd.moveaxis(x, 0, 1),
    "nanquantile": lambda x: nd.nanquantile(x, x[0] / 9),
    "permute_dims": lambda x: nd.permute_dims(x, (1, 0)),
    "quantile": lambda x: nd.quantile(x, x[0] / 9),
    "random": lambda x: [getattr(nd.random.default_rng(0), name)(x, x + 1) for name in ("normal", "uniform")],
    "random.integers": lambda x: nd.random.default_rng(0).integers(x.astype(int), 9),
    "random.permutation": lambda x: nd.random.default_rng(0).permutation(x),
    "repeat": lambda x: nd.repeat(x, x[0].astype(int), axis=0),
    "reshape": lambda x: nd.reshape(x, -1),
    "roll": lambda x: nd.roll(x, 1, axis=0),
    "stack": lambda x: nd.stack([x, x]),
    "tile": lambda x: nd.tile(x, 2),
    "unpackbits": lambda x: nd.unpackbits(x.astype(nd.uint8)),
    "vsplit": lambda x: nd.vsplit(x, 3),
    "where": lambda x: nd.where(x > 1, x, 0),
}


def with_arrays_alone(name):
    return lambda x: attrgetter(name)(nd)(*[x] * arrays_required(name))


CALLS = {name: with_arrays_alone(name) for name in own_functions() - {"empty_like"} if arrays_required(name)}
CALLS |= WITH_OTHER_ARGUMENTS


@pytest.mark.parametrize("name", sorted(CALLS))
def test_any_function_takes_lazy_arrays(name):
    inputs = (x for x in (nd.eye(3) * 4 + 1, nd.arange(3)) if not isinstance(outcome(CALLS[name], [x]), type))
    x = next(inputs)
    found, expected = (CALLS[name](y) for y in (nd.lazy(x) + 0, x))
    stays_lazy = name in _core.elementwise_ops() or name in STAYING_LAZY.split()
    for one, wanted in zip(*(r if isinstance(r, tuple | list) else [r] for r in (found, expected)), strict=True):
        assert type(one) is (nd.Lazy if stays_lazy else type(wanted))
        np.testing.assert_array_equal(np.asarray(one), np.asarray(wanted), strict=True)


def test_numpys_functions_keep_it_lazy_or_compute_it():
    x = np.arange(6.0).reshape(2, 3)
    z = nd.lazy(x) + 1
    for call in (np.exp, np.transpose, lambda y: x * y, lambda y: np.clip(y, 2, 4), lambda y: np.where(y > 2, y, 0)):
        assert isinstance(call(z), nd.Lazy)
        assert_same(call(z).compute(), call(x + 1), eps=4)
    for call in (np.sum, np.add.reduce, np.ravel, np.cumsum, np.zeros_like, np.diff, lambda y: np.hstack([y, y])):
        assert_same(call(z), call(x + 1))
    assert_same(z[z > 4], np.array([5.0, 6.0]))
    assert_same(nd.asarray(x)[z > 4], np.array([4.0, 5.0]))
