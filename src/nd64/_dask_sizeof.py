"""The `dask.sizeof` entry point. Dask loads it halfway through its own import, so it must not import Dask."""

import math
from typing import Any

from nd64._array import NDArray


def stored_bytes(x: NDArray) -> int:
    """The size of an array's elements, counting once those that broadcasting repeats."""
    extents = (
        extent if stride else min(extent, 1) for extent, stride in zip(x.shape, x.strides, strict=True)
    )
    return math.prod(extents) * x.itemsize


def register(sizeof: Any) -> None:
    sizeof.register(NDArray, stored_bytes)
