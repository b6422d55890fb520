"""Random expressions, each spelt both eagerly and lazily."""

import numpy as np
from support import DTYPES, LAYOUTS, sample

import nd64 as nd
from nd64 import _core

OPERATIONS = _core.elementwise_ops()
COMMON = ["add", "subtract", "multiply", "divide", "maximum", "where", "less", "abs", "pow"]
SCALARS = [True, 0, 2, -3, 300, 0.5, -0.0, 1e300, float("nan"), 1 + 2j]
EXTENTS = [1, 2, 3, 7, 19, 70, 300, 1100]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def assert_same_bits(actual, expected):
    """But for which NaN it is: that depends on the order in which a compiler gives an instruction its operands."""
    assert isinstance(actual, nd.NDArray)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    for part in (nd.real, nd.imag):
        found, wanted = (np.asarray(nd.where(nd.isnan(part(x)), True, part(x))) for x in (actual, expected))
        assert found.tobytes() == wanted.tobytes()


def random_key(rng, shape):
    def entry(extent):
        ends = [pick(rng, [None, None, int(rng.integers(-extent - 1, extent + 2))]) for _ in range(2)]
        whole_or_part = slice(*ends, pick(rng, [None, None, 2, -1, -3]))
        return int(rng.integers(-extent, extent)) if extent and rng.random() < 0.2 else whole_or_part

    key = [entry(extent) for extent in shape[: rng.integers(len(shape) + 1)]]
    key.insert(rng.integers(len(key) + 1), pick(rng, [None, ...]))
    return (*key, ...) if ... not in key else tuple(key)


def random_step(rng, pairs, leaf):
    """A function, and the pairs or scalars to call it with."""
    first = pairs[-1] if rng.random() < 0.6 else pick(rng, pairs)
    shape, chance = first[0].shape, rng.random()
    if chance < 0.12:
        key = random_key(rng, shape)
        return lambda x: x[key], [first]
    if chance < 0.2:
        order = rng.permutation(len(shape)).tolist()
        return lambda x: nd.permute_dims(x, order), [first]
    if chance < 0.23:
        return lambda x: nd.broadcast_to(x, (5, *shape)), [first]
    if chance < 0.33:
        dtype = pick(rng, DTYPES)
        return pick(rng, [lambda x: x.astype(dtype), lambda x: nd.astype(x, dtype), nd.real, nd.imag]), [first]

    def other():
        fitting = [pair for pair in pairs if pair[0].shape == shape]
        thinner = tuple(pick(rng, [1, extent, extent]) for extent in shape[rng.integers(len(shape) + 1) :])
        return pick(rng, [lambda: (pick(rng, SCALARS),) * 2, lambda: pick(rng, fitting), lambda: leaf(thinner)])()

    name = pick(rng, COMMON if rng.random() < 0.5 else list(OPERATIONS))
    operands = [first, *(other() for _ in range(OPERATIONS[name] - 1))]
    return getattr(nd, name), [operands[i] for i in rng.permutation(len(operands))]


def outcome(function, operands):
    try:
        return function(*operands)
    except (TypeError, ValueError, IndexError, OverflowError) as error:
        return type(error)


def random_expression(rng, make_lazy=nd.lazy, most_elements=30_000):
    """An eager array, and the lazy one that should equal it."""
    dtypes = [pick(rng, DTYPES), "float32", "float32", pick(rng, DTYPES)]

    def leaf(shape):
        values = sample(rng, shape, pick(rng, dtypes), pick(rng, ["c", *LAYOUTS]))
        return nd.asarray(values), make_lazy(values)

    while np.prod(shape := tuple(pick(rng, EXTENTS) for _ in range(pick(rng, [0, 1, 2, 2, 2, 3, 4])))) > most_elements:
        pass
    pairs = [leaf(shape)]
    for _ in range(rng.integers(1, 14)):
        function, operands = random_step(rng, pairs, leaf)
        eager, lazy = (outcome(function, spelling) for spelling in zip(*operands, strict=True))
        if isinstance(eager, type):
            if isinstance(lazy, nd.Lazy):  # a negative exponent shows only in the values
                lazy = outcome(lazy.compute, []) if lazy.size else ValueError
            assert lazy is eager
        elif eager.size <= 5 * most_elements:
            assert isinstance(lazy, nd.Lazy)
            pairs.append((eager, lazy))
    return pairs[-1]
