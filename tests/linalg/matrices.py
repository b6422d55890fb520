"""Matrices and checks for the linear algebra tests."""

import numpy as np
from support import assert_same, sample, values


def adjoint(a):
    return np.swapaxes(a, -1, -2).conj()


def wide(a):
    a = np.asarray(a)
    return a.astype(np.complex128 if a.dtype.kind == "c" else np.float64)


def definite(rng, shape, dtype):
    """Hermitian, with eigenvalues between 1 and about 9."""
    n = shape[-1]
    root = values(rng, shape, dtype)
    return (root @ adjoint(root) / max(n, 1) + np.eye(n)).astype(dtype)


def regular(rng, shape, dtype):
    """Well conditioned, but only with pivoting."""
    n = shape[-1]
    return (values(rng, shape, dtype) / (4 * max(n, 1) ** 0.5) + 2 * np.eye(n)[rng.permutation(n)]).astype(dtype)


def conditioned(rng, shape, dtype, condition):
    k = min(shape)
    u, v = (np.linalg.qr(wide(values(rng, (side, k), dtype)))[0] for side in shape)
    return ((u * np.geomspace(1, 1 / condition, k)) @ adjoint(v)).astype(dtype)


def laid_out(rng, a, layout):
    """The same values in another layout."""
    copy = sample(rng, a.shape, a.dtype, layout)
    copy[...] = a
    return copy


WRITABLE_LAYOUTS = ["c", "fortran", "reversed", "strided", "unaligned"]


def assert_close(actual, expected, dtype, eps=100):
    """Within `eps` epsilons of `dtype`, relative to the largest element."""
    expected = np.asarray(expected)
    assert_same(actual, expected.astype(dtype), eps=eps, scale=abs(expected).max(initial=0))


def assert_small(difference, dtype, eps=200):
    assert abs(difference).max(initial=0) <= eps * np.finfo(dtype).eps
