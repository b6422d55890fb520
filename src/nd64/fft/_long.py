"""Transforming lines that pocketfft could not take within the memory limit, through arrays that may spill.

A length `rows * columns` is done as a matrix: transform the columns, turn element (i, j) by `i * j` steps, transform
the rows, and read the result down the columns. Any other length becomes a convolution of such a length, by
Bluestein's identity `2 * i * j = i**2 + j**2 - (i - j)**2`. All of it is in complex128.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from nd64 import _core
from nd64._base.dtypes import complex128
from nd64._ops.blocks import blocks
from nd64._ops.elementwise import conj
from nd64._ops.views import reshape
from nd64.fft._lines import PART_POINTS, transform_lines

if TYPE_CHECKING:
    from numpy.typing import NDArray as NumPyArray

    from nd64._base.array import NDArray
    from nd64.fft._lines import Norm

_SIGNS = {"fft": -1, "ifft": 1}
_LENGTH_BITS = 4  # a padded length is at most 2**4 times a power of two, so it has only small factors
_LONGEST_ROW_IN_ROOTS = 16  # of the length; a matrix that is further from square has rows too long to help


def _turns(direction: str, steps: NumPyArray[np.int64], circle: int) -> NumPyArray[np.complex128]:
    """Roots of unity. The steps are reduced as integers, so that no angle is large."""
    angles = 2 * math.pi / circle * ((steps + circle // 2) % circle - circle // 2)
    return np.asarray(np.exp(_SIGNS[direction] * 1j * angles))


def _rows_of(n: int) -> int:
    return next(rows for rows in range(math.isqrt(n), 0, -1) if n % rows == 0)


def _as_matrix(direction: str, x: NDArray, norm: Norm) -> NDArray:
    """The transform of `x`, which is overwritten."""
    rows = _rows_of(x.size)
    matrix = reshape(x, (rows, -1))
    transform_lines(direction, matrix.T, matrix.T, rows, norm)
    for down, across in blocks(matrix.shape, PART_POINTS):
        steps = np.outer(np.arange(down.start, down.stop), np.arange(across.start, across.stop))
        matrix[down, across] *= _turns(direction, steps, x.size)
    result = _core.empty(direction, x.size, complex128)
    transform_lines(direction, matrix, reshape(result, (-1, rows)).T, matrix.shape[1], norm)
    return result


def _chirp(direction: str, n: int) -> NDArray:
    chirp = _core.empty(direction, n, complex128)
    for (span,) in blocks(chirp.shape, PART_POINTS):
        offsets = np.arange(span.stop - span.start)  # the square of a position itself could overflow
        chirp[span] = _turns(direction, span.start**2 % (2 * n) + offsets * (2 * span.start + offsets), 2 * n)
    return chirp


def _as_convolution(direction: str, x: NDArray, norm: Norm) -> NDArray:
    """The transform of `x`, which is overwritten."""
    n, chirp = x.size, _chirp(direction, x.size)
    unit = 1 << ((2 * n).bit_length() - _LENGTH_BITS)
    signal, kernel = (_core.empty(direction, -(-2 * n // unit) * unit, complex128, True) for _ in range(2))
    conj(chirp, out=kernel[:n])
    conj(chirp[:0:-1], out=kernel[1 - n :])
    _core.apply("multiply", signal[:n], x, chirp)
    signal = _as_matrix("fft", signal, "forward")
    signal *= 1 / math.sqrt(n) if norm == "ortho" else 1 / n if (norm == "forward") == (direction == "fft") else 1
    signal *= _as_matrix("fft", kernel, "backward")
    _core.apply("multiply", x, _as_matrix("ifft", signal, "forward")[:n], chirp)
    return x


def transform_long_lines(name: str, lines: NDArray, target: NDArray, n: int, norm: Norm) -> None:
    """As `transform_lines`. A transform to or from real values is done as the whole complex one."""
    direction = "ifft" if name.startswith("i") else "fft"
    longest_row = max(PART_POINTS, _LONGEST_ROW_IN_ROOTS * math.isqrt(n))
    transform = _as_matrix if n // _rows_of(n) <= longest_row else _as_convolution
    to_real = name in ("irfft", "hfft")
    for box in blocks(lines.shape[:-1], 1):
        at = tuple(span.start for span in box)
        line, x = lines[at][: n // 2 + 1 if to_real else n], _core.empty(name, n, complex128, True)
        x[: line.size] = line
        if to_real:
            mirrored = line[1 : (n + 1) // 2]
            conj(x[1 : 1 + mirrored.size], out=x[::-1][: mirrored.size])
        result = transform(direction, x, norm)
        target[at] = result.real if to_real else result[: target.shape[-1]]
        del x, result  # before the next line's are made
