"""Applying a user's function to blocks of rows."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from nd64 import _core
from nd64._lazy.streaming import with_common_rows
from nd64._ops.views import is_same_view
from nd64._runtime.progress import track

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Out

_BLOCK_BYTES = 8 << 20  # little enough for small temporaries, and enough to hide Python's cost for each block


def _rows_of(x: NDArray, rows: slice) -> NDArray:
    part = _core.copy(x[rows], None, True) if _core.is_computed(x) else x[rows]
    _core.touch(part)  # fn may read it with another library
    return part


def _holds_results(returned: object, rows: int) -> bool:
    """Whether it is a tuple of results. One with an item for each row may also be a single result."""
    if not isinstance(returned, tuple):
        return False
    return len(returned) != rows or all(getattr(x, "shape", ())[:1] == (rows,) for x in returned)


def _as_blocks(returned: Sequence[Any], rows: slice, first: Sequence[NDArray] | None) -> list[NDArray]:
    """What fn returned as arrays, which must be like those that it returned `first`."""
    blocks = [_core.asarray(x) for x in returned]
    if len(blocks) != len(first or blocks):
        raise ValueError(f"map_blocks: fn returned {len(first or blocks)} results and then {len(blocks)}")
    for block, model in zip(blocks, first or blocks, strict=True):
        if block.shape != (rows.stop - rows.start, *model.shape[1:]):
            raise ValueError(f"map_blocks: fn returned shape {block.shape} for rows {rows.start} to {rows.stop}")
        if block.dtype != model.dtype and _core.result_dtype("map_blocks", model, block) != model.dtype:
            raise TypeError(f"map_blocks: fn returned {model.dtype} and then {block.dtype}")
    return blocks


def _result_for(block: NDArray, inputs: Sequence[NDArray], out: Out) -> _core.Result:
    reading = inputs if out is None else [x for x in inputs if not is_same_view(x, _core.asarray(out))]
    return _core.Result("map_blocks", out, (len(inputs[0]), *block.shape[1:]), block.dtype, reading)


def map_blocks(
    fn: Callable[..., Any], *arrays: ArrayLike, out: Out | tuple[Out, ...] = None, block_rows: int | None = None
) -> Any:
    """Apply a row-wise function to blocks of rows, in one pass and without full-size temporaries.

    `fn` gets the same rows of every array, and returns one result row for each, in an array or in each of a tuple of
    arrays. `out` is then a tuple too, and may hold the arrays themselves. Without `block_rows`, the first block is a
    single row, and the others are of about 8 MiB.
    """
    inputs = with_common_rows("map_blocks", arrays, "rows")
    if block_rows is not None and operator.index(block_rows) < 1:
        raise ValueError(f"map_blocks: block_rows must be positive, not {block_rows}")
    total = len(inputs[0])
    rows = slice(0, min(total, block_rows or 1))
    returned = fn(*(_rows_of(x, rows) for x in inputs))
    several = _holds_results(returned, rows.stop)
    first = blocks = _as_blocks(returned if several else [returned], rows, None)
    outs = out if isinstance(out, tuple) else (None,) * len(first) if out is None else (out,)
    if len(outs) != len(first):
        raise ValueError(f"map_blocks: fn returned {len(first)} results, but out has {len(outs)}")
    results = [_result_for(block, inputs, one) for block, one in zip(first, outs, strict=True)]

    row_bytes = sum(math.prod(x.shape[1:]) * x.itemsize for x in (*inputs, *first))
    step = block_rows or max(1, _BLOCK_BYTES // max(row_bytes, 1))
    with track("map_blocks", total * row_bytes) as advance:
        while True:
            if several:  # one may be a view of rows that another is about to replace
                blocks = [x.copy() if any(_core.may_overlap(x, r.array) for r in results) else x for x in blocks]
            for result, block in zip(results, blocks, strict=True):
                result.array[rows] = block
            advance((rows.stop - rows.start) * row_bytes)
            if rows.stop == total:
                return tuple(result.done() for result in results) if several else results[0].done()
            rows = slice(rows.stop, min(rows.stop + step, total))
            returned = fn(*(_rows_of(x, rows) for x in inputs))
            blocks = _as_blocks(returned if several else [returned], rows, first)
