"""The `dask.sizeof` entry point. It lies outside the package so that importing Dask does not import nd64."""

import math
from typing import Any


def stored_bytes(x: Any) -> int:
    """The size of an array's elements, counting once those that broadcasting repeats."""
    extents = (extent if stride else min(extent, 1) for extent, stride in zip(x.shape, x.strides, strict=True))
    return int(math.prod(extents) * x.itemsize)


def register(sizeof: Any) -> None:
    def on_first_array() -> None:
        from nd64 import NDArray

        sizeof.register(NDArray, stored_bytes)

    sizeof.register_lazy("nd64", on_first_array)
