"""Fuzz indexing and the shape functions with hypothesis: `python tests/fuzz/fuzz_shapes.py [seconds]`.

A chain of calls with arbitrary arguments must agree with NumPy where both accept it, and otherwise raise an ordinary
exception. Memory is capped and spilling is off, so that absurd shapes are refused.
"""

import contextlib
import faulthandler
import sys
import time
import warnings

import numpy as np
from hypothesis import HealthCheck, given, settings, strategies as st

import nd64 as nd

EXPECTED = (ValueError, TypeError, IndexError, OverflowError, MemoryError)
LARGEST_COMPARED = 10_000

edges = [2**31, 2**32, 2**62, 2**63 - 1, 2**63, 2**64, 10**30]
small = st.integers(-4, 5)
integers = small | small | st.sampled_from(edges + [-edge for edge in edges])
optional = st.none() | integers
tuples = st.lists(integers, max_size=4).map(tuple) | st.just((1,) * 64) | st.just((1,) * 65)
axes = optional | tuples
index_arrays = (
    st.lists(integers, max_size=3)
    | st.lists(st.booleans(), max_size=4)
    | st.lists(st.lists(small, min_size=2, max_size=2), max_size=2)
)
keys = st.lists(
    integers
    | st.builds(slice, optional, optional, optional)
    | st.sampled_from([None, ..., True, False])
    | index_arrays,
    max_size=4,
).map(tuple)


def assign(xp, x, key):
    x = x.copy()
    x[key] = 7
    return x


CALLS = [
    (lambda xp, x, key: x[key], keys),
    (assign, keys),
    (lambda xp, x, shape: xp.reshape(x, shape), tuples),
    (lambda xp, x, shape: xp.broadcast_to(x, shape + x.shape), tuples),
    (lambda xp, x, shape: xp.zeros(shape, dtype=x.dtype), tuples),
    (lambda xp, x, axis: xp.expand_dims(x, axis=axis), integers | tuples),
    (lambda xp, x, axis: xp.squeeze(x, axis=axis), axes),
    (lambda xp, x, axis: xp.flip(x, axis=axis), axes),
    (lambda xp, x, axis: xp.sum(x, axis=axis), axes),
    (lambda xp, x, axis: xp.argmax(x, axis=axis), optional),
    (lambda xp, x, axis: xp.sort(x, axis=axis), integers),
    (lambda xp, x, axis: xp.cumulative_sum(x, axis=axis), integers),
    (lambda xp, x, axis: xp.concat([x, x], axis=axis), optional),
    (lambda xp, x, axis: xp.stack([x, x], axis=axis), integers),
    (lambda xp, x, order: xp.permute_dims(x, order), tuples),
    (lambda xp, x, counts: xp.tile(x, counts), tuples),
    (lambda xp, x, pair: xp.moveaxis(x, *pair), st.tuples(integers, integers)),
    (lambda xp, x, pair: xp.roll(x, pair[0], axis=pair[1]), st.tuples(small, axes)),
    (
        lambda xp, x, pair: xp.repeat(x, pair[0], axis=pair[1]),
        st.tuples(integers | st.lists(integers, max_size=4), optional),
    ),
    (lambda xp, x, pair: xp.take(x, pair[0], axis=pair[1]), st.tuples(st.lists(integers, max_size=3), optional)),
    # At this one offset NumPy overflows and returns a view of wild memory.
    (lambda xp, x, offset: xp.linalg.diagonal(x, offset=offset), integers.filter(lambda k: k != -(2**31))),
    (lambda xp, x, k: xp.tril(x, k=k), integers),
    (lambda xp, x, count: xp.tensordot(x, x.T, axes=count), small),
    (lambda xp, x, other: x @ x.mT, st.none()),
    (lambda xp, x, dtype: x.view(dtype), st.sampled_from(["int8", "int32", "int64"])),
]
steps = st.one_of(st.tuples(st.just(call), arguments) for call, arguments in CALLS)


@settings(max_examples=500, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.integers(0, 4), max_size=4), st.lists(steps, max_size=5))
def agrees_with_numpy(shape, chain):
    x = nd.reshape(nd.arange(int(np.prod(shape)), dtype=nd.int32), shape)
    for call, argument in chain:
        try:
            ours = call(nd, x, argument)
        except EXPECTED:
            continue
        repr(ours)
        if max((ours.size, *ours.shape)) > LARGEST_COMPARED:
            return
        with contextlib.suppress(*EXPECTED, RuntimeError):  # the last is NumPy's limit of 32 axes
            np.testing.assert_array_equal(np.asarray(ours), call(np, np.asarray(x), argument), strict=True)
        x = ours


if __name__ == "__main__":
    faulthandler.enable()
    warnings.simplefilter("ignore")
    nd.config(memory_limit="64MiB", spill_dir=False)
    deadline, rounds = time.monotonic() + float(sys.argv[1] if sys.argv[1:] else 120), 0
    while time.monotonic() < deadline:
        faulthandler.dump_traceback_later(90, exit=True)
        agrees_with_numpy()
        rounds += 1
    print(f"{500 * rounds} chains of calls, no findings")
