import numpy as np
import pytest
from matrices import assert_close, wide
from support import FLOATS, assert_same, values

import nd64 as nd


@pytest.mark.parametrize("dtype", [*FLOATS, "int16", "bool", "float16"])
@pytest.mark.parametrize(
    ("shape", "other"), [((3, 50), None), ((50,), None), ((50,), (50,)), ((2, 50), (50,)), ((3, 50), (2, 50))], ids=str
)
@pytest.mark.parametrize("rowvar", [True, False])
def test_as_numpy(rng, shape, other, dtype, rowvar):
    arrays = [values(rng, own, dtype)[..., ::-1] for own in (shape, other) if own]
    arrays = arrays if rowvar else [a.T for a in arrays]
    repeats, trust = rng.integers(0, 4, 50), rng.random(50)
    for options in (
        {},
        {"bias": True},
        {"ddof": 3},
        {"fweights": repeats},
        {"aweights": trust},
        {"fweights": repeats, "aweights": trust, "ddof": 2},
    ):
        expected = np.cov(*map(wide, arrays), rowvar=rowvar, **options)
        assert_close(nd.cov(*arrays, rowvar=rowvar, **options), expected, expected.dtype)
    expected = np.asarray(np.corrcoef(*map(wide, arrays), rowvar=rowvar))
    assert_close(nd.corrcoef(*arrays, rowvar=rowvar), expected, expected.dtype)


@pytest.mark.parametrize(("dtype", "offset"), [("float32", 1e3), ("float32", 1e7), ("float64", 1e15)])
def test_far_from_the_origin(rng, dtype, offset):
    a = (values(rng, (40_000, 3), "float64") + offset).astype(dtype)
    near = a.astype(np.longdouble) - offset  # a plain BLAS is off by thousands of eps at this length
    for function, ours in (np.cov, nd.cov), (np.corrcoef, nd.corrcoef):
        expected = function(near, rowvar=False)
        assert_close(ours(a, rowvar=False), expected, "float64")
        assert_close(function(nd.asarray(a), rowvar=False, dtype=dtype), expected, dtype)
    weights = rng.random(len(a))
    assert_close(nd.cov(a.T, aweights=weights), np.cov(near.T, aweights=weights), "float64")


def test_correlations_at_any_scale(rng):
    a = values(rng, (3, 200), "float64")
    assert_close(nd.corrcoef(a * [[1e-200], [1], [1e200]]), np.corrcoef(a), "float64")
    assert_same(nd.corrcoef([[1, 2, 4], [0.1, 0.1, 0.1]]), [[1, np.nan], [np.nan, np.nan]], eps=2)


def test_no_degrees_of_freedom():
    for function in nd.cov, nd.corrcoef:
        for shape in (2, 1), (2, 0):
            with pytest.warns(RuntimeWarning, match="no degrees of freedom"):
                assert_same(function(np.ones(shape)), np.full((2, 2), np.nan))
        assert function(np.ones((0, 5))).shape == (0, 0)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"y": np.ones((1, 1, 4))}, ValueError, r"one or two axes, not shape \(1, 1, 4\)"),
        ({"y": np.ones(5)}, ValueError, "4 and 5 observations"),
        ({"ddof": 0.5}, ValueError, "ddof must be a whole number"),
        ({"fweights": [1, 1, 1.5, 1]}, TypeError, "fweights must be whole numbers"),
        ({"aweights": [1, 1, -1, 1]}, ValueError, "aweights cannot be negative"),
        ({"aweights": [1, 1]}, ValueError, "one weight for each of 4"),
        ({"aweights": [0, 0, 0, 0]}, ValueError, "add up to 0"),
        ({"dtype": "int32"}, TypeError, "int32 cannot hold"),
    ],
)
def test_bad_arguments(options, error, message):
    with pytest.raises(error, match=f"cov: .*{message}"):
        nd.cov(np.eye(4), **options)
