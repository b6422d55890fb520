"""CRC-32 on every thread, since on one it takes longer than reading the file does.

A CRC is a polynomial remainder. So that of A followed by B is A's times x**(8 * len(B)), plus B's.
"""

from functools import lru_cache

from nd64._core import parallel
from nd64.io._files.unpacking import zlib

# In CRC-32's reflected notation the highest bit is the constant term, and a right shift multiplies by x.
_POLYNOMIAL = 0xEDB88320
_ONE = 1 << 31
_PIECE_BYTES = 1 << 20


def crc32(data: memoryview, crc: int) -> int:
    """The same as `zlib.crc32`."""
    if len(data) <= _PIECE_BYTES:
        return zlib.crc32(data, crc)
    pieces = [data[start : start + _PIECE_BYTES] for start in range(0, len(data), _PIECE_BYTES)]
    remainders = [0] * len(pieces)

    def digest(index: int) -> None:
        remainders[index] = zlib.crc32(pieces[index])

    parallel("checksum", digest, len(pieces))
    for piece, remainder in zip(pieces, remainders, strict=True):
        crc = _multiply(crc, _power_of_x(8 * len(piece))) ^ remainder
    return crc


def _multiply(a: int, b: int) -> int:
    product = 0
    for degree in range(32):
        if a & (_ONE >> degree):
            product ^= b
        b = (b >> 1) ^ (_POLYNOMIAL if b & 1 else 0)
    return product


@lru_cache
def _power_of_x(exponent: int) -> int:
    if exponent < 32:
        return _ONE >> exponent
    half = _power_of_x(exponent // 2)
    return _multiply(_multiply(half, half), _ONE >> (exponent % 2))
