"""Recognising values whose bytes were reversed, from the values alone."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .cast import numbers
from .elements import Element
from .tensor import Block, Tensor

SAMPLE_SIZE = 1 << 16

# Reversal moves a float's random low bits into its exponent. Real data stays within these magnitudes,
# while 28% of reversed float16 values, and two thirds or more of the others, do not.
_USUAL_MAGNITUDES = {
    "float16": (0.0, 2.0**8),
    **dict.fromkeys(["bfloat16", "float32", "complex64"], (2.0**-40, 2.0**40)),
    **dict.fromkeys(["float64", "complex128"], (2.0**-100, 2.0**100)),
}
_SUSPICIOUS_SHARE, _CLEAN_SHARE = 0.15, 0.005
# Odd but sound values pass for usual ones when reversed with a chance of at most 0.72 each.
_ENOUGH_DISTINCT = 32


@dataclass(frozen=True)
class Evidence:
    """Why a tensor looks reversed. Evidence that is not `sufficient` counts only beside some that is."""

    reason: str
    sufficient: bool


def examine(element: Element, sample: Block) -> Evidence | None:
    """Judge some carried values of a tensor."""
    native = sample.astype(element.carrier)
    if element.name in _USUAL_MAGNITUDES:
        return _examine_floats(element, native)
    if element.kind in "iu" and element.itemsize >= 4:
        return _examine_integers(native)
    return None


def _examine_floats(element: Element, sample: Block) -> Evidence | None:
    sample = sample[sample.view(np.uint8).reshape(-1, element.itemsize).any(axis=1)]
    if not sample.size:
        return None
    stored, mended = _unusual_share(element, sample), _unusual_share(element, sample.byteswap())
    if stored < _SUSPICIOUS_SHARE or mended > _CLEAN_SHARE:
        return None
    distinct = np.unique(sample.view(f"V{element.itemsize}")).size
    reason = f"{stored:.0%} of its values are absurdly large, small or NaN, and {mended:.0%} are when reversed"
    return Evidence(reason, distinct >= _ENOUGH_DISTINCT)


def _unusual_share(element: Element, sample: Block) -> float:
    smallest, largest = _USUAL_MAGNITUDES[element.name]
    with np.errstate(all="ignore"):
        magnitudes = np.abs(numbers(element, sample))
        return 1 - float(np.mean((magnitudes >= smallest) & (magnitudes <= largest)))


def _examine_integers(sample: Block) -> Evidence | None:
    mended = sample.byteswap()
    bound = 1 << (4 * sample.itemsize)
    # A table of shifted or fixed-point numbers also has empty low bytes, but rarely so busy a top byte.
    if sample.size < _ENOUGH_DISTINCT or np.unique(mended & 0xFF).size < 4:
        return None
    if int(mended.min()) < -1 or int(mended.max()) >= bound:
        return None
    return Evidence(f"its values are huge, but run from {mended.min()} to {mended.max()} when reversed", True)


class Reversed(Tensor):
    """A tensor with the bytes of each number reversed."""

    def __init__(self, tensor: Tensor) -> None:
        self.header = tensor.header
        self._tensor = tensor

    def blocks(self) -> Iterator[Block]:
        return (block.view(block.dtype.newbyteorder()) for block in self._tensor.blocks())

    def in_c_order(self) -> Tensor:
        return Reversed(self._tensor.in_c_order())
