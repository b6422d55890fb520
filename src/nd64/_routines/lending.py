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


def _each_part(operation: str, run: Callable[[Any], None], x: NDArray, whole: int, nbytes: int, most: int) -> None:
    lead = x.shape[: x.ndim - whole]
    part_bytes = min(max(-(-nbytes // _core.threads()), _PART_BYTES), most)
    parts = list(blocks(lead, part_bytes * math.prod(lead) // max(nbytes, 1)))

    def run_quietly(index: int) -> None:
        with np.errstate(all="ignore"):
            run(parts[index])

    _core.parallel(operation, run_quietly, len(parts))


def map_parts(
    operation: str,
    function: Callable[[Any], Any],
    x: NDArray,
    target: NDArray,
    whole: int = 0,
    most_bytes: int = _PART_BYTES,
) -> NDArray:
    """`target[part] = function(x[part])` on all threads, for parts that are whole along the last `whole` axes."""

    def run(part: Any) -> None:
        target[part] = function(for_numpy(x[part]))

    _each_part(operation, run, x, whole, max(x.nbytes, target.nbytes), most_bytes)
    return target


def change_parts(operation: str, change: Callable[[Any], None], x: NDArray, whole: int = 0) -> None:
    """The same for a function that works in place."""

    def run(part: Any) -> None:
        change(values := for_numpy(x[part]))
        if _core.is_on_disk(x):
            x[part] = values

    _each_part(operation, run, x, whole, x.nbytes, _PART_BYTES)
