"""The check that the cluster tests share."""

import dask
from support import assert_same

import nd64 as nd


def assert_computes(x, expected, **tolerance):
    """On the workers every chunk is an NDArray, as `x` declares, and together they are `expected`."""
    assert type(x._meta) is nd.NDArray
    assert x.dtype == expected.dtype
    result, *chunk_types = dask.compute(x, *map(dask.delayed(type), x.to_delayed().flat))
    assert set(chunk_types) == {nd.NDArray}
    assert_same(result, expected, **tolerance)
