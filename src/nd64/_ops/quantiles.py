"""Exact quantiles in bounded memory."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from nd64 import _core
from nd64._base.dtypes import float64, inexact_dtype, int64, is_inexact
from nd64._ops.blocks import BLOCK_ELEMENTS, blocks
from nd64._ops.elementwise import clip, isfinite, isnan, where
from nd64._ops.file_order import as_stored, walkable
from nd64._ops.joining import concat, stack
from nd64._ops.searching import count_nonzero, unravel
from nd64._ops.sorting import sort
from nd64._ops.views import moveaxis, reshape, squeeze

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Axes, Out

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


def _fractional_rank(q: float, n: int, method: str) -> float:
    linear, cumulative = (n - 1) * q, n * q
    if method in _PLOTTING_POSITIONS:
        alpha, beta = _PLOTTING_POSITIONS[method]
        return cumulative + alpha + q * (1 - alpha - beta) - 1
    ranks = {
        "linear": linear,
        "lower": math.floor(linear),
        "higher": math.ceil(linear),
        "nearest": round(linear),
        "midpoint": (math.floor(linear) + math.ceil(linear)) / 2,
        "inverted_cdf": math.ceil(cumulative) - 1,
        "averaged_inverted_cdf": (math.ceil(cumulative) - 1 + math.floor(cumulative)) / 2,
        "closest_observation": round(cumulative) - 1,
    }
    if method not in ranks:
        raise ValueError(f"quantile: method {method!r} is not one of {', '.join([*ranks, *_PLOTTING_POSITIONS])}")
    return ranks[method]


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


def quantile(
    a: ArrayLike, q: ArrayLike, axis: Axes = None, *, method: str = "linear", keepdims: bool = False, out: Out = None
) -> NDArray:
    """Exact quantiles for `q` in [0, 1], by any of NumPy's methods; NaN for a line that is empty or holds one.

    The axes of `q` come first in the result.
    """
    x, levels = _core.asarray(a), _core.asarray(q)
    if x.dtype.kind == "c":
        raise TypeError("quantile: complex numbers have no order")
    if not ((levels >= 0) & (levels <= 1)).all():
        raise ValueError(f"quantile: q must be in [0, 1], not {levels}")
    axes = sorted(_core.normalize_axes("quantile", axis, x.ndim))
    lines, kept = moveaxis(x, axes, range(-len(axes), 0)), x.ndim - len(axes)
    length = math.prod(lines.shape[kept:])
    exact = [max(0, min(_fractional_rank(level, length, method), length - 1)) for level in reshape(levels, -1).tolist()]

    dtype = x.dtype
    if method not in _SELECTING_METHODS or not length:
        dtype = _core.result_dtype("quantile", inexact_dtype(dtype), q if type(q) in (int, float) else levels)
    shape = [1 if one in axes else extent for one, extent in enumerate(x.shape)] if keepdims else lines.shape[:kept]
    result = _core.Result("quantile", out, (*levels.shape, *shape), dtype, (x,), contiguous=True)
    target = moveaxis(reshape(result.array, (levels.size, *lines.shape[:kept])), 0, -1)
    if not length or not exact:
        _core.assign(target, math.nan if exact else 0)
        return result.done()

    ranks = sorted({*map(math.floor, exact), *map(math.ceil, exact), length - 1})
    column = {rank: at for at, rank in enumerate(ranks)}
    lower, upper = ([column[rounded(rank)] for rank in exact] for rounded in (math.floor, math.ceil))
    fractions = _core.asarray([float(rank % 1) for rank in exact])
    interpolate = _interpolate_long_integers if x.dtype == int64 else _interpolate
    if math.prod(lines.shape[:kept]) > 1:
        lines = walkable(lines)
    for block in blocks(lines.shape[:kept], _LONGEST_SORTED_LINE // length):
        picked = _at_ranks(lines[(*block, ...)], kept, ranks)
        values, largest = picked[..., lower], picked[..., -1:]
        if method not in _SELECTING_METHODS:
            values = interpolate(values, picked[..., upper], fractions)
        target[block] = where(isnan(largest), largest, values) if is_inexact(x.dtype) else values
    return result.done()


def median(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False, out: Out = None) -> NDArray:
    """The exact median; float64 for integers, and NaN for a line that is empty or holds one."""
    return quantile(a, 0.5, axis, keepdims=keepdims, out=out)
