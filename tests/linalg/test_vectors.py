import numpy as np
import pytest
from support import LAYOUTS, assert_same, sample

import nd64 as nd
from nd64 import linalg


@pytest.mark.parametrize("dtype", ["int16", "uint8", "float32", "complex128"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_against_numpy(rng, dtype, layout):
    a, b = sample(rng, (4, 3, 3), dtype, layout), sample(rng, (3, 3), dtype, layout)
    for axis in -1, -2:
        assert_same(linalg.cross(a, b, axis=axis), np.cross(a, b[None], axis=axis), eps=8, scale=10)
    assert_same(linalg.cross(b[0], b[1]), np.cross(b[0], b[1]), eps=8, scale=10)
    assert_same(linalg.outer(a[:, 0, 0], b[0]), np.outer(a[:, 0, 0], b[0]), eps=4)
    for offset in -1, 0, 5:
        assert_same(linalg.trace(a, offset=offset), np.trace(a, offset, -2, -1), eps=8, scale=10)


def test_cross_into_an_operand(rng):
    a, b = sample(rng, (2**17 + 1, 3), "int32"), sample(rng, (3,), "int32")
    expected = np.cross(a, b)
    assert_same(linalg.cross(a, b, out=a), expected)


def test_bad_shapes():
    with pytest.raises(ValueError, match=r"cross: .*\(1,\).* 3 elements"):
        linalg.cross(nd.ones(3), nd.ones(1))
    with pytest.raises(ValueError, match=r"outer: .*\(2, 2\)"):
        linalg.outer(nd.eye(2), nd.ones(2))
