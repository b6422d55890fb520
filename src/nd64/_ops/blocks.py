"""Working through arrays a block at a time, so that temporaries stay small."""

from __future__ import annotations

import io
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from nd64 import _core

BLOCK_ELEMENTS = 1 << 20  # few enough for small temporaries, and enough to hide Python's cost for each block


def blocks(shape: Sequence[int], elements: int = BLOCK_ELEMENTS) -> Iterator[tuple[slice, ...]]:
    """Cover a shape, in C order, with boxes of at most `elements`."""
    axes = []
    for extent in reversed(shape):
        step = max(1, min(extent, elements))
        axes.append((extent, step, -(-extent // step)))
        elements //= max(extent, 1)
    for index in range(math.prod(count for _, _, count in axes)):  # itertools.product would list each axis first
        box = []
        for extent, step, count in axes:
            index, at = divmod(index, count)
            box.append(slice(at * step, min((at + 1) * step, extent)))
        yield tuple(reversed(box))


def squares(shape: Sequence[int], elements: int) -> Iterator[tuple[slice, ...]]:
    """Cover a shape with boxes that are long in both of its last two axes, as a computed product likes them."""
    *outer, length = shape or (1,)
    width = max(math.isqrt(elements), elements // math.prod(outer[-1:]))
    for box in blocks(outer, elements // min(width, length)):
        for start in range(0, length, width):
            yield (*box, slice(start, start + width))[: len(shape)]


def _for_numpy(block: _core.Array) -> np.ndarray[Any, Any]:
    _core.touch(block)
    return np.asarray(block)


def _most_objects(shape: Sequence[int]) -> int:
    """The size, were no axis empty: an array without elements still makes lists."""
    return math.prod(extent or 1 for extent in shape)


def to_list(x: _core.Array) -> Any:
    """Nested lists of Python scalars. NumPy heeds neither Ctrl-C nor the memory limit, so it gets a block at a time."""
    if (x.size or _most_objects(x.shape)) <= BLOCK_ELEMENTS:
        return _for_numpy(x).tolist()
    step = BLOCK_ELEMENTS // _most_objects(x.shape[1:])
    if step == 0:
        return [to_list(x[row]) for row in range(x.shape[0])]
    rows = []
    for start in range(0, x.shape[0], step):
        rows += to_list(x[start : start + step])
    return rows


def to_bytes(x: _core.Array) -> bytes:
    """The elements in C order, a block at a time."""
    if x.size <= BLOCK_ELEMENTS:
        return _for_numpy(x).tobytes()
    collected = io.BytesIO(bytes(x.nbytes))  # it fills that object and hands it back, so the bytes are held once
    for block in blocks(x.shape):
        collected.write(to_bytes(x[block]))
    return collected.getvalue()
