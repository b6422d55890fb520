"""Lending NumPy bounded parts of an array, for the loops that it has and nd64 does not."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from nd64 import _core
from nd64._ops.blocks import blocks

if TYPE_CHECKING:
    from nd64._base.array import NDArray


_PART_BYTES = 1 << 20  # few enough for the cache, and enough to hide the cost of calling NumPy


def for_numpy(x: NDArray) -> np.ndarray[Any, Any]:
    """A view, or a copy of what is not in memory, since NumPy would keep a file's pages resident."""
    return np.asarray(x.copy("K") if _core.is_on_disk(x) or _core.is_computed(x) else x)


def map_parts(operation: str, function: Callable[[Any], Any], x: NDArray, target: NDArray, whole: int = 0) -> NDArray:
    """`target[part] = function(x[part])` on all threads, for parts that are whole along the last `whole` axes."""
    lead = x.ndim - whole
    parts = list(blocks(x.shape[:lead], _PART_BYTES * math.prod(x.shape[:lead]) // max(x.nbytes, target.nbytes, 1)))

    def run(index: int) -> None:
        with np.errstate(all="ignore"):
            target[parts[index]] = function(for_numpy(x[parts[index]]))

    _core.parallel(operation, run, len(parts))
    return target
