"""The rules by which a histogram chooses its number of bins."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, TypeAlias

from nd64 import _core
from nd64._base.dtypes import float64, is_inexact
from nd64._ops.quantiles import quantile

if TYPE_CHECKING:
    from nd64._base.array import NDArray

Rule: TypeAlias = Literal["auto", "fd", "rice", "scott", "sqrt", "sturges"]


def _freedman_diaconis(x: NDArray, span: float) -> float:
    low, high = quantile(x, [0.25, 0.75]).tolist()
    return float(2 * (high - low) * x.size ** (-1 / 3))


_WIDTHS: dict[str, Callable[[NDArray, float], float]] = {
    # Half the width of "sqrt" keeps a few outliers from asking for millions of bins.
    "auto": lambda x, span: min(
        max(_freedman_diaconis(x, span), _WIDTHS["sqrt"](x, span) / 2), _WIDTHS["sturges"](x, span)
    ),
    "fd": _freedman_diaconis,
    "rice": lambda x, span: span / (2 * x.size ** (1 / 3)),
    "scott": lambda x, span: (24 * math.sqrt(math.pi) / x.size) ** (1 / 3) * float(x.std(dtype=float64)),
    "sqrt": lambda x, span: span / math.sqrt(x.size),
    "sturges": lambda x, span: span / (math.log2(x.size) + 1),
}


def bin_count(rule: str, x: NDArray, low: float, high: float) -> int:
    """For the values from `low` to `high`."""
    if rule not in _WIDTHS:
        raise ValueError(f"histogram: the rule {rule!r} is not one of {', '.join(_WIDTHS)}")
    x = _core.copy(x) if _core.is_computed(x) else x
    if x.size and not low <= float(x.min()) <= float(x.max()) <= high:
        x = x[(x >= low) & (x <= high)]
    width = _WIDTHS[rule](x, float(x.max()) - float(x.min())) if x.size else 0
    return math.ceil((high - low) / (width if is_inexact(x.dtype) else max(width, 1))) if width else 1
