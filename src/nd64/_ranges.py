"""Evenly spaced values."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from nd64 import _core
from nd64._device import check_device
from nd64._dtypes import bool_, complex128, float64, int64, is_inexact
from nd64._elementwise import floor, imag, real

if TYPE_CHECKING:
    from nd64._array import NDArray
    from nd64._typing import Device, DTypeLike, Out


def _as_number(value: Any) -> Any:
    return int(value) if isinstance(value, int) else _core.item(_core.asarray(value))


def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float = 1,
    *,
    dtype: DTypeLike | None = None,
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
    if step == 0 or not (whole or math.isfinite((stop - start) / step)):
        raise ValueError(f"arange: cannot count from {start} to {stop} in steps of {step}")
    count = max(0, int(-((start - stop) // step)) if whole else math.ceil((stop - start) / step))
    dtype = _core.dtype((int64 if whole else float64) if dtype is None else dtype)
    result = _core.Result("arange", out, count, dtype, exact=True)
    if is_inexact(dtype) or dtype == bool_:
        start, step = float(start), float(step)
    elif count:
        start, step = int(start), int(start + step) - int(start)  # as NumPy steps through integers
        _core.as_values([start, start + (count - 1) * step], dtype)  # raises if an end does not fit
    _core.fill_ramp("arange", result.array, start, step)
    return result.done()


def _fill_evenly(line: NDArray, start: float, stop: float, intervals: int) -> None:
    step = (stop - start) / intervals if intervals > 0 else 0.0
    if math.isinf(step) and intervals > 1:  # the difference overflowed
        step = stop / intervals - start / intervals
    _core.fill_ramp("linspace", line, start, step)
    line[:1] = start
    line[max(intervals, 1) :] = stop


def linspace(
    start: complex,
    stop: complex,
    /,
    num: int,
    *,
    dtype: DTypeLike | None = None,
    device: Device | None = None,
    endpoint: bool = True,
    out: Out = None,
) -> NDArray:
    """`num` evenly spaced values from `start` to `stop`; float64 or complex128 by default."""
    check_device("linspace", device)
    start, stop = _as_number(start), _as_number(stop)
    natural = complex128 if isinstance(start + stop, complex) else float64
    dtype = _core.dtype(natural if dtype is None else dtype)
    result = _core.Result("linspace", out, num, dtype, exact=True)
    line = result.array if is_inexact(dtype) else _core.empty("linspace", num, float64)
    _fill_evenly(real(line), float(start.real), float(stop.real), num - endpoint)
    if dtype.kind == "c":
        _fill_evenly(imag(line), float(start.imag), float(stop.imag), num - endpoint)
    if not is_inexact(dtype):
        _core.assign(result.array, floor(line, out=line))
    return result.done()
