"""Changing a tensor's dtype as it streams past, without letting a value overflow."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from nd64._core import widen
from nd64._ops.conversion import asarray

from .elements import Element
from .tensor import BLOCK_BYTES, Block, Tensor

_STEP = BLOCK_BYTES // 16  # elements at a time, so that the widest result is still one block


def numbers(element: Element, block: Block) -> Block:
    """A block's values in a native dtype that NumPy can compute with."""
    native = block.astype(element.carrier, copy=False)
    return np.asarray(widen(asarray(native), element.name)) if element.is_small_float else native


class Cast(Tensor):
    """A tensor in another dtype. Floats may be rounded; any other change of value is a ValueError."""

    def __init__(self, tensor: Tensor, element: Element, label: str) -> None:
        if element.dtype is None:
            raise ValueError(f"{label} cannot be cast to {element.name} without ml_dtypes")
        if tensor.header.element.kind == "c" and element.kind != "c":
            raise ValueError(f"{label} would lose imaginary parts as {element.name}")
        self.header = replace(tensor.header, element=element)
        self._tensor = tensor
        self._label = label

    def in_c_order(self) -> Tensor:
        return Cast(self._tensor.in_c_order(), self.header.element, self._label)

    def blocks(self) -> Iterator[Block]:
        for block in self._tensor.blocks():
            for start in range(0, block.size, _STEP):
                yield self._cast(numbers(self._tensor.header.element, block[start : start + _STEP]))

    def _cast(self, values: Block) -> Block:
        element = self.header.element
        with np.errstate(all="ignore"):
            result = values.astype(element.dtype).view(element.carrier)
            kept = _survived(values, numbers(element, result))
        if not kept.all():
            raise ValueError(f"{self._label}: {element.name} cannot hold the value {values[np.argmin(kept)]}")
        return result


def _survived(values: Block, cast: Block) -> Block:
    if cast.dtype.kind in "fc":
        # Types without an infinity overflow to NaN.
        return np.asarray((np.isinf(cast) == np.isinf(values)) & (np.isnan(cast) == np.isnan(values)))
    kept = np.asarray(cast == values)
    if cast.dtype.kind in "iu" and values.dtype.kind == "f":
        # Some processors clamp 2.0**63 to the largest integer, which then compares equal to it.
        kept[values.astype(np.float64) >= np.float64(np.iinfo(cast.dtype).max + 1)] = False
    return kept
