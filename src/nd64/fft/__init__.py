"""Discrete Fourier transforms.

Neither the array nor one of its lines need fit in memory.
Single precision stays single; integers count as float64.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from nd64 import _core
from nd64._base.device import check_device
from nd64._base.dtypes import complex64, float64, inexact_dtype, is_inexact, real_dtype
from nd64._ops.joining import roll
from nd64._ops.views import moveaxis
from nd64.fft._lines import Transform

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Axes, Device, DTypeLike, Out

    Norm = Literal["backward", "ortho", "forward"]

__all__ = [
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
]

_FROM_REAL = ("rfft", "ihfft")
_TO_REAL = ("irfft", "hfft")


def _transform(name: str, x: ArrayLike, n: int | None, axis: int, norm: Norm | None, out: Out) -> NDArray:
    x = _core.asarray(x)
    axis = _core.normalize_axis(name, axis, x.ndim)
    n = operator.index(n) if n is not None else 2 * (x.shape[axis] - 1) if name in _TO_REAL else x.shape[axis]
    if n < 1:
        raise ValueError(f"{name}: cannot transform {n} points")
    if norm not in ("backward", "ortho", "forward", None):
        raise ValueError(f"{name}: norm is 'backward', 'ortho' or 'forward', not {norm!r}")
    if name in _FROM_REAL and x.dtype.kind == "c":
        raise TypeError(f"{name}: needs real input, not {x.dtype}")

    spectrum = _core.result_dtype(name, inexact_dtype(x.dtype), complex64)
    shape = (*x.shape[:axis], n // 2 + 1 if name in _FROM_REAL else n, *x.shape[axis + 1 :])
    result = _core.Result(name, out, shape, real_dtype(spectrum) if name in _TO_REAL else spectrum, (x,), exact=True)
    if x.size == 0:
        _core.assign(result.array, 0)
    else:
        inverse = name.startswith("i")
        scale = 1 / math.sqrt(n) if norm == "ortho" else 1 if (norm == "forward") == inverse else 1 / n
        lines = moveaxis(x, axis, -1)[..., : n // 2 + 1 if name in _TO_REAL else n]
        Transform(name).run(lines, moveaxis(result.array, axis, -1), n, inverse, scale)
    return result.done()


def _transform_axes(
    name: str, x: ArrayLike, s: Sequence[int] | None, axes: Sequence[int] | None, norm: Norm | None, out: Out
) -> NDArray:
    """`name` is the transform along the last of the axes; the others get the complex one of the same direction."""
    x = _core.asarray(x)
    axes = _core.normalize_axes(f"{name}n", range(-len(s), 0) if axes is None and s is not None else axes, x.ndim)
    if s is not None and len(s) != len(axes):
        raise ValueError(f"{name}n: s {tuple(s)} and axes {axes} differ in length")
    if not axes:
        raise ValueError(f"{name}n: there is no axis to transform")
    sizes = (
        [None] * len(axes) if s is None else [x.shape[axis] if n == -1 else n for n, axis in zip(s, axes, strict=True)]
    )
    steps = list(zip([name.replace("r", "")] * (len(axes) - 1) + [name], sizes, axes, strict=True))
    if name != "irfft":
        steps.reverse()
    for number, (step, n, axis) in enumerate(steps, 1):
        x = _transform(step, x, n, axis, norm, out if number == len(steps) else None)
    return x


def fft(
    x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: Norm | None = "backward", out: Out = None
) -> NDArray:
    """The transform along an axis, which is first cut or padded with zeros to `n` points."""
    return _transform("fft", x, n, axis, norm, out)


def ifft(
    x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: Norm | None = "backward", out: Out = None
) -> NDArray:
    """The inverse of `fft`."""
    return _transform("ifft", x, n, axis, norm, out)


def rfft(
    x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: Norm | None = "backward", out: Out = None
) -> NDArray:
    """The non-negative frequencies of the transform of real input: `n // 2 + 1` of them."""
    return _transform("rfft", x, n, axis, norm, out)


def irfft(
    x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: Norm | None = "backward", out: Out = None
) -> NDArray:
    """The inverse of `rfft`. `n` is the length of the result, by default `2 * (length - 1)`."""
    return _transform("irfft", x, n, axis, norm, out)


def hfft(
    x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: Norm | None = "backward", out: Out = None
) -> NDArray:
    """The real transform of a signal with Hermitian symmetry, given its first half."""
    return _transform("hfft", x, n, axis, norm, out)


def ihfft(
    x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: Norm | None = "backward", out: Out = None
) -> NDArray:
    """The inverse of `hfft`."""
    return _transform("ihfft", x, n, axis, norm, out)


def fftn(
    x: ArrayLike,
    /,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm | None = "backward",
    out: Out = None,
) -> NDArray:
    """The transform over several axes, by default all, each cut or padded to its size in `s`."""
    return _transform_axes("fft", x, s, axes, norm, out)


def ifftn(
    x: ArrayLike,
    /,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm | None = "backward",
    out: Out = None,
) -> NDArray:
    """The inverse of `fftn`."""
    return _transform_axes("ifft", x, s, axes, norm, out)


def rfftn(
    x: ArrayLike,
    /,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm | None = "backward",
    out: Out = None,
) -> NDArray:
    """`fftn` of real input, with only the non-negative frequencies of the last axis."""
    return _transform_axes("rfft", x, s, axes, norm, out)


def irfftn(
    x: ArrayLike,
    /,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm | None = "backward",
    out: Out = None,
) -> NDArray:
    """The inverse of `rfftn`. `s` is the shape of the result along `axes`."""
    return _transform_axes("irfft", x, s, axes, norm, out)


def fft2(
    x: ArrayLike,
    /,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: Norm | None = "backward",
    out: Out = None,
) -> NDArray:
    """`fftn`, by default over the last two axes."""
    return _transform_axes("fft", x, s, axes, norm, out)


def ifft2(
    x: ArrayLike,
    /,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: Norm | None = "backward",
    out: Out = None,
) -> NDArray:
    """`ifftn`, by default over the last two axes."""
    return _transform_axes("ifft", x, s, axes, norm, out)


def rfft2(
    x: ArrayLike,
    /,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: Norm | None = "backward",
    out: Out = None,
) -> NDArray:
    """`rfftn`, by default over the last two axes."""
    return _transform_axes("rfft", x, s, axes, norm, out)


def irfft2(
    x: ArrayLike,
    /,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: Norm | None = "backward",
    out: Out = None,
) -> NDArray:
    """`irfftn`, by default over the last two axes."""
    return _transform_axes("irfft", x, s, axes, norm, out)


def _frequencies(name: str, n: int, count: int, d: float, dtype: DTypeLike | None, device: Device | None) -> NDArray:
    check_device(name, device)
    if operator.index(n) < 1:
        raise ValueError(f"{name}: n must be positive, not {n}")
    result = _core.empty(name, count, float64 if dtype is None else dtype)
    if not is_inexact(result.dtype):
        raise ValueError(f"{name}: dtype must be a float, not {result.dtype}")
    step, positive = 1 / (n * float(d)), count if name == "rfftfreq" else (n + 1) // 2
    _core.fill_ramp(name, result[:positive], 0.0, step)
    _core.fill_ramp(name, result[positive:][::-1], -step, -step)
    return result


def fftfreq(n: int, /, d: float = 1.0, *, dtype: DTypeLike | None = None, device: Device | None = None) -> NDArray:
    """The frequency of each element of `fft`'s result, for `n` samples that are `d` apart."""
    return _frequencies("fftfreq", n, n, d, dtype, device)


def rfftfreq(n: int, /, d: float = 1.0, *, dtype: DTypeLike | None = None, device: Device | None = None) -> NDArray:
    """The frequency of each element of `rfft`'s result, for `n` samples that are `d` apart."""
    return _frequencies("rfftfreq", n, n // 2 + 1, d, dtype, device)


def _shift(name: str, x: ArrayLike, axes: Axes, direction: int, out: Out) -> NDArray:
    x = _core.asarray(x)
    axes = _core.normalize_axes(name, axes, x.ndim)
    return roll(x, [direction * (x.shape[axis] // 2) for axis in axes], axis=axes, out=out)


def fftshift(x: ArrayLike, /, axes: Axes = None, *, out: Out = None) -> NDArray:
    """Move the zero frequency to the middle of the given axes, by default all."""
    return _shift("fftshift", x, axes, 1, out)


def ifftshift(x: ArrayLike, /, axes: Axes = None, *, out: Out = None) -> NDArray:
    """The inverse of `fftshift`."""
    return _shift("ifftshift", x, axes, -1, out)
