"""The best scores of each query, over the whole base."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from nd64 import _core
from nd64._lazy.array import lazy
from nd64._neighbours.metrics import Metric, OutOfRange
from nd64._ops.indexing import take_along_axis
from nd64._ops.joining import concat
from nd64._ops.products import matmul
from nd64._ops.sorting import TopK, top_k

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike

_BLOCK_BYTES = 128 << 20  # of the base. Each block starts its shortlists anew, which a smaller one would not repay
_LONGEST_SIDE = 4096  # of a square of products that is kept, to be read both ways
_FEWEST_SHARED_COLUMNS = 192  # with fewer, a product is made again sooner than it is stored and read
_WORK_PER_CANDIDATE = 12_000  # multiplications that take as long as keeping one more candidate of a square


def block_bytes() -> int:
    return min(_BLOCK_BYTES, _core.memory_limit() // 8)


def _side(rows: int, itemsize: int) -> int:
    return -(-rows // -(-rows // min(math.isqrt(block_bytes() // itemsize), _LONGEST_SIDE)))


def repays_sharing(points: NDArray, count: int) -> bool:
    """Whether `among_themselves` would be the quicker, in float32."""
    rows, columns = points.shape
    return columns >= _FEWEST_SHARED_COLUMNS and _side(rows, 4) * columns >= _WORK_PER_CANDIDATE * count


def _placed(metric: Metric, base: NDArray, room: NDArray) -> Iterator[tuple[int, NDArray]]:
    """Each block of the base in turn, in `room`, with its first row's number."""
    for start in range(0, len(base), len(room)):
        rows = base[start : start + len(room)]
        try:
            metric.place_base(room[: len(rows)], rows)
        except OutOfRange as fault:
            raise OutOfRange(start + fault.row) from None
        yield start, room[: len(rows)]


def _merged(best: TopK | None, scores: ArrayLike, start: int, count: int) -> TopK:
    """`scores` are for the rows of the base from `start` on."""
    scores = lazy(scores)
    values, indices = top_k(scores, min(count, scores.shape[1]))
    indices += start
    if best is None:
        return TopK(values, indices)
    values, places = top_k(concat([best.values, values], axis=1), count)
    return TopK(values, take_along_axis(concat([best.indices, indices], axis=1), places))


def against(metric: Metric, queries: NDArray, base: NDArray, count: int, advance: Callable[[int], None]) -> TopK:
    """`queries` have been placed. Progress is in bytes of the base."""
    step, best = min(max(block_bytes() // queries[0].nbytes, count), len(base)), None
    for start, block in _placed(metric, base, _core.empty("knn", (step, queries.shape[1]), queries.dtype)):
        best = _merged(best, lazy(queries) @ block.T, start, count)
        advance(len(block) * base[0].nbytes)
    assert best is not None
    return best


def among_themselves(
    metric: Metric, queries: NDArray, base: NDArray, count: int, advance: Callable[[int], None]
) -> TopK:
    """The same where the queries are the base. A point is then placed alike in both roles, but for its last
    coordinate, so the product of two blocks serves both."""
    side, best = max(_side(len(base), queries.itemsize), count), dict[int, TopK]()
    squares = _core.empty("knn", (side, side), queries.dtype)
    offsets = _core.empty("knn", len(base), queries.dtype)

    def offer(products: NDArray, first: int, start: int) -> None:
        rows, columns = products.shape
        scores = lazy(queries[first : first + rows, -1:]) * offsets[start : start + columns] + products
        best[first] = _merged(best.get(first), scores, start, count)

    for start, block in _placed(metric, base, _core.empty("knn", (side, queries.shape[1]), queries.dtype)):
        points = queries[start : start + side, :-1]
        offsets[start : start + side] = block[:, -1]
        for first in range(0, start + 1, side):
            others = queries[first : first + side, :-1]
            products = matmul(others, points.T, out=squares[: len(others), : len(points)])
            offer(products, first, start)
            if first < start:
                offer(products.T, start, first)
            advance(products.size * (1 + (first < start)) * base[0].nbytes // len(base))
    return TopK(*(concat(parts) for parts in zip(*best.values(), strict=True)))
