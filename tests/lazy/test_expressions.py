"""Elementwise expressions have the dtype, shape and bits of their eager spelling."""

import copy
import pickle

import numpy as np
import pytest
from expressions import assert_same_bits, random_expression
from support import assert_same, needs_ml_dtypes, run_python, sample

import nd64 as nd


@pytest.mark.parametrize("seed", range(8))
def test_random_expressions(every_machine, seed):
    rng = np.random.default_rng(seed)
    for _ in range(40):
        eager, lazy = random_expression(rng)
        assert (lazy.shape, lazy.dtype) == (eager.shape, eager.dtype)
        assert_same_bits(lazy.compute(), eager)


@needs_ml_dtypes
@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_half_floats_round_after_each_operation(rng, dtype):
    a, b = (nd.asarray(sample(rng, (3000,), "float32")).astype(dtype) for _ in range(2))
    assert_same_bits((nd.exp(nd.lazy(a) * b) / 3 + a).compute(), nd.exp(a * b) / 3 + a)
    assert_same(nd.lazy(a).astype(nd.float8_e5m2).astype("f4").compute(), a.astype(nd.float8_e5m2).astype("f4"))


def test_uint64_compares_exactly_with_signed():
    large, signed = nd.lazy(np.array([2**63 + 1, 2**62 + 1], np.uint64)), np.array([-1, 2**62])
    assert (large > signed).tolist() == (nd.lazy(signed) < large).tolist() == [True, True]


def test_errors_of_shape_and_dtype_come_where_the_expression_is_written():
    z = nd.lazy(nd.ones((3, 4)))
    for write, error in [
        (lambda: z + nd.ones(5), ValueError),
        (lambda: z @ z, ValueError),
        (lambda: z << 1, TypeError),
        (lambda: z[3], IndexError),
        (lambda: z[0, 0, 0], IndexError),
        (lambda: z.astype("U3"), TypeError),
        (lambda: z.astype(nd.int8) + 300, OverflowError),
        (lambda: z.transpose(0), ValueError),
        (lambda: z + "text", TypeError),
    ]:
        with pytest.raises(error):
            write()


def test_a_negative_integer_exponent_is_found_when_it_runs():
    z = 2 ** (nd.lazy(nd.arange(100_000))[::-1] - 1)
    assert z[-3:-1].tolist() == [2, 1]
    with pytest.raises(ValueError, match="negative power -1"):
        z.sum()


def test_leaves_are_read_when_it_runs():
    native, swapped = np.zeros(3), np.zeros(3, np.dtype("f8").newbyteorder())
    z = nd.lazy(native) + swapped
    native[:], swapped[:] = 1, 2
    assert z.tolist() == [3, 3, 3]


def test_it_cannot_be_changed():
    x = nd.arange(3)
    z = same = nd.lazy(x)
    z += 1
    same.compute()[:] = 9
    assert (same.tolist(), z.tolist(), x.tolist()) == ([0, 1, 2], [1, 2, 3], [0, 1, 2])
    assert copy.copy(z) is nd.lazy(z) is z
    for change in (lambda: z.__setitem__(0, 1), lambda: nd.add(x, x, out=z), lambda: np.copyto(z, x), nd.Lazy):
        with pytest.raises(TypeError):
            change()
    with pytest.raises(TypeError, match="compute it"):
        pickle.dumps(z)


def test_every_way_to_the_values(tmp_path):
    z, expected = nd.lazy(np.arange(6.0).reshape(2, 3)).T * 2, np.arange(0.0, 12, 2).reshape(2, 3).T
    out = nd.zeros((4, 3, 2), dtype=nd.float32)
    out[0], out[[1]] = z, z
    assert z.compute(out=out[2]).base is out
    out[3] += z
    nd.save(tmp_path / "z.npy", z)
    for values in (z.compute(), nd.asarray(z), nd.asarray(np.asarray(z)), nd.load(tmp_path / "z.npy"), z.copy()):
        assert_same(values, expected)
    assert_same(out, np.stack([expected] * 4).astype("f4"))
    assert_same(nd.asarray(z, dtype=nd.int8), expected.astype("i1"))
    assert (float(z[2, 1]), int(z[1, 0]), bool(z[0, 0]), f"{z[1, 1]:.1f}") == (10, 2, False, "8.0")
    with pytest.raises(ValueError, match="without a copy"):
        nd.asarray(z, copy=False)
    with pytest.raises(ValueError, match="ambiguous"):
        bool(z)
    with pytest.raises(ValueError, match="out has shape"):
        z.compute(out=out)
    with pytest.raises(TypeError, match="cannot write"):
        z.compute(out=nd.zeros((3, 2), dtype=nd.int64))


@pytest.mark.parametrize(
    "formula",
    [
        lambda x: x * 2 + x,
        lambda x: x.T + x,
        lambda x: x[::-1] - 1,
        lambda x: x - x[0],
        lambda x: x - (x + 1)[:, :1],
        lambda x: x.T,
        lambda x: x @ x,
        lambda x: (x @ x.T) % 7 + x,
    ],
)
def test_out_may_overlap_a_leaf(rng, formula):
    x = nd.asarray(rng.integers(0, 9, (700, 700)).astype("f4"))
    expected = formula(x).copy()
    with nd.config(memory_limit="16MiB"):  # so that the product is not kept
        formula(nd.lazy(x)).compute(out=x)
    assert_same(x, expected)


def test_the_out_of_a_reduction_or_a_syrk_may_overlap_a_leaf(rng):
    x = nd.asarray(rng.integers(0, 9, (600, 600)).astype("f8"))
    sums = (x + 1).sum(axis=1)
    assert_same(nd.sum(nd.lazy(x) + 1, axis=1, out=x[-1]), sums)
    gram = nd.linalg.syrk(x - 1)
    assert_same(nd.linalg.syrk(nd.lazy(x) - 1, out=x), gram)


def test_writing_in_place_needs_no_temporary():
    x = nd.ones(1 << 22)
    with nd.config(memory_limit=1 << 20, spill_dir=False):
        (nd.lazy(x) * 3 - x).compute(out=x)
    assert x.min() == x.max() == 2


def test_repr_shows_the_formula_and_computes_nothing():
    x = nd.lazy(nd.broadcast_to(nd.asarray(1, dtype=nd.float32), (2**30, 2**20)))
    z = nd.exp((x - 1.5) @ x.T)[::2, 5].astype(nd.float64)
    assert repr(z) == "Lazy(astype(exp((a - 1.5) @ a.T)[::2, 5], float64), shape=(536870912,), dtype=float64)"
    for _ in range(200):
        z = z + z
    assert len(str(z)) < 300


def test_long_and_shared_chains_take_neither_ages_nor_a_deep_stack():
    source = """
    import threading

    def work():
        chain = doubled = smoothed = powered = nd.lazy(nd.ones(1000))
        for step in range(10_000):
            chain = chain + step
        for _ in range(200):
            doubled = doubled + doubled
            smoothed = (smoothed[1:] + smoothed[:-1]) / 2
        for _ in range(2000):
            powered = nd.eye(9, len(powered)) @ powered
        folded = nd.lazy(nd.ones(2**20))
        for _ in range(20):
            folded = folded[::2] + folded[1::2]
        print([z.max().item() for z in (chain, doubled, smoothed, powered, folded)], len(repr(chain)) < 300)

    threading.stack_size(256 << 10)
    threading.Thread(target=work).start()
    """
    expected = [1.0 + sum(range(10_000)), 2.0**200, 1.0, 1.0, 2.0**20]
    assert run_python(source, timeout=300).stdout == f"{expected} True\n"
