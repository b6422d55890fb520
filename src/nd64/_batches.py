"""Mini-batches."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from nd64 import _core
from nd64._lazy.streaming import with_common_rows
from nd64._ops.indexing import take

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike
    from nd64.random import Seed

Batch = tuple["NDArray", ...]

_SMALLEST_PREFETCHED_BYTES = 1 << 20  # in memory, a smaller batch is gathered faster than a thread can be woken


def _prefetched(fetch: Callable[[int], Batch], starts: range) -> Iterator[Batch]:
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1, thread_name_prefix="nd64-batches") as background:
        pending = None
        for start in starts:
            ready, pending = pending, background.submit(fetch, start)
            if ready is not None:
                yield ready.result()
        if pending is not None:
            yield pending.result()


def batches(
    *arrays: ArrayLike, batch_size: int, shuffle: bool = False, seed: Seed = None, drop_last: bool = False
) -> Iterator[Batch]:
    """Yield tuples that hold the same rows of each array, without ever copying the data set.

    Unshuffled batches of an array in memory are views. Other batches are copies, and the next one is read in the
    background. `seed` is anything that `nd64.random.default_rng` takes; pass a generator for a new order each epoch.
    """
    from nd64.random import default_rng

    sources = with_common_rows("batches", arrays, "scattered" if shuffle else "rows")
    if operator.index(batch_size) < 1:
        raise ValueError(f"batches: batch_size must be positive, not {batch_size}")
    rows = len(sources[0])
    order = default_rng(seed).permutation(rows) if shuffle else None

    def fetch(start: int) -> Batch:
        part = slice(start, start + batch_size)
        if order is not None:
            return tuple(take(x, order[part], axis=0) for x in sources)
        return tuple(x[part].copy() if _core.is_on_disk(x) else x[part] for x in sources)

    starts = range(0, rows - (rows % batch_size if drop_last else 0), batch_size)
    is_large = shuffle and sum(x[:batch_size].nbytes for x in sources) >= _SMALLEST_PREFETCHED_BYTES
    return _prefetched(fetch, starts) if is_large or any(map(_core.is_on_disk, sources)) else map(fetch, starts)
