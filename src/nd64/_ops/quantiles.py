"""Exact quantiles in bounded memory."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from nd64 import _core
from nd64._base.dtypes import float64, inexact_dtype, int64, is_inexact
from nd64._ops.blocks import BLOCK_ELEMENTS, blocks
from nd64._ops.elementwise import clip, isfinite, isnan, where
from nd64._ops.file_order import as_stored, walkable
from nd64._ops.indexing import take_along_axis
from nd64._ops.joining import concat, stack
from nd64._ops.searching import count_nonzero, unravel
from nd64._ops.sorting import sort
from nd64._ops.views import moveaxis, reshape, squeeze

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Axes, Out

__all__ = ["median", "nanmedian", "nanpercentile", "nanquantile", "percentile", "quantile"]

_LONGEST_SORTED_LINE = 4 * BLOCK_ELEMENTS  # bounds the sorted copy
_MOST_SELECTED_RANKS = 12  # for more, one sort is cheaper than a pass for each pair
_SAMPLED_SHARE = 64  # one value in so many is sampled, so that sorting the sample costs little beside a pass
_MARGIN_IN_ROOTS = 3  # of the sample's size: at least six standard deviations of a rank's place in it
_WIDENING = 4  # of a bracket that missed; each try is a pass, so it grows quickly

# Hyndman and Fan's continuous methods, by their plotting positions (alpha, beta).
_PLOTTING_POSITIONS = {
    "interpolated_inverted_cdf": (0, 1),
    "hazen": (1 / 2, 1 / 2),
    "weibull": (0, 0),
    "median_unbiased": (1 / 3, 1 / 3),
    "normal_unbiased": (3 / 8, 3 / 8),
}
_SELECTING_METHODS = ("lower", "higher", "nearest", "inverted_cdf", "closest_observation")


def _unclipped_ranks(q: Any, n: Any, method: str) -> Any:
    linear, cumulative = (n - 1) * q, n * q
    if method in _PLOTTING_POSITIONS:
        alpha, beta = _PLOTTING_POSITIONS[method]
        return cumulative + alpha + q * (1 - alpha - beta) - 1
    ranks: dict[str, Callable[[], Any]] = {
        "linear": lambda: linear,
        "lower": lambda: np.floor(linear),
        "higher": lambda: np.ceil(linear),
        "nearest": lambda: np.rint(linear),
        "midpoint": lambda: (np.floor(linear) + np.ceil(linear)) / 2,
        "inverted_cdf": lambda: np.ceil(cumulative) - 1,
        "averaged_inverted_cdf": lambda: (np.ceil(cumulative) - 1 + np.floor(cumulative)) / 2,
        "closest_observation": lambda: np.rint(cumulative) - 1,
    }
    if method not in ranks:
        raise ValueError(f"quantile: method {method!r} is not one of {', '.join([*ranks, *_PLOTTING_POSITIONS])}")
    return ranks[method]()


def _fractional_ranks(levels: NDArray, n: Any, method: str) -> Any:
    """Where the quantiles lie among `n` sorted values, as a NumPy array. `n` may be a column of counts."""
    return np.maximum(np.minimum(_unclipped_ranks(np.asarray(levels, float).ravel(), n, method), n - 1), 0)


def _try_bracket(line: NDArray, ranks: Sequence[int], low: NDArray, high: NDArray) -> list[NDArray] | None:
    """The values at `ranks` if they lie in [low, high]. Only those strictly between are kept and sorted."""
    below = up_to_low = up_to_high = 0
    inside = []
    for block in blocks(line.shape):
        values = line[block]
        above_low = values > low
        below += int(count_nonzero(values < low))
        up_to_low += values.size - int(count_nonzero(above_low))
        up_to_high += int(count_nonzero(values <= high))
        inside.append(values[above_low & (values < high)])
    if ranks[0] < below or ranks[-1] >= up_to_high:
        return None
    between = sort(concat(inside))
    offsets = (rank - up_to_low for rank in ranks)
    return [low if at < 0 else between[at] if at < between.size else high for at in offsets]


def _select(line: NDArray, ranks: Sequence[int]) -> NDArray:
    """The values at ascending `ranks` of a long line of any shape, without sorting it.

    A random sample says roughly where a rank lies, and one pass counts and collects around it. The sample decides
    only how much work that is: a bracket that misses is widened.
    """
    largest = line.max()
    if isnan(largest):
        return stack([largest] * len(ranks))
    size = min(BLOCK_ELEMENTS, line.size // _SAMPLED_SHARE)
    positions = sort(np.random.default_rng(0).integers(line.size, size=size))
    sample = sort(line[unravel(positions, line.shape)])
    found = {line.size - 1: largest}
    for rank in ranks:
        close = [other for other in ranks if 0 <= other - rank <= 1]
        centre, margin = rank * size // line.size, _MARGIN_IN_ROOTS * math.isqrt(size)
        while rank not in found:
            low = sample[centre - margin] if centre >= margin else line.min()
            high = sample[centre + margin] if centre + margin < size else largest
            found.update(zip(close, _try_bracket(line, close, low, high) or (), strict=False))
            margin *= _WIDENING
    return stack([found[rank] for rank in ranks])


def _at_ranks(lines: NDArray, kept: int, ranks: Sequence[int]) -> NDArray:
    """The values at `ranks` of each line, which runs over all but the first `kept` axes."""
    length = math.prod(lines.shape[kept:])
    if length > _LONGEST_SORTED_LINE and len(ranks) <= _MOST_SELECTED_RANKS:
        return reshape(_select(as_stored(squeeze(lines))[0], ranks), (*lines.shape[:kept], len(ranks)))
    return sort(reshape(lines, (*lines.shape[:kept], length)))[..., ranks]


def _interpolate(low: NDArray, high: NDArray, fraction: NDArray) -> NDArray:
    """From the nearer end, so that the result is exact there and never passes either."""
    low, high = low.astype(float64), high.astype(float64)
    gap = high - low
    between = where(fraction < 0.5, low + gap * fraction, high - gap * (1 - fraction))
    return where(fraction == 0, low, where(isfinite(gap), between, low * (1 - fraction) + high * fraction))


def _interpolate_long_integers(low: NDArray, high: NDArray, fraction: NDArray) -> NDArray:
    """The last 11 bits, which float64 may have no room for, go separately: they count if the rest cancels."""
    if int(low.min()) >= 0 or max(-int(low.min()), int(high.max())) <= 2**53:
        return _interpolate(low, high, fraction)
    low_tail, high_tail = (where(abs(end.astype(float64)) < 2**53, 0, end & 0x7FF) for end in (low, high))
    heads = _interpolate(low - low_tail, high - high_tail, fraction)
    return clip(heads + _interpolate(low_tail, high_tail, fraction), low.astype(float64), high.astype(float64))


def _of_whole_lines(lines: NDArray, kept: int, levels: NDArray, method: str) -> NDArray:
    """The quantiles along a new last axis, for lines that run over all but the first `kept` axes."""
    length = math.prod(lines.shape[kept:])
    exact = _fractional_ranks(levels, length, method)
    ranks = sorted({*map(math.floor, exact), *map(math.ceil, exact), length - 1})
    lower, upper = (np.searchsorted(ranks, rounded(exact)) for rounded in (np.floor, np.ceil))
    picked = _at_ranks(lines, kept, ranks)
    values, largest = picked[..., lower], picked[..., -1:]
    if method not in _SELECTING_METHODS:
        interpolate = _interpolate_long_integers if lines.dtype == int64 else _interpolate
        values = interpolate(values, picked[..., upper], _core.asarray(exact % 1))
    return where(isnan(largest), largest, values) if is_inexact(lines.dtype) else values


def _of_numbers(lines: NDArray, kept: int, levels: NDArray, method: str) -> NDArray:
    """The same, of the values that are not NaN."""
    if (length := math.prod(lines.shape[kept:])) > _LONGEST_SORTED_LINE:  # and so the only one
        numbers = lines[lines == lines]
        return _of_whole_lines(numbers, 0, levels, method) if numbers.size else _core.asarray(math.nan)
    ordered = sort(reshape(lines, (*lines.shape[:kept], length)))
    exact = _fractional_ranks(levels, np.asarray(count_nonzero(ordered == ordered, -1, keepdims=True)), method)
    low, high = (take_along_axis(ordered, rounded(exact).astype(int64)) for rounded in (np.floor, np.ceil))
    return low if method in _SELECTING_METHODS else _interpolate(low, high, _core.asarray(exact % 1))


def _quantiles(
    operation: str, a: ArrayLike, q: ArrayLike, axis: Axes, out: Out, method: str, keepdims: bool
) -> NDArray:
    """`quantile` and its kin. Those whose name begins with "nan" skip it, and percentiles take `q` up to 100."""
    x, levels, whole = _core.asarray(a), _core.asarray(q), 100 if operation.endswith("percentile") else 1
    if x.dtype.kind == "c":
        raise TypeError(f"{operation}: complex numbers have no order")
    if not ((levels >= 0) & (levels <= whole)).all():
        raise ValueError(f"{operation}: q must be in [0, {whole}], not {levels}")
    levels = levels if whole == 1 else levels / whole
    _fractional_ranks(levels, 1, method)  # refuses an unknown method even if there is nothing to do
    axes = sorted(_core.normalize_axes(operation, axis, x.ndim))
    lines, kept = moveaxis(x, axes, range(-len(axes), 0)), x.ndim - len(axes)
    length = math.prod(lines.shape[kept:])

    dtype = x.dtype
    if method not in _SELECTING_METHODS or not length:
        dtype = _core.result_dtype(operation, inexact_dtype(dtype), q if type(q) in (int, float) else levels)
    shape = [1 if one in axes else extent for one, extent in enumerate(x.shape)] if keepdims else lines.shape[:kept]
    result = _core.Result(operation, out, (*levels.shape, *shape), dtype, (x,), contiguous=True)
    target = moveaxis(reshape(result.array, (levels.size, *lines.shape[:kept])), 0, -1)
    if not length or not levels.size:
        _core.assign(target, math.nan if levels.size else 0)
        return result.done()

    find = (
        _of_numbers
        if operation.startswith("nan") and is_inexact(x.dtype) and isnan(x.max(initial=0))
        else _of_whole_lines
    )
    if math.prod(lines.shape[:kept]) > 1:
        lines = walkable(lines)
    for block in blocks(lines.shape[:kept], _LONGEST_SORTED_LINE // max(length, levels.size)):
        target[block] = find(lines[(*block, ...)], kept, levels, method)
    return result.done()


def quantile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
) -> NDArray:
    """Exact quantiles for `q` in [0, 1], by any of NumPy's methods; NaN for a line that is empty or holds one.

    The axes of `q` come first in the result. The input is never overwritten.
    """
    return _quantiles("quantile", a, q, axis, out, method, keepdims)


def percentile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
) -> NDArray:
    """`quantile`, for `q` in [0, 100]."""
    return _quantiles("percentile", a, q, axis, out, method, keepdims)


def nanquantile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
) -> NDArray:
    """`quantile` of the values that are not NaN."""
    return _quantiles("nanquantile", a, q, axis, out, method, keepdims)


def nanpercentile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
) -> NDArray:
    """`percentile` of the values that are not NaN."""
    return _quantiles("nanpercentile", a, q, axis, out, method, keepdims)


def median(
    a: ArrayLike, axis: Axes = None, out: Out = None, overwrite_input: bool = False, keepdims: bool = False
) -> NDArray:
    """The exact median; float64 for integers, and NaN for a line that is empty or holds one."""
    return _quantiles("median", a, 0.5, axis, out, "linear", keepdims)


def nanmedian(
    a: ArrayLike, axis: Axes = None, out: Out = None, overwrite_input: bool = False, keepdims: bool = False
) -> NDArray:
    """`median` of the values that are not NaN."""
    return _quantiles("nanmedian", a, 0.5, axis, out, "linear", keepdims)
