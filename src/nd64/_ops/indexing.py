"""Indexing by arrays of integers and bools, with NumPy's rules."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from nd64 import _core
from nd64._base.dtypes import bool_, int64
from nd64._ops.blocks import BLOCK_ELEMENTS, blocks
from nd64._ops.elementwise import where
from nd64._ops.file_order import as_stored, is_against_file, outermost_first, walkable
from nd64._ops.searching import count_nonzero, nonzero
from nd64._ops.views import array_and_axis, broadcast_shapes, broadcast_to, moveaxis, reshape

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Out

__all__ = ["take", "take_along_axis"]

_SPARSEST_FULL_WRITE = 256  # with one element in so many set, nearly every page is written anyway


class _Selection(NamedTuple):
    """The arguments of the core's gather and scatter; see gather.h."""

    shape: tuple[int, ...]
    indexed: NDArray
    strides: Sequence[int]  # of the origin: 0 wherever the indices do the moving
    indices: dict[int, NDArray]
    position: int = 0  # in `shape`, of the axes that the indices give


def check_bounds(index: NDArray, axis: int, extent: int) -> None:
    for position in (int(index.min()), int(index.max())) if index.size else ():
        if not -extent <= position < extent:
            raise IndexError(f"index {position} is out of bounds for axis {axis} with size {extent}")


def _as_byte_offsets(indexed: NDArray, indices: dict[int, NDArray]) -> tuple[NDArray, dict[int, NDArray]]:
    """More index arrays than the core takes become one, along an axis that steps a byte at a time."""
    reaches = [(indexed.shape[axis] - 1) * indexed.strides[axis] for axis in indices]
    lowest = sum(reach for reach in reaches if reach < 0)
    offsets = _core.asarray(-lowest)
    for axis, index in indices.items():
        check_bounds(index, axis, indexed.shape[axis])
        offsets = offsets + index.astype(int64) % indexed.shape[axis] * indexed.strides[axis]
    shape, strides = list(indexed.shape), list(indexed.strides)
    for axis in indices:
        shape[axis], strides[axis] = 1, 1
    shape[min(indices)] = sum(map(abs, reaches)) + 1
    return _core.strided(indexed, shape, strides, lowest), {min(indices): offsets}


def _order_of_walk(selection: _Selection) -> list[int]:
    """The selection's axes as the indexed array stores them. Those that the indices move along keep their order."""
    shape, indexed, strides, indices, _ = selection
    furthest = max(abs(indexed.strides[axis]) for axis in indices)
    return outermost_first(shape, [stride or furthest for stride in strides])


def _transfer(move: Any, operation: str, listed: NDArray, selection: _Selection) -> None:
    shape, indexed, strides, indices, _ = selection
    if listed.size == 0 or indexed.size == 0:
        for axis, index in indices.items() if all(index.size for index in indices.values()) else ():
            check_bounds(index, axis, indexed.shape[axis])
        return
    if len(indices) > _core.MOST_INDEX_ARRAYS:
        indexed, indices = _as_byte_offsets(indexed, indices)
    origin = _core.strided(indexed, shape, strides)
    in_order = _core.is_contiguous(indexed) and _core.is_contiguous(listed)
    if in_order or not (_core.is_long_file(indexed) or _core.is_long_file(listed)):
        move(operation, listed, indexed, origin, indices)
        return

    order = _order_of_walk(selection) if _core.is_long_file(indexed) else list(range(len(shape)))
    listed, origin = _core.permute(listed, order), _core.permute(origin, order)
    indices = {axis: _core.permute(broadcast_to(index, shape), order) for axis, index in indices.items()}
    if move is _core.scatter:
        move(operation, walkable(listed), indexed, origin, indices)
        return
    staged = _core.empty(operation, listed.shape, listed.dtype) if is_against_file(listed) else listed
    move(operation, staged, indexed, origin, indices)
    _core.assign(listed, staged)


def _gather(operation: str, selection: _Selection, out: Out = None) -> NDArray:
    indexed = selection.indexed
    result = _core.Result(operation, out, selection.shape, indexed.dtype, (indexed, *selection.indices.values()))
    for axis, index in selection.indices.items() if out is not None else ():
        check_bounds(index, axis, indexed.shape[axis])  # before anything in `out` is overwritten
    _transfer(_core.gather, operation, result.array, selection)
    return result.done()


def _select(indexed: NDArray, indices: dict[int, NDArray], position: int) -> _Selection:
    """The indices broadcast together, and their axes go at `position` among those that are not indexed."""
    shapes = [index.shape for index in indices.values()]
    try:
        common = shapes[0] if len(shapes) == 1 else broadcast_shapes(*shapes)
    except ValueError as error:
        raise IndexError(f"arrays of indices: {error}") from None
    shape = [extent for axis, extent in enumerate(indexed.shape) if axis not in indices]
    strides = [stride for axis, stride in enumerate(indexed.strides) if axis not in indices]
    padding = (..., *[None] * (len(shape) - position))
    shape[position:position], strides[position:position] = common, [0] * len(common)
    return _Selection(
        tuple(shape), indexed, strides, {axis: index[padding] for axis, index in indices.items()}, position
    )


def _as_index_array(entry: Any) -> NDArray:
    try:
        index = _core.asarray(entry)
    except (TypeError, ValueError):
        raise IndexError(f"an index is an integer, slice, None, Ellipsis or array, not {entry!r}") from None
    if index.size == 0 and isinstance(entry, Sequence):
        return index.astype(int64)
    if index.dtype.kind not in "biu":
        raise IndexError(f"an array of indices must hold integers or bools, not {index.dtype}")
    return index


def _parse_entry(entry: Any) -> Any:
    if entry is None or entry is Ellipsis or isinstance(entry, slice):
        return entry
    is_plain = hasattr(entry, "__index__") and not hasattr(entry, "ndim") and not isinstance(entry, bool)
    return _as_index_array(operator.index(entry) if is_plain else entry)


def _is_array(entry: Any) -> bool:
    return isinstance(entry, _core.Array)


def _axes_used(entry: Any) -> int:
    if _is_array(entry):
        return entry.ndim if entry.dtype == bool_ else 1
    return isinstance(entry, slice)


def _parse_key(x: NDArray, entries: list[Any]) -> _Selection:
    if len(entries) == 1 and x.ndim and entries[0].dtype != bool_:  # rows, which a training loop asks for often
        return _select(x, {0: entries[0]}, 0)
    spare = x.ndim - sum(map(_axes_used, entries))
    if spare < 0:
        raise IndexError(f"too many indices for an array of shape {x.shape}: {x.ndim - spare}")
    if sum(entry is Ellipsis for entry in entries) > 1:
        raise IndexError("an index can have only one ellipsis")

    basic: list[slice | None] = []  # one entry for each axis of the view that is indexed
    indices: dict[int, NDArray] = {}
    for entry in entries:
        if not _is_array(entry):
            basic += [slice(None)] * spare if entry is Ellipsis else [entry]
        elif entry.dtype == bool_ and entry.ndim == 0:
            indices[len(basic)] = nonzero(entry[None])[0]
            basic.append(None)
        else:
            axis = sum(one is not None for one in basic)
            extents = zip(entry.shape, x.shape[axis:], strict=False)
            if entry.dtype == bool_ and any(own not in (0, extent) for own, extent in extents):
                raise IndexError(f"a mask of shape {entry.shape} does not match shape {x.shape} from axis {axis}")
            if entry.ndim == 0:  # checked even if the other indices are empty
                check_bounds(entry, axis, x.shape[axis])
            for index in nonzero(entry) if entry.dtype == bool_ else (entry,):
                indices[len(basic)] = index
                basic.append(slice(None))

    places = [place for place, entry in enumerate(entries) if _is_array(entry)]
    adjacent = places[-1] - places[0] == len(places) - 1
    return _select(x[(*basic, ...)], indices, min(indices) if adjacent else 0)


def _whole_mask(x: NDArray, entries: list[Any]) -> NDArray | None:
    first = entries[0]
    return first if len(entries) == 1 and first.dtype == bool_ and first.shape == x.shape else None


def get_advanced(x: NDArray, key: tuple[Any, ...]) -> NDArray:
    """`x[key]` for a key that holds an array."""
    entries = [_parse_entry(entry) for entry in key]
    mask = _whole_mask(x, entries)
    if mask is not None:
        return _core.compress("indexing", walkable(mask), walkable(x))
    return _gather("indexing", _parse_key(x, entries))


def _fill_where(x: NDArray, mask: NDArray, value: NDArray) -> None:
    """In a file, the pages that hold no chosen element stay clean, and holes stay holes."""
    if not _core.is_on_disk(x):
        where(mask, value, x, out=x)
        return
    x, mask = as_stored(x, mask.copy("K") if _core.may_overlap(mask, x) else mask)
    mask = walkable(mask)
    for block in blocks(x.shape):
        part, chosen = x[(*block, ...)], mask[(*block, ...)]
        if _SPARSEST_FULL_WRITE * int(count_nonzero(chosen)) >= part.size:
            where(chosen, value, part, out=part)
        elif part.ndim:
            part[nonzero(chosen)] = value


def set_advanced(x: NDArray, key: tuple[Any, ...], value: Any) -> None:
    """`x[key] = value` for a key that holds an array."""
    _core.require_writable("assignment", x)
    entries = [_parse_entry(entry) for entry in key]
    values = _core.as_values(value, x.dtype)
    mask = _whole_mask(x, entries)
    is_float8 = x.dtype.name.startswith("float8")
    if mask is not None and values.ndim == 0 and not is_float8:
        _fill_where(x, mask, values.astype(x.dtype))
    else:
        _scatter(x, _parse_key(x, entries), values)


def _scatter(x: NDArray, selection: _Selection, values: NDArray) -> None:
    if _core.may_overlap(values, x) or (values.dtype != x.dtype and values.size <= BLOCK_ELEMENTS):
        values = values.astype(x.dtype)
    while values.ndim > len(selection.shape) and len(values) == 1:
        values = values[0]
    try:
        values = broadcast_to(values, selection.shape)
    except ValueError:
        raise ValueError(
            f"assignment: cannot broadcast values of shape {values.shape} to shape {selection.shape}"
        ) from None
    indices = {
        axis: index.copy() if _core.may_overlap(index, x) else index for axis, index in selection.indices.items()
    }
    _transfer(_core.scatter, "assignment", values, selection._replace(indices=indices))


def as_rows(x: NDArray, key: tuple[Any, ...], values: NDArray) -> tuple[NDArray, list[NDArray], NDArray]:
    """For a key that holds an array: a view with the indexed axes first, a vector of positions for each of them, and
    the row of `values` that goes with each position. The positions are not checked."""
    shape, indexed, _, indices, position = _parse_key(x, [_parse_entry(entry) for entry in key])
    rest = [extent for axis, extent in enumerate(indexed.shape) if axis not in indices]
    listed = range(position, position + len(shape) - len(rest))
    common = (*shape[listed.start : listed.stop], *[1] * (len(shape) - listed.stop))
    positions = [reshape(broadcast_to(index, common), -1) for index in indices.values()]
    rows = reshape(moveaxis(broadcast_to(values, shape), listed, range(len(listed))), (len(positions[0]), *rest))
    return moveaxis(indexed, list(indices), range(len(indices))), positions, rows


def _as_positions(operation: str, indices: ArrayLike) -> NDArray:
    index = _as_index_array(indices)
    if index.dtype == bool_:
        raise IndexError(f"{operation}: indices must be integers, not bools")
    return index


def brought_in_range(operation: str, index: NDArray, extent: int, mode: str) -> NDArray:
    """The index wrapped or clipped. If it is to "raise", that is left to whatever uses it."""
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError(f"{operation}: mode is 'raise', 'wrap' or 'clip', not {mode!r}")
    if mode == "raise":
        return index
    return index.astype(int64, copy=False) % extent if mode == "wrap" else index.clip(0, max(extent - 1, 0))


def take(x: ArrayLike, /, indices: ArrayLike, axis: int | None = None, out: Out = None, mode: str = "raise") -> NDArray:
    """The elements at `indices` along an axis, or of the flattened array.

    IndexError if one is out of range, unless `mode` is "wrap" or "clip".
    """
    x, axis = array_and_axis("take", x, axis)
    index = brought_in_range("take", _as_positions("take", indices), x.shape[axis], mode)
    return _gather("take", _select(x, {axis: index}, axis), out)


def _along_axis(operation: str, x: ArrayLike, indices: ArrayLike, axis: int | None) -> _Selection:
    (x, axis), index = array_and_axis(operation, x, axis), _as_positions(operation, indices)
    if index.ndim != x.ndim:
        raise ValueError(f"{operation}: indices of shape {index.shape} do not match an array of shape {x.shape}")
    lines = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
    strides = [0 if extent == 1 else stride for extent, stride in zip(lines, x.strides, strict=True)]
    return _Selection(broadcast_shapes(lines, index.shape), x, strides, {axis: index})


def take_along_axis(x: ArrayLike, /, indices: ArrayLike, axis: int | None = -1, *, out: Out = None) -> NDArray:
    """For each line along `axis`, the elements at that line of `indices`, such as those that `argsort` gives."""
    return _gather("take_along_axis", _along_axis("take_along_axis", x, indices, axis), out)


def set_along_axis(x: NDArray, indices: ArrayLike, values: ArrayLike, axis: int) -> None:
    _scatter(x, _along_axis("put_along_axis", x, indices, axis), _core.as_values(values, x.dtype))
