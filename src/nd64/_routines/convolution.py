"""Convolution and correlation of vectors, as products."""

from __future__ import annotations

import functools
import operator
from typing import TYPE_CHECKING, Literal, TypeAlias

from nd64 import _core
from nd64._base.dtypes import at_least_single, result_type
from nd64._ops.conversion import array
from nd64._ops.elementwise import conj, isfinite
from nd64._ops.products import matmul
from nd64._routines.fusing import deferred
from nd64._routines.padding import pad

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike

__all__ = ["convolve", "correlate"]


_Mode: TypeAlias = Literal["full", "same", "valid"]
_MOST_SHIFTS = 3  # for a kernel up to so long, adding shifted copies beats a product
_BAND = 96  # results in one row of a product: enough for its kernel, and few beside a long filter
_NARROW_BAND = 16


def _by_shifts(target: NDArray, signal: NDArray, kernel: NDArray) -> None:
    (z,), working = deferred(signal), at_least_single(target.dtype)
    terms = (z[shift : shift + len(target)] * weight for shift, weight in enumerate(kernel.astype(working)))
    target[...] = functools.reduce(operator.add, terms)


def _windows(signal: NDArray, count: int, length: int, step: int = 1) -> NDArray:
    return _core.strided(signal, (count, length), (step * signal.strides[0], signal.strides[0]))


def _slide(target: NDArray, signal: NDArray, kernel: NDArray, is_finite: bool) -> None:
    """`target[i] = signal[i : i + len(kernel)] @ kernel`"""
    if len(kernel) <= _MOST_SHIFTS:
        _by_shifts(target, signal, kernel)
        return
    width = _BAND if len(kernel) > _NARROW_BAND else _NARROW_BAND
    rows, span = len(target) // width if is_finite else 0, len(kernel) + width - 1
    if rows:  # column j of the band has the kernel from row j on, and zeros, which must meet no NaN or infinity
        band = _windows(pad(kernel, width - 1), span, width)[:, ::-1]
        matmul(_windows(signal, rows, span, width), band, target[: rows * width].reshape(rows, width))
    rest = target[rows * width :]
    matmul(_windows(signal[rows * width :], len(rest), len(kernel)), kernel, rest)


def _correlation(operation: str, a: NDArray, v: NDArray, mode: str) -> NDArray:
    """`v`, as it is, slides along `a`, which is at least as long."""
    if mode not in ("full", "same", "valid"):
        raise ValueError(f"{operation}: mode is 'full', 'same' or 'valid', not {mode!r}")
    reach = len(v) - 1
    before, after = {"full": (reach, reach), "same": (len(v) // 2, reach // 2), "valid": (0, 0)}[mode]
    result = _core.empty(operation, before + len(a) - reach + after, result_type(a, v))
    is_finite = all(isfinite(*deferred(x)).all() for x in ((v, a) if len(v) > _MOST_SHIFTS else (v,)))
    _slide(result[before : len(result) - after], a, v, is_finite)
    for end, signal, kernel in (result[:before], a, v), (result[::-1][:after], a[::-1], v[::-1]):
        if len(end) and is_finite:
            _slide(end, pad(signal[:reach], (len(end), 0)), kernel, True)
        for i in range(0 if is_finite else len(end)):  # zeros would turn an infinity of the kernel into NaN
            end[i] = signal[: len(v) - len(end) + i] @ kernel[len(end) - i :]
    return result


def _vectors(operation: str, a: ArrayLike, v: ArrayLike) -> list[NDArray]:
    vectors = [array(x, copy=None, ndmin=1) for x in (a, v)]
    if any(x.ndim != 1 or x.size == 0 for x in vectors):
        raise ValueError(f"{operation}: needs two vectors that are not empty, not shapes {[x.shape for x in vectors]}")
    return vectors


def convolve(a: ArrayLike, v: ArrayLike, mode: _Mode = "full") -> NDArray:
    """The convolution of two vectors: at every overlap, at as many as the longer has elements, or at the whole ones."""
    longer, shorter = sorted(_vectors("convolve", a, v), key=len, reverse=True)
    return _correlation("convolve", longer, shorter[::-1].copy(), mode)


def correlate(a: ArrayLike, v: ArrayLike, mode: _Mode = "valid") -> NDArray:
    """The sums of `a[k + n] * conj(v[n])` over n, for the shifts k that `mode` names as in `convolve`."""
    x, y = _vectors("correlate", a, v)
    y = conj(y) if y.dtype.kind == "c" else y
    return _correlation("correlate", x, y, mode) if len(x) >= len(y) else _correlation("correlate", y, x, mode)[::-1]
