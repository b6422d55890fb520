"""The method `at` of the elementwise functions, which updates an element once for each time that it is indexed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from nd64 import _core
from nd64._base.dtypes import at_least_single, bool_, can_cast, float64, is_inexact, result_type
from nd64._ops.blocks import BLOCK_ELEMENTS, blocks
from nd64._ops.elementwise import add, subtract
from nd64._ops.indexing import as_rows, check_bounds
from nd64._ops.searching import nonzero, searchsorted, unravel
from nd64._ops.sets import starts_of_runs, unique_inverse
from nd64._ops.sorting import argsort
from nd64._ops.ufunc import Binary, Ufunc
from nd64._ops.views import reshape
from nd64._routines.copies import writable
from nd64._routines.fusing import operand
from nd64._routines.lending import for_numpy
from nd64._routines.positions import ravel_multi_index
from nd64._routines.ufunc_folds import KINDS
from nd64._routines.ufunc_options import twin_of

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike


_SPARSEST_UPDATES = 8  # with fewer than one for so many elements, a pass over all of those is the larger cost
_GATHERED_AT_ONCE = 1 << 22  # elements; bounds the copy of the values in the order of their targets


def _suits_totals(kind: str, target: NDArray, rows: NDArray) -> bool:
    """Whether to keep a running total for every place, which saves sorting the updates."""
    fits = 4 * result_type(rows, float64).itemsize * target.size <= _core.memory_room()
    is_dense = 0 < target.size <= _SPARSEST_UPDATES * rows.size and rows.size <= _core.LONGEST_PLACED_ROW * len(rows)
    return kind in ("sum", "max", "min", "nanmax", "nanmin") and target.dtype != bool_ and fits and is_dense


def _by_totals(ufunc: Binary, kind: str, target: NDArray, flat: NDArray, rows: NDArray) -> None:
    kind = kind if is_inexact(target.dtype) else kind.removeprefix("nan")
    name, rows = f"{ufunc.__name__}.at", reshape(rows, (len(rows), -1))
    dtype = at_least_single(result_type(target, rows))
    totals = _core.empty(name, (target.size // rows.shape[1], rows.shape[1]), dtype)
    _core.reduce_at(name, kind, rows, flat, totals)
    ufunc(target, reshape(totals, target.shape), out=target)


def _by_segments(ufunc: Binary, target: NDArray, axes: int, flat: NDArray, rows: NDArray) -> None:
    """The values for each place are brought together and reduced, and then it is updated once."""
    order = argsort(flat)
    places = flat[order]
    (starts,) = nonzero(starts_of_runs(places))
    step, first = max(_GATHERED_AT_ONCE * len(rows) // rows.size, 1), 0
    while first < starts.size:
        begin = int(starts[first])
        last = int(searchsorted(starts, begin + step))
        end = int(starts[last]) if last < starts.size else len(rows)
        key = unravel(places[starts[first:last]], target.shape[:axes])
        dtype = at_least_single(result_type(target, rows))
        target[key] = ufunc(target[key], ufunc.reduceat(rows[order[begin:end]], starts[first:last] - begin, 0, dtype))
        first = last


def _in_turn(ufunc: Ufunc, target: NDArray, axes: int, flat: NDArray, rows: NDArray) -> None:
    """Through NumPy's loop, on a copy of the places that each block of updates touches."""
    twin: Any = twin_of(ufunc)
    if twin is None:
        raise TypeError(f"{ufunc.__name__} has no method at")
    for part in blocks(flat.shape, BLOCK_ELEMENTS * len(rows) // rows.size):
        places, among = unique_inverse(flat[part])
        key = unravel(places, target.shape[:axes])
        touched = for_numpy(target[key])
        with np.errstate(all="ignore"):
            twin.at(touched, for_numpy(among), *[for_numpy(rows[part])][: ufunc.nin - 1])
        target[key] = touched


def _flat_positions(positions: Sequence[NDArray], shape: Sequence[int]) -> NDArray:
    for axis, position in enumerate(positions):
        check_bounds(position, axis, shape[axis])
    return ravel_multi_index(positions, shape[: len(positions)], "wrap")


def at(ufunc: Ufunc, a: ArrayLike, indices: Any, b: ArrayLike | None) -> None:
    name, key = f"{ufunc.__name__}.at", indices if isinstance(indices, tuple) else (indices,)
    x = writable(name, a)
    if (b is None) != (ufunc.nin == 1):
        raise ValueError(f"{name}: {'needs' if b is None else 'takes no'} values to update with")
    for entry in key:
        _core.refuse_masked(name, entry)
    given = operand(False if b is None else b)
    values = _core.asarray(given) if hasattr(given, "dtype") else _core.as_values(given, result_type(x, given))
    if _core.is_basic_key(x, key):
        x, key = x[key][None], ([0],)
    target, positions, rows = as_rows(x, key, values.copy() if _core.may_overlap(values, x) else values)
    if rows.size == 0:
        return
    if ufunc is subtract and is_inexact(rows.dtype):
        ufunc, rows = add, -rows
    # Where each step would round to the target's kind, the values cannot be combined first.
    kind = KINDS.get(ufunc.__name__) if can_cast(rows, x.dtype, "same_kind") else None
    if kind is None or not isinstance(ufunc, Binary):
        _in_turn(ufunc, target, len(positions), _flat_positions(positions, target.shape), rows)
    elif _suits_totals(kind, target, rows):
        flat = positions[0] if len(positions) == 1 else _flat_positions(positions, target.shape)
        _by_totals(ufunc, kind, target, flat, rows)
    else:
        _by_segments(ufunc, target, len(positions), _flat_positions(positions, target.shape), rows)
