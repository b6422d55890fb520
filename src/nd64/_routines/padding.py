"""Extending an array past its edges."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from nd64 import _core
from nd64._base.dtypes import is_inexact
from nd64._lazy.array import lazy
from nd64._ops import statistics
from nd64._ops.blocks import blocks
from nd64._ops.elementwise import where
from nd64._ops.indexing import take
from nd64._ops.quantiles import median
from nd64._ops.ranges import arange, linspace
from nd64._ops.statistics import mean
from nd64._ops.views import broadcast_to, moveaxis

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike

__all__ = ["pad"]


_Mode: TypeAlias = Literal[
    "constant", "edge", "empty", "linear_ramp", "maximum", "mean", "median", "minimum", "reflect", "symmetric", "wrap"
]
_STATISTICS: dict[str, Callable[..., NDArray]] = {
    "maximum": statistics.max,
    "mean": mean,
    "median": median,
    "minimum": statistics.min,
}


def _pairs(name: str, values: Any, ndim: int) -> list[list[Any]]:
    """What is given once, as a pair, or as a pair for each axis."""
    given = _core.asarray(values)
    if given.ndim > 2 or any(own not in (1, wanted) for own, wanted in zip(given.shape[::-1], (2, ndim), strict=False)):
        raise ValueError(
            f"pad: {name} of shape {given.shape} is not a value, a pair, or a pair for each of {ndim} axes"
        )
    pairs: list[list[Any]] = broadcast_to(given, (ndim, 2)).tolist()
    return pairs


def _widths(pad_width: Any, ndim: int) -> list[list[int]]:
    if isinstance(pad_width, Mapping):
        chosen = {_core.normalize_axis("pad", axis, ndim): width for axis, width in pad_width.items()}
        pad_width = [_pairs("pad_width", chosen.get(axis, 0), 1)[0] for axis in range(ndim)]
    widths = [[operator.index(width) for width in pair] for pair in _pairs("pad_width", pad_width, ndim)]
    if any(min(pair) < 0 for pair in widths):
        raise ValueError(f"pad: the widths {widths} must not be negative")
    return widths


def _continue(margin: NDArray, x: NDArray, mode: str, odd: bool) -> None:
    """Fill the rows that follow those of `x` with its repeats or its reflections."""
    skipped = int(mode == "reflect" and len(x) > 1)  # the edge is not repeated
    period = len(x) - skipped
    for (part,) in blocks(margin.shape[:1]):
        steps = arange(part.start, part.stop)
        turns, within = steps // period, steps % period
        if mode == "wrap":
            take(x, within, 0, margin[part])
            continue
        is_mirrored = turns % 2 == 0
        copied = take(x, where(is_mirrored, period - 1 - within, within + skipped), 0, margin[part])
        if odd:  # each pair of reflections moves the values by twice the rise from the first to the last
            turns, is_mirrored = (
                flags[(..., *[None] * (x.ndim - 1))] for flags in (turns.astype(x.dtype), is_mirrored)
            )
            first, last = lazy(x[:1]), lazy(x[-1:])
            copied[...] = where(
                is_mirrored, 2 * last - copied + turns * (last - first), copied + (turns + 1) * (last - first)
            )


def _fill(margin: NDArray, x: NDArray, mode: str, setting: Any) -> None:
    """The margin follows `x` along their first axis."""
    if mode == "constant":
        margin[...] = setting
    elif len(x) == 0:
        raise ValueError(f"pad: an empty axis cannot be extended in mode {mode!r}")
    elif mode == "edge":
        margin[...] = x[-1]
    elif mode == "linear_ramp":
        margin[::-1] = linspace(setting, x[-1], len(margin), endpoint=False, dtype=x.dtype)
    elif mode in _STATISTICS:
        value = _STATISTICS[mode](x if setting is None else x[::-1][: round(setting)], 0)
        margin[...] = value if is_inexact(x.dtype) else value.round()
    else:
        _continue(margin, x, mode, setting == "odd")


def pad(
    array: ArrayLike,
    pad_width: ArrayLike | Mapping[int, Any],
    mode: _Mode = "constant",
    *,
    constant_values: ArrayLike = 0,
    end_values: ArrayLike = 0,
    stat_length: ArrayLike | None = None,
    reflect_type: Literal["even", "odd"] = "even",
) -> NDArray:
    """A copy with margins before and after each axis, filled as NumPy's `mode` of that name fills them."""
    x = _core.readable(array)
    if mode not in _Mode.__args__ or reflect_type not in ("even", "odd"):  # type: ignore[attr-defined]
        raise ValueError(f"pad: there is no mode {mode!r} with reflect_type {reflect_type!r}")
    widths = _widths(pad_width, x.ndim)
    given = constant_values if mode == "constant" else end_values if mode == "linear_ramp" else stat_length
    settings = (
        [[reflect_type if mode not in _STATISTICS else None] * 2] * x.ndim
        if given is None
        else _pairs(f"the setting of mode {mode!r}", given, x.ndim)
    )
    inside = [slice(before, before + extent) for (before, _), extent in zip(widths, x.shape, strict=True)]
    result = _core.empty("pad", [sum(pair) + extent for pair, extent in zip(widths, x.shape, strict=True)], x.dtype)
    result[tuple(inside)] = x
    for axis in range(x.ndim) if mode != "empty" else ():
        lines = moveaxis(result[(..., *inside[axis + 1 :])], axis, 0)
        for view, width, other, setting in zip(
            (lines[::-1], lines), widths[axis], widths[axis][::-1], settings[axis], strict=True
        ):
            if width:
                _fill(view[len(view) - width :], view[other : len(view) - width], mode, setting)
    return result
