"""NumPy's ways to pick elements, and to put them in place."""

from __future__ import annotations

import functools
import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from nd64 import _core
from nd64._base.dtypes import bool_, int64, is_inexact, result_type
from nd64._ops.conversion import asarray
from nd64._ops.creation import zeros_like
from nd64._ops.elementwise import where
from nd64._ops.indexing import brought_in_range, set_along_axis, take
from nd64._ops.masked import as_mask
from nd64._ops.searching import count_nonzero, nonzero
from nd64._ops.views import array_and_axis, broadcast_to, ravel, reshape
from nd64._routines.copies import copyto, writable
from nd64._routines.fusing import deferred, fused, operand
from nd64._routines.shapes import ndim
from nd64._routines.stacking import resize

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Out

__all__ = ["choose", "compress", "extract", "piecewise", "place", "put", "put_along_axis", "putmask", "select"]


def _first_true(conditions: Sequence[ArrayLike], choices: Sequence[ArrayLike], default: ArrayLike) -> NDArray:
    values = [operand(x) for x in (*choices, default)]
    dtype = result_type(*values)

    def choose(*operands: Any) -> NDArray:
        *tests, result = operands[: len(conditions)] + operands[-1:]
        for test, choice in zip(tests[::-1], operands[-2 : len(conditions) - 1 : -1], strict=True):
            result = where(test, choice, result)
        return _core.as_array_or_lazy(result)

    return fused(choose, *conditions, *(x if hasattr(x, "dtype") else _core.as_values(x, dtype) for x in values))


def select(condlist: Sequence[ArrayLike], choicelist: Sequence[ArrayLike], default: ArrayLike = 0) -> NDArray:
    """For each element, the choice that goes with the first true condition, or `default`."""
    if not 0 < len(condlist) == len(choicelist):
        raise ValueError(
            f"select: {len(condlist)} conditions do not match {len(choicelist)} choices, or there are none"
        )
    return _first_true([as_mask("select", test) for test in condlist], choicelist, default)


def choose(a: ArrayLike, choices: Sequence[ArrayLike], out: Out = None, mode: str = "raise") -> NDArray:
    """For each element of `a`, that of the choice which it numbers. `mode` is as in `take`."""
    index = brought_in_range("choose", _core.asarray(a), len(choices), mode)
    if is_inexact(index.dtype):
        raise TypeError(f"choose: needs integers, not {index.dtype}")
    if not len(choices) or (index.size and not 0 <= int(index.min()) <= int(index.max()) < len(choices)):
        raise ValueError(f"choose: a number is out of bounds for {len(choices)} choices")
    (numbers,) = deferred(index)
    chosen = _first_true([numbers == number for number in range(len(choices))], choices, choices[0])
    return _core.asarray(_core.deliver("choose", chosen, out))


def piecewise(x: ArrayLike, condlist: Any, funclist: Sequence[Any], *args: Any, **kw: Any) -> NDArray:
    """Each function or constant, where its condition is true. One more than there are conditions is for the rest."""
    values = _core.asarray(x)
    is_single = not isinstance(condlist, list | tuple) or (values.ndim > 0 and ndim(condlist[0]) == 0)
    masks = [
        broadcast_to(asarray(test, bool_), values.shape)
        for test in ([condlist] if is_single and ndim(condlist) <= values.ndim else condlist)
    ]
    if len(funclist) == len(masks) + 1:
        masks.append(~functools.reduce(operator.or_, masks))
    if len(funclist) != len(masks):
        raise ValueError(f"piecewise: {len(masks)} conditions need as many functions or one more, not {len(funclist)}")
    result = zeros_like(values)
    for mask, piece in zip(masks, funclist, strict=True):
        if not callable(piece):
            result[mask] = piece
        elif (chosen := values[mask]).size:
            result[mask] = piece(chosen, *args, **kw)
    return result


def compress(condition: ArrayLike, a: ArrayLike, axis: int | None = None, out: Out = None) -> NDArray:
    """The positions along an axis, or in the flattened array, where a vector is non-zero."""
    (x, axis), mask = array_and_axis("compress", a, axis), asarray(condition, bool_)
    if mask.ndim != 1:
        raise ValueError(f"compress: the condition must be a vector, not of shape {mask.shape}")
    return _core.deliver("compress", x[mask], out) if mask.shape == x.shape else take(x, nonzero(mask)[0], axis, out)


def extract(condition: ArrayLike, arr: ArrayLike) -> NDArray:
    """The elements where `condition` is non-zero, with both flattened."""
    return compress(ravel(condition), arr)


def _mask_for(operation: str, mask: ArrayLike, x: NDArray) -> NDArray:
    if (flags := asarray(mask, bool_)).size != x.size:
        raise ValueError(f"{operation}: a mask of shape {flags.shape} does not match shape {x.shape}")
    return reshape(flags, x.shape)


def place(arr: NDArray, mask: ArrayLike, vals: ArrayLike) -> None:
    """Set the elements where `mask` is true to those of `vals` in turn, over and over."""
    x = writable("place", arr)
    flags, values = _mask_for("place", mask, x), ravel(_core.as_values(vals, x.dtype))
    if values.size == 0 and flags.any():
        raise ValueError("place: there are no values to put in place")
    x[flags] = values[0] if values.size == 1 else resize(values, int(count_nonzero(flags)))


def putmask(a: NDArray, /, mask: ArrayLike, values: ArrayLike) -> None:
    """Set the elements where `mask` is true to those at the same flat positions of `values`, repeated to fit."""
    x = writable("putmask", a)
    flags, given = _mask_for("putmask", mask, x), ravel(_core.as_values(values, x.dtype))
    if given.size == 1:
        x[flags] = given[0]
    elif given.size:
        copyto(x, reshape(given, x.shape) if given.size == x.size else resize(given, x.shape), "unsafe", flags)


def put(a: NDArray, ind: ArrayLike, v: ArrayLike, mode: str = "raise") -> None:
    """Set the elements at flat positions to those of `v`, over and over. `mode` is as in `take`."""
    x, index = writable("put", a), ravel(ind)
    if index.size:
        x.flat[brought_in_range("put", index.astype(int64, casting="same_kind", copy=False), x.size, mode)] = v


def put_along_axis(arr: NDArray, indices: ArrayLike, values: ArrayLike, axis: int | None) -> None:
    """Set the elements that `take_along_axis` would take."""
    x, index = writable("put_along_axis", arr), _core.asarray(indices)
    if axis is None:
        x.flat[index] = broadcast_to(values, index.shape)
    else:
        set_along_axis(x, index, values, axis)
