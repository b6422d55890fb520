"""Working through arrays a block at a time, so that temporaries stay small."""

from __future__ import annotations

import io
import math
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from nd64 import _core
from nd64._ops.views import is_same_view
from nd64._runtime.progress import track

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Out

BLOCK_ELEMENTS = 1 << 20  # few enough for small temporaries, and enough to hide Python's cost for each block
_ROW_BLOCK_BYTES = 8 << 20  # the same balance, for the rows that `map_blocks` hands over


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


def with_common_rows(operation: str, arrays: Sequence[ArrayLike]) -> list[NDArray]:
    """The arguments as arrays, which must agree in their first extent."""
    converted = [_core.asarray(x) for x in arrays]
    if not converted or any(x.ndim == 0 or len(x) != len(converted[0]) for x in converted):
        raise ValueError(f"{operation}: needs arrays with the same number of rows, not {[x.shape for x in converted]}")
    return converted


def map_blocks(fn: Callable[..., ArrayLike], *arrays: ArrayLike, out: Out = None) -> NDArray:
    """Apply a row-wise function to blocks of rows, in one pass and without full-size temporaries.

    `fn` gets the same rows of every array and returns one result row for each. It is called on a single row first,
    which settles the result's shape and dtype. `out` may be one of the arrays.
    """
    inputs = with_common_rows("map_blocks", arrays)
    rows = len(inputs[0])

    def apply(start: int, stop: int, row_shape: tuple[int, ...] | None) -> NDArray:
        parts = [x[start:stop] for x in inputs]
        for part in parts:
            _core.touch(part)  # fn may read it with another library
        values = _core.asarray(fn(*parts))
        if values.shape != (stop - start, *(values.shape[1:] if row_shape is None else row_shape)):
            raise ValueError(f"map_blocks: fn returned shape {values.shape} for rows {start} to {stop}")
        return values

    first = apply(0, min(rows, 1), None)
    reading = inputs if out is None else [x for x in inputs if not is_same_view(x, _core.asarray(out))]
    result = _core.Result("map_blocks", out, (rows, *first.shape[1:]), first.dtype, reading)
    result.array[:1] = first
    row_bytes = sum(math.prod(x.shape[1:]) * x.itemsize for x in (*inputs, first))
    step = max(1, _ROW_BLOCK_BYTES // max(row_bytes, 1))
    with track("map_blocks", rows * row_bytes) as advance:
        for start in range(1, rows, step):
            values = apply(start, min(start + step, rows), first.shape[1:])
            if values.dtype != first.dtype and _core.result_dtype("map_blocks", first, values) != first.dtype:
                raise TypeError(f"map_blocks: fn returned {first.dtype} and then {values.dtype}")
            result.array[start : start + step] = values
            advance(len(values) * row_bytes)
    return result.done()
