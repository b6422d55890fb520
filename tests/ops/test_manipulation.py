"""Creation, manipulation and utility functions."""

import numpy as np
import pytest
from support import DTYPES, LAYOUTS, assert_same, sample

import nd64 as nd

# Each is called with nd64 and with NumPy, on an array of shape (3, 1, 4, 5).
SAME_CALLS = {
    "broadcast_to": lambda xp, x: xp.broadcast_to(x, (2, 3, 6, 4, 5)),
    "broadcast_arrays": lambda xp, x: xp.broadcast_arrays(x, x[:, 0, :1, :1, None][:, :, :, 0])[1],
    "diff": lambda xp, x: xp.diff(x, n=2, axis=2, prepend=x, append=x[:, :, :1]),
    "expand_dims": lambda xp, x: xp.expand_dims(x, (0, -1)),
    "flip": lambda xp, x: xp.flip(x, axis=(0, -1)),
    "full_like": lambda xp, x: xp.full_like(x, 1),
    "imag": lambda xp, x: xp.imag(x),
    "meshgrid": lambda xp, x: xp.meshgrid(x[0, 0, 0], x[:, 0, 0, 0], x[0, 0, :, 0])[1],
    "moveaxis": lambda xp, x: xp.moveaxis(x, (0, 1), (-1, 0)),
    "ones_like": lambda xp, x: xp.ones_like(x),
    "real": lambda xp, x: xp.real(x),
    "repeat": lambda xp, x: xp.repeat(x, 3, axis=2),
    "repeat flat": lambda xp, x: xp.repeat(x, 2),
    "repeat each": lambda xp, x: xp.repeat(x, [2, 0, 1, 3], axis=2),
    "reshape": lambda xp, x: xp.reshape(x, (2, -1, 3)),
    "roll": lambda xp, x: xp.roll(x, (1, -7, 2), axis=(0, 3, 0)),
    "roll flat": lambda xp, x: xp.roll(x, 13),
    "squeeze": lambda xp, x: xp.squeeze(x, axis=1),
    "stack": lambda xp, x: xp.stack([x, x[::-1]], axis=2),
    "tile": lambda xp, x: xp.tile(x, (2, 1, 2, 1, 3)),
    "transpose": lambda xp, x: xp.transpose(x, (2, 0, 3, 1)),
    "tril": lambda xp, x: xp.tril(x, k=1),
    "triu": lambda xp, x: xp.triu(x, k=-2),
    "zeros_like": lambda xp, x: xp.zeros_like(x),
}
RENAMED_CALLS = {
    "concat": (lambda x: nd.concat([x, x[:, :, 1:]], axis=2), lambda x: np.concatenate([x, x[:, :, 1:]], 2)),
    "concat flat": (lambda x: nd.concat([x, x[0]], axis=None), lambda x: np.concatenate([x, x[0]], None)),
    "matrix_transpose": (nd.matrix_transpose, lambda x: x.swapaxes(-1, -2)),
    "permute_dims": (lambda x: nd.permute_dims(x, (3, 1, 0, 2)), lambda x: x.transpose(3, 1, 0, 2)),
    "unstack": (lambda x: nd.unstack(x, axis=2)[3], lambda x: x[:, :, 3]),
}


@pytest.mark.usefixtures("every_machine")
@pytest.mark.parametrize("name", [*SAME_CALLS, *RENAMED_CALLS])
def test_matches_numpy(name, rng):
    ours, theirs = RENAMED_CALLS.get(name) or (lambda x: SAME_CALLS[name](nd, x), lambda x: SAME_CALLS[name](np, x))
    for dtype, layout in zip(DTYPES, LAYOUTS * 2, strict=True):
        x = sample(rng, (3, 1, 4, 5), dtype, layout)
        assert_same(ours(x), theirs(x), eps=2 * (name == "diff"), scale=8)


def test_reshape_is_a_view_exactly_when_numpy_says(rng):
    for _ in range(1000):
        factors = rng.choice([1, 2, 3], 5)
        old, new = (
            [int(part.prod()) for part in np.split(factors, np.sort(rng.integers(6, size=2)))] for _ in range(2)
        )
        a = np.arange(8 * factors.prod()).reshape([2 * n for n in old])
        a = a[tuple(rng.choice([slice(n), slice(None, None, 2), slice(None, None, -2)]) for n in old)]
        a = a.copy() if rng.integers(2) else a
        x = nd.reshape(a, new)
        assert_same(x, a.reshape(new))
        assert np.shares_memory(np.asarray(x), a) == np.shares_memory(a.reshape(new), a)


@pytest.mark.parametrize(
    ("name", "arguments", "options"),
    [
        ("arange", (300_000,), {}), ("arange", (10, -5, -3), {"dtype": "int8"}), ("arange", (0.5, 9, 0.25), {}),
        ("arange", (5, 1), {}), ("arange", (2**62, 2**62 + 3), {}), ("arange", (7,), {"dtype": "float32"}),
        ("linspace", (1, 2, 7), {}), ("linspace", (1j, 2, 5), {"endpoint": False}), ("linspace", (3, 4, 1), {}),
        ("linspace", (0, 1, 0), {}), ("linspace", (-9, 9, 5), {"dtype": "int32"}), ("eye", (3, 5), {"k": 1}),
        ("eye", (3,), {"k": -9, "dtype": "bool"}), ("full", ((2, 3), -0.0), {}), ("full", (4, [1, 2, 3, 4]), {}),
        ("zeros", ((300, 300),), {"dtype": "complex64"}), ("ones", ((),), {}), ("array", ([[1, 2.5]],), {}),
    ],
)  # fmt: skip
def test_creation_matches_numpy(name, arguments, options):
    assert_same(getattr(nd, name)(*arguments, **options), getattr(np, name)(*arguments, **options), eps=1)


def test_triangles_of_a_large_matrix(rng):
    x = sample(rng, (1500, 1100), "int8")
    assert_same(nd.tril(x, k=-3), np.tril(x, -3))


def test_zeros_are_zero_after_their_memory_was_used():
    for _ in range(3):
        x = nd.zeros(1_000_000)
        assert not x.any()
        x += 1


def test_allclose():
    assert nd.allclose([1, np.inf], [1 + 1e-6, np.inf])
    assert nd.allclose(np.nan, np.nan, equal_nan=True)
    assert not any(
        nd.allclose(*pair) for pair in ((1, 1.1), (np.nan, np.nan), (1, np.inf), (np.uint8(0), np.uint8(255)))
    )


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: nd.zeros((2**32, 2**32)), ValueError, "overflows int64"),
        (lambda: nd.empty((0, 2**62, 2**62)), ValueError, "overflows int64"),
        (lambda: nd.ones(2**70), ValueError, "overflows int64"),
        (lambda: nd.broadcast_to(1, (2**40, 2**40)), ValueError, "overflows int64"),
        (lambda: nd.ones((2, -1)), ValueError, "negative"),
        (lambda: nd.ones((1,) * 65), ValueError, "at most 64"),
        (lambda: nd.ones(2.0), TypeError, "a shape is"),
        (lambda: nd.ones(2, dtype=str), TypeError, "no dtype"),
        (lambda: nd.ones(2, device="gpu"), ValueError, "only device"),
        (lambda: nd.ones(2**59), (MemoryError, OSError), "EiB"),
        (lambda: nd.arange(0, 1, 0), ValueError, "steps of 0"),
        (lambda: nd.reshape(nd.ones(6), (4, -1)), ValueError, "cannot give shape"),
        (lambda: nd.reshape(nd.ones((2, 3)).T, -1, copy=False), ValueError, "without a copy"),
        (lambda: nd.concat([nd.ones((2, 3)), nd.ones(3)]), ValueError, "differ"),
        (lambda: nd.squeeze(nd.ones(2), 0), ValueError, "extent 1"),
        (lambda: nd.repeat([1, 2], [1, -1]), ValueError, "negative"),
        (lambda: nd.asarray([1], copy=False), ValueError, "without a copy"),
        (nd.NDArray, TypeError, "asarray"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_repeats_across_blocks(rng):
    counts = rng.integers(0, 3, 1000)
    counts[[0, 1, 400, 401, -1]] = 0, 2**20, 2**20 + 7, 0, 0
    assert_same(nd.repeat(nd.arange(1000, dtype=nd.int16), counts), np.repeat(np.arange(1000, dtype=np.int16), counts))


def test_zeros_in_memory_that_was_used_before():
    for _ in range(3):
        x = nd.zeros(1 << 20)
        assert not x.any()
        x += 1
        del x
