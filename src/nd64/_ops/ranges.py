"""Evenly spaced values."""

from __future__ import annotations

import math
import sys
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Literal, overload

from nd64 import _core
from nd64._base import namespace
from nd64._base.device import check_device
from nd64._base.dtypes import bool_, complex128, float64, iinfo, inexact_dtype, int64, is_inexact, uint64
from nd64._ops.blocks import BLOCK_ELEMENTS, blocks
from nd64._ops.elementwise import floor, imag, real, subtract, where
from nd64._ops.views import broadcast_arrays, moveaxis

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Device, DType, DTypeLike, Out

__all__ = ["arange", "linspace"]

_SHRINKING = 0.25  # brings the distance between any two floats into range
_MAGNIFYING = 2.0**128  # makes any subnormal step a normal one
_LARGEST_SAFE_NUMERATOR = 2**50  # a few bits under float64's 53, so that rounding cannot carry a point past an integer


def _as_number(value: Any) -> Any:
    return int(value) if isinstance(value, int) else _core.item(_core.asarray(value))


def _require_fit(operation: str, ends: list[int], dtype: DType) -> None:
    limits = iinfo(dtype)
    if not limits.min <= min(ends) <= max(ends) <= limits.max:
        raise OverflowError(f"{operation}: the values from {ends[0]} to {ends[1]} are out of bounds for {dtype}")


def _ramp_scale(line: NDArray, span: float, step: float) -> float:
    """A power of two under which the span does not overflow, and the step has all its digits."""
    if line.itemsize == 1:  # bool and float8 cannot be scaled back
        return 1.0
    return _SHRINKING if math.isinf(span) else _MAGNIFYING if abs(step) < sys.float_info.min else 1.0


def _fill_scaled(operation: str, line: NDArray, start: float, step: float, scale: float) -> None:
    _core.fill_ramp(operation, line, start, step)
    if scale != 1:
        line /= scale


def _count_steps(start: float, stop: float, step: float) -> int:
    if step != 0 and all(isinstance(value, int) for value in (start, stop, step)):
        return max(0, int(-((start - stop) // step)))
    span = stop - start
    steps = math.nan if step == 0 else stop / step - start / step if math.isinf(span) else span / step
    if not math.isfinite(steps):
        raise ValueError(f"arange: cannot count from {start} to {stop} in steps of {step}")
    leads_there = stop > start if step > 0 else stop < start
    return max(1, math.ceil(steps)) if leads_there else 0  # the quotient may have underflowed


def arange(
    start: float = 0,
    stop: float | None = None,
    step: float = 1,
    dtype: DTypeLike | None = None,
    *,
    device: Device | None = None,
    out: Out = None,
) -> NDArray:
    """Evenly spaced values in [start, stop); int64 if all three arguments are integers, and otherwise float64.

    Each value is computed from its position, so errors do not build up.
    """
    check_device("arange", device)
    start, stop, step = map(_as_number, (0, start, step) if stop is None else (start, stop, step))
    assert stop is not None
    whole = all(isinstance(value, int) for value in (start, stop, step))
    dtype = _core.dtype((int64 if whole else float64) if dtype is None else dtype)
    if dtype.kind in "iu":  # a whole float would round the large integer that it is added to
        start, stop, step = (int(value) if value % 1 == 0 else value for value in (start, stop, step))
    count = _count_steps(start, stop, step)
    result = _core.Result("arange", out, count, dtype, exact=True)
    step = step if count > 1 else 0  # it may be infinite
    if dtype.kind not in "iu":
        scale = _ramp_scale(result.array, float(step) * (count - 1), 1.0)
        _fill_scaled("arange", result.array, start * scale, step * scale, scale)
    elif count:
        start, step = int(start), int(start + step) - int(start)  # as NumPy steps through integers
        _require_fit("arange", [start, start + (count - 1) * step], dtype)
        _core.fill_ramp("arange", result.array, start, step)
    return result.done()


def _fill_evenly(line: NDArray, start: float, stop: float, intervals: int) -> None:
    if intervals > 0:
        scale = _ramp_scale(line, stop - start, (stop - start) / intervals if stop != start else 1.0)
        _fill_scaled("linspace", line, start * scale, (stop * scale - start * scale) / intervals, scale)
    line[:1] = start
    line[max(intervals, 1) :] = stop


def _fill_exactly(line: NDArray, start: int, stop: int, intervals: int) -> None:
    """line[i] = start + i * (stop - start) // intervals, in integers that wrap on the way but not in the end."""
    step, excess = divmod(stop - start, intervals)
    for (block,) in blocks(line.shape, min(BLOCK_ELEMENTS, 2**63 // intervals)):
        part = line[block]
        passed, remainder = divmod(block.start * (stop - start), intervals)
        carries = _core.empty("linspace", part.size, uint64)
        _core.fill_ramp("linspace", carries, remainder, excess)
        _core.fill_ramp("linspace", part, start + passed, step)
        part += (carries // intervals).astype(line.dtype)


def _fill_with_floors(line: NDArray, start: float, stop: float, intervals: int) -> None:
    """Through float64, as NumPy does it, unless that is too coarse to tell which integer a value lies above."""
    ends = []
    if line.size and line.dtype != bool_:
        if not (math.isfinite(start) and math.isfinite(stop)):
            raise ValueError(f"linspace: there are no values of {line.dtype} from {start} to {stop}")
        last = Fraction(start) + (Fraction(stop) - Fraction(start)) * (line.size - 1) / max(intervals, 1)
        ends = [math.floor(start), math.floor(last)]
        _require_fit("linspace", ends, line.dtype)
    has_whole_ends = ends and intervals and start % 1 == stop % 1 == 0
    if has_whole_ends and max(abs(start), abs(stop)) * intervals > _LARGEST_SAFE_NUMERATOR:
        _fill_exactly(line, int(start), int(stop), intervals)
        return
    reals = _core.empty("linspace", line.size, float64)
    _fill_evenly(reals, float(start), float(stop), intervals)
    _core.assign(line, floor(reals, out=reals))
    if ends:
        line[0] = ends[0]
        line[max(intervals, 1) :] = ends[1]


def _line(start: Any, stop: Any, num: int, endpoint: bool, dtype: DTypeLike | None, out: Out) -> NDArray:
    start, stop = _as_number(start), _as_number(stop)
    natural = complex128 if isinstance(start + stop, complex) else float64
    dtype = _core.dtype(natural if dtype is None else dtype)
    result = _core.Result("linspace", out, num, dtype, exact=True)
    line, intervals = result.array, result.array.size - bool(endpoint)
    if is_inexact(dtype):
        _fill_evenly(real(line), float(start.real), float(stop.real), intervals)
    else:
        _fill_with_floors(line, start.real, stop.real, intervals)
    if dtype.kind == "c":
        _fill_evenly(imag(line), float(start.imag), float(stop.imag), intervals)
    return result.done()


def _lines(start: NDArray, stop: NDArray, num: int, endpoint: bool, dtype: DTypeLike | None) -> NDArray:
    natural = inexact_dtype(_core.result_dtype("linspace", start, stop))
    start, stop = (x.astype(_core.result_dtype("linspace", natural, float64)) for x in broadcast_arrays(start, stop))
    shares = namespace.lazy(_line(0, 1, num, endpoint, None, None)[(..., *[None] * start.ndim)])
    lines = where(shares == 1, stop, start + shares * (stop - start))
    dtype = natural if dtype is None else _core.dtype(dtype)
    return _core.asarray((lines if is_inexact(dtype) else floor(lines)).astype(dtype))


@overload
def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    retstep: Literal[False] = False,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: Device | None = None,
    out: Out = None,
) -> NDArray: ...
@overload
def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    *,
    retstep: Literal[True],
    dtype: DTypeLike | None = None,
) -> tuple[NDArray, NDArray]: ...
def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: Device | None = None,
    out: Out = None,
) -> NDArray | tuple[NDArray, NDArray]:
    """`num` evenly spaced values from `start` to `stop`; float64 or complex128 by default. `retstep` adds their step.

    For an integer dtype they are rounded down. OverflowError if it cannot hold them. Between two arrays, they run
    along `axis`.
    """
    check_device("linspace", device)
    first, last = (x if isinstance(x, int | float | complex) else _core.asarray(x) for x in (start, stop))
    if getattr(first, "ndim", 0) or getattr(last, "ndim", 0):
        lines = _lines(_core.asarray(first), _core.asarray(last), num, endpoint, dtype)
        values = _core.deliver("linspace", moveaxis(lines, 0, axis), out)
    else:
        values = _line(first, last, num, endpoint, dtype, out)
    if not retstep:
        return values
    intervals = num - bool(endpoint)
    return values, subtract(last * 1.0, first) / (intervals if intervals > 0 else math.nan)
