"""No block that spans 2**31 elements reaches OpenBLAS, some of whose kernels use 32-bit offsets.

The door to the library refuses such a block, so these fail on any CPU if one is neither cut nor staged.
"""

import itertools
import mmap

import numpy as np
import pytest
from matrices import assert_close, definite, regular, wide
from support import FLOATS, assert_same, native_only, values

import nd64 as nd
from nd64 import _core, linalg

MAP_NORESERVE = 0x4000
ROW_STRIDES = [2**23, 2**28, 2**31 + 8, 2**32 + 80]  # in elements


def spread(x, stride):
    """A copy in plain memory whose rows, through the whole stack, are `stride` elements apart."""
    rows = x.size // x.shape[-1]
    memory = mmap.mmap(-1, rows * stride * x.itemsize, mmap.MAP_PRIVATE | MAP_NORESERVE)
    memory.madvise(mmap.MADV_NOHUGEPAGE)
    copy = np.ndarray((*x.shape[:-1], stride), x.dtype, memory)[..., : x.shape[-1]]
    copy[...] = x
    return copy


@native_only
@pytest.mark.parametrize("stride", ROW_STRIDES)
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.usefixtures("either_engine")
def test_products(dtype, stride, rng):
    a, b, c = (rng.integers(-9, 9, (2, 70, 70)).astype(dtype) for _ in range(3))
    far_a, far_b, far_c = (spread(x, stride) for x in (a, b, c))
    for left, right, flip in itertools.product([(0, 1, 2), (0, 2, 1)], repeat=3):
        x, y, out = far_a.transpose(left), far_b.transpose(right), far_c.transpose(flip)
        product = a.transpose(left) @ b.transpose(right)
        assert_same(nd.matmul(x, y, out=out), product)
        assert_same(linalg.gemm(x, y, out, out=out), 2 * product)
        assert_same(linalg.syrk(x, out=out), a.transpose(left) @ a.transpose(left).swapaxes(1, 2))
    assert_same(nd.matmul(far_a[0], far_b[0, :, 0], out=far_c[0, :, 0]), a[0] @ b[0, :, 0])


@native_only
@pytest.mark.parametrize("stride", ROW_STRIDES)
@pytest.mark.parametrize(("dtype", "shape"), [*((dtype, (2, 20, 20)) for dtype in FLOATS), ("float32", (600, 600))])
@pytest.mark.usefixtures("either_engine")
def test_triangles(dtype, shape, stride, rng):
    a = definite(rng, shape, dtype)
    far = spread(a, stride)
    for sides, lower, transpose in itertools.product([1, 70], [True, False], [True, False]):
        b = values(rng, (shape[-1], sides), dtype)
        triangle = (np.tril if lower else np.triu)(wide(a))
        triangle = triangle.swapaxes(-1, -2) if transpose else triangle
        assert_close(linalg.trmm(far, b, transpose, lower=lower), triangle @ b, dtype)
        assert_close(linalg.trsm(far, b, transpose, lower=lower), np.linalg.inv(triangle) @ b, dtype)
    far[..., 17, 17] = 0
    with pytest.raises(linalg.LinAlgError, match="pivot 17 is zero"):
        linalg.trsm(far, b)


@native_only
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.usefixtures("either_engine")
def test_matrices_that_are_overwritten(dtype, rng):
    """The public functions work in place only on dense matrices, so these stand in for ones of 2**31 elements."""
    n, stride = 600, 2**28
    k, a, b = definite(rng, (n, n), dtype), regular(rng, (n, n), dtype), values(rng, (n, 70), dtype)
    for far in nd.asarray(spread(k, stride)), nd.asarray(spread(k.T, stride)).T:
        _core.run_on_matrices("cholesky", "cholesky", far)
        assert_close(far, np.linalg.cholesky(wide(k)), dtype)
    factors, pivots = nd.asarray(np.array(a, order="F")), nd.empty((n, 1), dtype=nd.int64)
    _core.run_on_matrices("solve", "lu", factors, pivots)
    for sides in b, b[:, :1]:
        far = nd.asarray(spread(sides, stride))
        _core.run_on_matrices("solve", "lu_solve", far, factors, pivots)
        assert_close(far, np.linalg.solve(wide(a), wide(sides)), dtype)


@native_only
def test_the_door_refuses_exactly_the_blocks_that_span_too_much():
    def singular_values(span):
        a, found = nd.asarray(spread(np.float32([[3, 0], [0, 4]]), span - 2)).T, nd.empty((2, 1), dtype=nd.float32)
        _core.run_on_matrices("svd", "svd", a, found)
        return found.tolist()

    assert singular_values(2**31 - 1) == [[4], [3]]
    with pytest.raises(linalg.LinAlgError, match=r"svd: .* 2 x 2 block that spans 2147483648 elements"):
        singular_values(2**31)


@pytest.mark.parametrize("name", ["eig", "eigh", "eigvals"])
def test_a_matrix_that_lapack_must_take_whole_is_refused(name):
    a = nd.broadcast_to(nd.ones((), dtype=nd.float32), (46341, 46341))
    message = rf"{name}: a 46341 x 46341 matrix needs OpenBLAS to take 2147488281 elements at once"
    with nd.config(memory_limit="1TiB"), pytest.raises(linalg.LinAlgError, match=message):
        getattr(linalg, name)(a)
