import numpy as np
import pytest
from matrices import wide
from support import FLOATS, LAYOUTS, assert_same, native_only, run_python, sample, values

import nd64 as nd
from nd64 import linalg

VECTOR_ORDERS = [2, 1, 0, np.inf, -np.inf, 3, 0.5, -1, -2]
MATRIX_ORDERS = ["fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf]


def real_of(dtype):
    return np.ones(1, dtype).real.dtype if np.dtype(dtype).kind in "fc" else np.float64


@pytest.mark.parametrize("dtype", ["int8", "float16", *FLOATS])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_vector_norm(rng, dtype, layout):
    x = sample(rng, (3, 4, 5), dtype, layout)
    for order in VECTOR_ORDERS:
        for axis, lines in [(None, x.reshape(-1)), (-1, x), ((2, 0), np.moveaxis(x, 1, 0).reshape(4, -1))]:
            with np.errstate(divide="ignore"):
                expected = np.linalg.norm(wide(lines), order, axis=-1).astype(real_of(dtype))
            assert_same(linalg.vector_norm(x, axis=axis, ord=order), expected, eps=8)


@pytest.mark.parametrize("dtype", ["int8", *FLOATS])
@pytest.mark.parametrize("order", [None, *MATRIX_ORDERS])
@pytest.mark.parametrize("keepdims", [False, True])
def test_matrix_norm(rng, dtype, order, keepdims):
    x = values(rng, (6, 4, 3), dtype)
    for axes in (1, 2), (2, 0):
        expected = np.linalg.norm(wide(x), order, axes, keepdims).astype(real_of(dtype))
        assert_same(linalg.norm(x, order, axes, keepdims), expected, eps=50)
    expected = linalg.norm(x, order, (1, 2), keepdims)
    assert_same(linalg.matrix_norm(x, ord=order or "fro", keepdims=keepdims), expected)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("order", [2, 1, 3, -2])
def test_no_overflow_or_underflow(dtype, order, every_machine):
    info = np.finfo(dtype)
    scales = np.array([2.0 ** (info.maxexp - 4), 1, info.tiny, 0], info.dtype)
    x = (scales[:, None] * np.array([3, -4], info.dtype)).astype(dtype)
    expected = scales * info.dtype.type((3.0**order + 4.0**order) ** (1 / order))
    assert_same(linalg.vector_norm(x, axis=1, ord=order), expected, eps=4)


def test_special_values():
    x = np.array([[np.inf, 1], [np.nan, 1], [0, 0], [5e-324, 0]])
    for order in 1, 2, 3, np.inf:
        assert_same(linalg.vector_norm(x, axis=1, ord=order), np.array([np.inf, np.nan, 0, 5e-324]))
    assert float(linalg.vector_norm(np.array([-128], "int8"), ord=1)) == 128
    assert_same(linalg.vector_norm(np.ones((2, 0)), axis=1, ord=np.inf), np.zeros(2))
    assert_same(linalg.matrix_norm(np.ones((2, 0, 3)), ord=2), np.zeros(2))


@pytest.mark.parametrize("order", [2, 1, 3, np.inf])
@pytest.mark.parametrize("axis", [None, 0, 1])
def test_more_than_a_block(rng, order, axis):
    row = values(rng, 2, "float32")
    x = np.broadcast_to(row, (2**20 + 3, 2))
    lines, repeats = {None: (row, len(x)), 0: (row[:, None], len(x)), 1: (row, 1)}[axis]
    expected = np.linalg.norm(wide(lines), order, axis=-1) * repeats ** (1 / order)
    found = np.asarray(linalg.vector_norm(x, axis=axis, ord=order))
    assert abs(found / expected - 1).max() < 4 * np.finfo("float32").eps


@native_only
def test_past_32_bits_without_a_copy():
    run_python("""
        x = nd.zeros(2**31 + 5, dtype=nd.float32)
        x[-1] = -3
        assert [float(nd.linalg.norm(x, order)) for order in (2, 1)] == [3, 3]
        assert peak_mib() < 300
    """)


def test_out_and_numpy_dispatch(rng):
    x, out = values(rng, (4, 6), "float64"), np.empty((6, 2))[:, 0]
    linalg.vector_norm(x, axis=0, out=out)
    np.testing.assert_allclose(out, np.linalg.norm(x, axis=0), rtol=1e-15)
    assert_same(np.linalg.norm(nd.asarray(x), 1, 1, True), np.linalg.norm(x, 1, 1, True), eps=8)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: linalg.norm(nd.ones(2), "fro"), "norm: .*'fro'"),
        (lambda: linalg.matrix_norm(nd.eye(2), ord=3), "matrix_norm: .*not 3"),
        (lambda: linalg.norm(nd.ones((2, 2, 2)), 1), r"norm: .*\(2, 2, 2\)"),
        (lambda: linalg.vector_norm(nd.ones(2), axis=1), "vector_norm: "),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call()
