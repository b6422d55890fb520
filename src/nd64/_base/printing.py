"""Text for arrays, in NumPy's style and with its print options, at once for any size."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from nd64._core import Array

_MOST_SUMMARY_ELEMENTS = 10_000  # more would flood a terminal
_IMPLIED_DTYPES = ("bool", "int64", "float64", "complex128")


def _elements(x: Array, separator: str, prefix: str) -> str:
    options = np.get_printoptions()
    edge_items = options["edgeitems"]
    # NumPy abbreviates only long axes, so an array with many short ones would be printed whole.
    while x.size > options["threshold"] and math.prod(min(n, 2 * edge_items) for n in x.shape) > _MOST_SUMMARY_ELEMENTS:
        edge_items -= 1
    if edge_items == 0 < options["edgeitems"]:
        return "[...]"
    return np.array2string(np.asarray(x), separator=separator, prefix=prefix, edgeitems=edge_items)


def to_str(x: Array) -> str:
    return _elements(x, " ", "") if x.ndim else str(np.asarray(x)[()])


def to_repr(x: Array) -> str:
    parts = [_elements(x, ", ", "NDArray(")]
    if x.size > np.get_printoptions()["threshold"] or (x.size == 0 and x.ndim > 1):
        parts.append(f"shape={x.shape}")
    if x.dtype.name not in _IMPLIED_DTYPES or x.size == 0:
        parts.append(f"dtype={x.dtype}")
    return f"NDArray({', '.join(parts)})"
