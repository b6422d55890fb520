"""Transforming the last axis of an array. The core takes short lines of small prime factors; others are made of those.

A length `rows * columns` is done as a matrix: transform the columns, turn element (i, j) by `i * j` steps, transform
the rows, and read the result down the columns. Any other length becomes a convolution of such a length, by
Bluestein's identity `2 * i * j = i**2 + j**2 - (i - j)**2`.
"""

from __future__ import annotations

import functools
import math
from typing import TYPE_CHECKING

from nd64 import _core
from nd64._base.dtypes import complex64, result_type
from nd64._lazy.array import lazy
from nd64._ops.blocks import blocks
from nd64._ops.elementwise import conj, cos, isfinite, multiply, sin, where
from nd64._ops.ranges import arange
from nd64.fft._on_disk import with_whole_lines

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import DType

_LONGEST_SHORT_LINE = 4096  # points; a batch of longer ones would leave the cache
_CONVOLVED_AT_ONCE = 1 << 19  # points, unless one line has more
_LENGTH_BITS = 4  # a padded length is at most 2**4 times a power of two, so it has only small factors
_ALL_RADICES = math.factorial(_core.LARGEST_RADIX)


def _windows(x: NDArray, count: int, length: int, step: int) -> NDArray:
    """The last axis as the rows of a matrix, which begin `step` apart."""
    return _core.strided(x, (*x.shape[:-1], count, length), (*x.strides[:-1], step * x.strides[-1], x.strides[-1]))


@functools.lru_cache
def _rows_of(n: int) -> int:
    """Of a matrix near to square. An even number is preferred, since that halves the work for real values."""
    return next(rows for rows in range(math.isqrt(n), 0, -1) if n % rows == 0 and rows % 2 == n % 2)


def _real_frequencies(n: int) -> list[int]:
    """Those at which the transform of real values is real itself."""
    return [0] if n % 2 else [0, n // 2]


class Transform:
    """One call's work. Its methods take lines and a target as the core does, but of any number of points."""

    def __init__(self, operation: str) -> None:
        self._operation = operation
        self._overflowed = False

    def run(self, lines: NDArray, target: NDArray, n: int, inverse: bool, scale: float) -> None:
        """The scale comes last, so sums can overflow where the result fits. Those are done again, scaled down."""
        self._any(lines, target, n, inverse, scale)
        if self._overflowed:
            headroom, again = 4.0 ** (n.bit_length() + 1), _core.empty(self._operation, target.shape, target.dtype)
            self._any(lines / headroom, again, n, inverse, scale)
            target[...] = where(isfinite(lazy(target)), target, lazy(again) * headroom)

    def _any(self, lines: NDArray, target: NDArray, n: int, inverse: bool, scale: float = 1) -> None:
        if pow(_ALL_RADICES, n.bit_length(), n):  # it has a prime factor that is no radix
            method = self._convolved
        elif n <= _LONGEST_SHORT_LINE:
            return self._short(lines, target, n, inverse, scale)
        elif target.dtype.kind != "c":
            method = self._long_to_real
        else:
            method = self._long_from_real if target.shape[-1] < n else self._long
        return with_whole_lines(self._operation, lines, target, lambda x, y: method(x, y, n, inverse, scale))

    def _short(self, lines: NDArray, target: NDArray, n: int, inverse: bool, scale: float, circle: int = 0) -> None:
        def work(source: NDArray, sink: NDArray) -> None:
            self._overflowed |= _core.transform_lines(self._operation, sink, source, n, inverse, scale, circle)

        with_whole_lines(self._operation, lines, target, work)

    def _empty(self, like: NDArray, *last: int) -> NDArray:
        return _core.empty(self._operation, (*like.shape[:-1], *last), result_type(like, complex64))

    def _padded(self, lines: NDArray, length: int) -> NDArray:
        if lines.shape[-1] == length:
            return lines
        padded = _core.empty(self._operation, (*lines.shape[:-1], length), lines.dtype, True)
        padded[..., : lines.shape[-1]] = lines
        return padded

    def _long(self, lines: NDArray, target: NDArray, n: int, inverse: bool, scale: float) -> None:
        rows = _rows_of(n)
        matrix = _windows(target, n // rows, rows, rows)
        self._short(_windows(self._padded(lines, n), rows, n // rows, n // rows).mT, matrix, rows, inverse, 1, n)
        self._short(matrix.mT, matrix.mT, n // rows, inverse, scale)

    def _halves(self, half: NDArray, n: int) -> tuple[NDArray, NDArray]:
        """Half of each row of a Hermitian line's matrix: those at the top, and the conjugates of those below."""
        rows = _rows_of(n)
        below = n // rows // 2
        top = _windows(half, n // rows - below, rows // 2 + 1, rows)
        return top, _windows(half[..., below * rows :: -1], below, rows // 2 + 1, rows)

    def _long_from_real(self, lines: NDArray, target: NDArray, n: int, inverse: bool, scale: float) -> None:
        rows, (top, below) = _rows_of(n), self._halves(target, n)
        matrix = self._empty(target, n // rows, rows // 2 + 1)
        self._short(_windows(self._padded(lines, n), rows, n // rows, n // rows).mT, matrix, rows, inverse, 1, n)
        self._short(matrix.mT, matrix.mT, n // rows, inverse, scale)
        conj(matrix[..., top.shape[-2] :, :], below)
        top[...] = matrix[..., : top.shape[-2], :]
        target.imag[..., _real_frequencies(n)] = 0

    def _long_to_real(self, lines: NDArray, target: NDArray, n: int, inverse: bool, scale: float) -> None:
        rows, (top, below) = _rows_of(n), self._halves(self._padded(lines, n // 2 + 1), n)
        matrix = self._empty(target, n // rows, rows // 2 + 1)
        conj(below, matrix[..., top.shape[-2] :, :])
        matrix[..., : top.shape[-2], :] = top
        for frequency in _real_frequencies(n):
            matrix.imag[(..., *divmod(frequency, rows))] = 0
        self._short(matrix.mT, matrix.mT, n // rows, inverse, 1, n)
        self._short(matrix, _windows(target, rows, n // rows, n // rows).mT, rows, inverse, scale)

    def _chirp(self, n: int, inverse: bool, dtype: DType) -> NDArray:
        """Its angles are reduced as integers, so that none is large."""
        chirp = _core.empty(self._operation, n, dtype)
        for (span,) in blocks(chirp.shape):
            offsets = arange(span.stop - span.start)  # the square of a position itself could overflow
            steps = (offsets * (offsets + 2 * span.start) + (span.start**2 + n) % (2 * n)) % (2 * n) - n
            angles = steps * ((math.pi if inverse else -math.pi) / n)
            cos(angles, chirp.real[span]), sin(angles, chirp.imag[span])
        return chirp

    def _convolved(self, lines: NDArray, target: NDArray, n: int, inverse: bool, scale: float) -> None:
        """For a real result the other half of a line would only add the conjugate of this one's transform."""
        chirp, to_real = self._chirp(n, inverse, result_type(target, complex64)), target.dtype.kind != "c"
        unit = 1 << ((2 * n).bit_length() - _LENGTH_BITS)
        length, given = -(-2 * n // unit) * unit, lines.shape[-1]
        taps, response = self._padded(conj(chirp), length), self._empty(chirp, length)
        taps[1 - n :] = taps[n - 1 : 0 : -1]
        self._any(taps, response, length, False, (2 if to_real else 1) * scale / length)
        del taps
        for box in blocks(lines.shape[:-1], _CONVOLVED_AT_ONCE // length):
            signal, spectrum = self._empty(target[box], length), self._empty(target[box], length)
            multiply(lines[box], chirp[:given], signal[..., :given])
            signal[..., given:] = 0
            for frequency in (one for one in _real_frequencies(n) if to_real and one < given):
                signal[..., frequency] = lines[box].real[..., frequency] * (chirp[frequency] / 2)
            self._any(signal, spectrum, length, False)
            spectrum *= response
            self._any(spectrum, signal, length, True)
            result = signal[..., : target.shape[-1]]
            multiply(result, chirp[: target.shape[-1]], result if to_real else target[box])
            if to_real:
                target[box] = result.real
        if target.shape[-1] < n:
            target.imag[..., _real_frequencies(n)] = 0
