"""The 17 operators, against their definitions in NumPy."""

import itertools

import numpy as np
import pytest

import nd64.mx as mx

FLAGS = (False, True)


def T(a):
    return a.swapaxes(-1, -2)


def op(a, transpose):
    return T(a) if transpose else a


@pytest.fixture(params=[((), "float32"), ((2, 3), "float64")], ids=["one-float32", "batch-float64"])
def draw(request, rng):
    batch, dtype = request.param
    return lambda *shape: rng.standard_normal((*batch, *shape)).astype(dtype)


def run(name, *operands, **options):
    dtype = operands[0].dtype
    result = getattr(mx.nd.linalg, name)(*(mx.nd.array(a, dtype=dtype) for a in operands), **options)
    results = [x.asnumpy() for x in (result if isinstance(result, list) else [result])]
    assert {x.dtype for x in results} == {dtype}
    return results if isinstance(result, list) else results[0]


def assert_close(actual, expected):
    assert actual.shape == np.atleast_1d(expected).shape
    tolerance = 200 * np.finfo(actual.dtype).eps
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)


def dominant(a):
    return a + 5 * np.eye(a.shape[-1], dtype=a.dtype)


@pytest.mark.parametrize(("ta", "tb"), list(itertools.product(FLAGS, FLAGS)))
def test_gemm_and_gemm2(draw, ta, tb):
    a, b, c = draw(3, 4), draw(4, 5), draw(3, 5)
    options = {"transpose_a": ta, "transpose_b": tb, "alpha": 2}
    assert_close(run("gemm", op(a, ta), op(b, tb), c, beta=-1, **options), 2 * a @ b - c)
    assert_close(run("gemm2", op(a, ta), op(b, tb), **options), 2 * a @ b)


def test_gemm_along_another_axis(draw):
    a, b, c = draw(3, 4), draw(4, 5), draw(3, 5)
    *operands, expected = (np.moveaxis(x, -2, 0) for x in (a, b, c, a @ b + c))
    assert_close(run("gemm", *operands, axis=0), expected)


@pytest.mark.parametrize("transpose", FLAGS)
def test_syrk(draw, transpose):
    a = draw(3, 5)
    assert_close(run("syrk", op(a, transpose), transpose=transpose, alpha=0.5), a @ T(a) / 2)


@pytest.mark.parametrize(("transpose", "rightside", "lower"), list(itertools.product(FLAGS, repeat=3)))
def test_trmm_and_trsm(draw, transpose, rightside, lower):
    a, b = dominant(draw(4, 4)), op(draw(4, 3), rightside)
    triangle = op(np.tril(a) if lower else np.triu(a), transpose)
    product = b @ triangle if rightside else triangle @ b
    options = {"transpose": transpose, "rightside": rightside, "lower": lower, "alpha": 2}
    assert_close(run("trmm", a, b, **options), 2 * product)
    assert_close(run("trsm", a, product, **options), 2 * b)


@pytest.mark.parametrize("lower", FLAGS)
def test_potrf_and_potri(draw, lower):
    factor = np.tril(dominant(draw(4, 4)))
    a = factor @ T(factor)
    assert_close(run("potrf", op(np.tril(a), not lower), lower=lower), op(factor, not lower))
    assert_close(run("potri", op(factor, not lower), lower=lower), np.linalg.inv(a))


def test_gelqf(draw):
    a = draw(3, 5)
    q, factor = run("gelqf", a)
    assert_close(np.tril(factor) @ q, a)
    assert_close(q @ T(q), np.broadcast_to(np.eye(3), factor.shape))


def test_syevd(draw):
    a = draw(4, 4)
    u, eigenvalues = run("syevd", a)
    assert_close(T(u) @ (eigenvalues[..., None] * u), np.tril(a) + T(np.tril(a, -1)))
    assert (np.diff(eigenvalues) > 0).all()
    np.testing.assert_array_equal(u.max(-1), abs(u).max(-1))


def test_inverse_and_determinants(draw):
    a = dominant(draw(3, 3))
    assert_close(run("inverse", a), np.linalg.inv(a))
    assert_close(run("det", a), np.linalg.det(a))
    assert_close(run("sumlogdiag", a), np.log(a.diagonal(0, -2, -1)).sum(-1))
    for matrix in (-a, 0 * a):
        for actual, expected in zip(run("slogdet", matrix), np.linalg.slogdet(matrix), strict=True):
            assert_close(actual, expected)


@pytest.mark.parametrize("offset", [-2, 0, 1])
def test_diagonals(draw, offset):
    a = draw(4, 4)
    diagonal = run("extractdiag", a, offset=offset)
    assert_close(diagonal, a.diagonal(offset, -2, -1))
    assert_close(run("makediag", diagonal, offset=offset), a * np.eye(4, k=offset))


@pytest.mark.parametrize(
    ("offset", "lower", "packed"),
    [
        (0, True, [0, 4, 5, 8, 9, 10, 12, 13, 14, 15]),
        (0, False, [0, 1, 5, 2, 6, 10, 3, 7, 11, 15]),
        (1, True, [1, 2, 6, 3, 7, 11]),
        (-2, False, [8, 12, 13]),
    ],
)
def test_triangles(offset, lower, packed):
    a = np.arange(16.0).reshape(1, 4, 4)
    assert_close(run("extracttrian", a, offset=offset, lower=lower), [packed])
    assert_close(run("maketrian", np.float64([packed]), offset=offset, lower=lower), a * np.isin(a, packed))


def test_out_and_the_flat_spelling():
    out = mx.nd.zeros((2, 2))
    assert mx.nd.linalg_syrk(mx.nd.ones((2, 3)), out=out) is out
    assert out.asnumpy().tolist() == [[3, 3], [3, 3]]


@pytest.mark.parametrize(
    ("name", "shapes", "words"),
    [
        ("syrk", [3], "needs matrices"),
        ("gemm2", [(1, 2, 2), (3, 2, 2)], "batch axes"),
        ("gemm", [(2, 2), (2, 2), (1, 2)], "does not match"),
        ("potrf", [(2, 3)], "square"),
        ("gelqf", [(3, 2)], "more rows"),
        ("maketrian", [4], "do not make a triangle"),
    ],
)
def test_wrong_shapes(name, shapes, words):
    with pytest.raises(ValueError, match=f"{name}: .*{words}"):
        getattr(mx.nd.linalg, name)(*map(mx.nd.ones, shapes))


def test_wrong_dtype_and_offset():
    with pytest.raises(TypeError, match="syrk: needs float32 or float64, not int32"):
        mx.nd.linalg.syrk(mx.nd.ones((2, 2), dtype="int32"))
    with pytest.raises(ValueError, match="no diagonal 2"):
        mx.nd.linalg.extractdiag(mx.nd.ones((2, 2)), offset=2)
