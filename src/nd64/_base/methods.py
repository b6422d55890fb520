"""The methods that NumPy users expect. Each is a spelling of a function, with NumPy's order of arguments."""

from __future__ import annotations

import math
import operator
from typing import TYPE_CHECKING, Any

import numpy as np

from nd64 import _core
from nd64._base import dtypes as _dtypes
from nd64._ops import blocks as _blocks
from nd64._ops import elementwise as _elementwise
from nd64._ops import indexing as _indexing
from nd64._ops import joining as _joining
from nd64._ops import products as _products
from nd64._ops import searching as _searching
from nd64._ops import sorting as _sorting
from nd64._ops import statistics as _statistics
from nd64._ops import utility as _utility
from nd64._ops import views as _views

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Axes, DTypeLike, Out

_INTEGER_DIGITS = 20  # of the largest uint64
_FLOAT_PLACES = 400  # no float has a digit that matters so far from the point, on either side


def _one_argument(values: tuple[Any, ...]) -> Any:
    """NumPy takes both `f(2, 3)` and `f((2, 3))`."""
    return values[0] if len(values) == 1 else values


def _laid_out(x: _core.Array, dtype: DTypeLike | None, order: str) -> NDArray:
    if order not in ("C", "F", "K", "A"):
        raise ValueError(f"order is 'C', 'F', 'K' or 'A', not {order!r}")
    return _core.copy(_views.transpose(x), dtype, True).T if order == "F" else _core.copy(x, dtype, order == "C")


class NumPyMethods(_core.Array):
    __slots__ = ()

    def sum(
        self, axis: Axes = None, dtype: DTypeLike | None = None, out: Out = None, keepdims: bool = False
    ) -> NDArray:
        """See `nd64.sum`."""
        return _statistics.sum(self, axis=axis, dtype=dtype, keepdims=keepdims, out=out)

    def prod(
        self, axis: Axes = None, dtype: DTypeLike | None = None, out: Out = None, keepdims: bool = False
    ) -> NDArray:
        """See `nd64.prod`."""
        return _statistics.prod(self, axis=axis, dtype=dtype, keepdims=keepdims, out=out)

    def mean(
        self, axis: Axes = None, dtype: DTypeLike | None = None, out: Out = None, keepdims: bool = False
    ) -> NDArray:
        """See `nd64.mean`."""
        return _statistics.mean(self, axis=axis, dtype=dtype, keepdims=keepdims, out=out)

    def var(
        self,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        out: Out = None,
        ddof: float = 0,
        keepdims: bool = False,
    ) -> NDArray:
        """See `nd64.var`; `ddof` is its `correction`."""
        return _statistics.spread("var", self, axis, ddof, keepdims, out, dtype)

    def std(
        self,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        out: Out = None,
        ddof: float = 0,
        keepdims: bool = False,
    ) -> NDArray:
        """See `nd64.std`; `ddof` is its `correction`."""
        return _statistics.spread("std", self, axis, ddof, keepdims, out, dtype)

    def max(self, axis: Axes = None, out: Out = None, keepdims: bool = False) -> NDArray:
        """See `nd64.max`."""
        return _statistics.max(self, axis=axis, keepdims=keepdims, out=out)

    def min(self, axis: Axes = None, out: Out = None, keepdims: bool = False) -> NDArray:
        """See `nd64.min`."""
        return _statistics.min(self, axis=axis, keepdims=keepdims, out=out)

    def all(self, axis: Axes = None, out: Out = None, keepdims: bool = False) -> NDArray:
        """See `nd64.all`."""
        return _utility.all(self, axis=axis, keepdims=keepdims, out=out)

    def any(self, axis: Axes = None, out: Out = None, keepdims: bool = False) -> NDArray:
        """See `nd64.any`."""
        return _utility.any(self, axis=axis, keepdims=keepdims, out=out)

    def argmax(self, axis: int | None = None, out: Out = None, keepdims: bool = False) -> NDArray:
        """See `nd64.argmax`."""
        return _searching.argmax(self, axis=axis, keepdims=keepdims, out=out)

    def argmin(self, axis: int | None = None, out: Out = None, keepdims: bool = False) -> NDArray:
        """See `nd64.argmin`."""
        return _searching.argmin(self, axis=axis, keepdims=keepdims, out=out)

    def cumsum(self, axis: int | None = None, dtype: DTypeLike | None = None, out: Out = None) -> NDArray:
        """See `nd64.cumulative_sum`; without an axis, of the flattened array."""
        return _statistics.cumulative_sum(self.ravel() if axis is None else self, axis=axis, dtype=dtype, out=out)

    def cumprod(self, axis: int | None = None, dtype: DTypeLike | None = None, out: Out = None) -> NDArray:
        """See `nd64.cumulative_prod`; without an axis, of the flattened array."""
        return _statistics.cumulative_prod(self.ravel() if axis is None else self, axis=axis, dtype=dtype, out=out)

    def astype(self, dtype: DTypeLike, order: str = "K", casting: str = "unsafe", *, copy: bool = True) -> NDArray:
        """See `nd64.astype`. TypeError if NumPy's rule `casting` forbids the cast."""
        if casting != "unsafe" and not np.can_cast(self.dtype, _core.dtype(dtype), casting):  # type: ignore[arg-type]
            raise TypeError(f"astype: cannot cast {self.dtype} to {dtype} under the rule {casting!r}")
        if order == "K" or (not copy and _core.is_contiguous(self, order == "F")):
            return _dtypes.astype(self, dtype, copy=copy)
        return _laid_out(self, dtype, order)

    def copy(self, order: str = "C") -> NDArray:
        """A copy in C order, in Fortran order ("F"), or laid out as this array is ("K")."""
        return _laid_out(self, None, order)

    def view(self, dtype: DTypeLike | None = None) -> NDArray:
        """A view of the same bytes, optionally as another dtype."""
        return _views.reinterpret(self, self.dtype if dtype is None else dtype)

    def reshape(self, *shape: Any, order: str = "C", copy: bool | None = None) -> NDArray:
        """See `nd64.reshape`. With order "F", elements are taken and placed in Fortran order."""
        if order == "C":
            return _views.reshape(self, _one_argument(shape), copy=copy)
        if order != "F":
            raise ValueError(f"reshape: order is 'C' or 'F', not {order!r}")
        return _views.transpose(self).reshape(_core.parse_shape("reshape", _one_argument(shape))[::-1], copy=copy).T

    def ravel(self, order: str = "C") -> NDArray:
        """The elements as a vector; a view if the layout allows."""
        return self.reshape(-1, order=order)

    def flatten(self, order: str = "C") -> NDArray:
        """A copy of the elements as a vector."""
        return self.reshape(-1, order=order, copy=True)

    def transpose(self, *axes: Any) -> NDArray:
        """See `nd64.transpose`."""
        return _views.transpose(self, _one_argument(axes) if axes else None)

    def swapaxes(self, axis1: int, axis2: int) -> NDArray:
        """A view with two axes exchanged."""
        order = list(range(self.ndim))
        first, second = (_core.normalize_axis("swapaxes", axis, self.ndim) for axis in (axis1, axis2))
        order[first], order[second] = second, first
        return _views.permute_dims(self, order)

    def squeeze(self, axis: Axes = None) -> NDArray:
        """See `nd64.squeeze`."""
        return _views.squeeze(self, axis)

    def diagonal(self, offset: int = 0, axis1: int = 0, axis2: int = 1) -> NDArray:
        """A view of a diagonal across two axes, which becomes the last."""
        return _views.diagonal(_views.moveaxis(self, (axis1, axis2), (-2, -1)), offset=offset)

    def trace(
        self, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: DTypeLike | None = None, out: Out = None
    ) -> NDArray:
        """The sum of a diagonal."""
        return self.diagonal(offset, axis1, axis2).sum(-1, dtype, out)

    def take(self, indices: ArrayLike, axis: int | None = None, out: Out = None) -> NDArray:
        """See `nd64.take`."""
        return _indexing.take(self, indices, axis=axis, out=out)

    def repeat(self, repeats: ArrayLike, axis: int | None = None) -> NDArray:
        """See `nd64.repeat`."""
        return _joining.repeat(self, repeats, axis=axis)

    def nonzero(self) -> tuple[NDArray, ...]:
        """See `nd64.nonzero`."""
        return _searching.nonzero(self)

    def argsort(self, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None) -> NDArray:
        """See `nd64.argsort`, which is stable whatever `kind` is."""
        return _sorting.argsort(self.ravel()) if axis is None else _sorting.argsort(self, axis=axis)

    def sort(self, axis: int = -1, kind: str | None = None, *, stable: bool | None = None) -> None:
        """Sort in place, by way of a copy."""
        _sorting.sort(self, axis=axis, out=self)

    def fill(self, value: ArrayLike) -> None:
        """Set every element."""
        _core.assign(self, value)

    def clip(self, min: ArrayLike | None = None, max: ArrayLike | None = None, out: Out = None) -> NDArray:
        """See `nd64.clip`."""
        return _elementwise.clip(self, min, max, out=out)

    def round(self, decimals: int = 0, out: Out = None) -> NDArray:
        """Round to a number of decimal places, which may be negative, and halves to the even digit. Integers wrap."""
        decimals, whole = operator.index(decimals), not _dtypes.is_inexact(self.dtype)
        if decimals == 0 or (whole and decimals > 0):
            return _elementwise.round(self, out=out)
        if whole and decimals <= -_INTEGER_DIGITS:
            return _elementwise.bitwise_xor(self, self, out=out)  # zeros
        return _core.round_decimals(self, max(-_FLOAT_PLACES, min(decimals, _FLOAT_PLACES)), out)

    def conj(self) -> NDArray:
        """See `nd64.conj`."""
        return _elementwise.conj(self)

    conjugate = conj

    def dot(self, other: ArrayLike, out: Out = None) -> NDArray:
        """See `nd64.dot`."""
        return _products.dot(self, other, out=out)

    def item(self, *index: Any) -> Any:
        """An element as a Python scalar: the only one, the one at a flat position, or the one at an index."""
        key = _one_argument(index)
        if not isinstance(key, tuple):
            if not -self.size <= key < self.size:
                raise IndexError(f"item: position {key} is out of bounds for size {self.size}")
            key = tuple(key // math.prod(self.shape[axis + 1 :]) % extent for axis, extent in enumerate(self.shape))
        return _core.item(self[key])

    def tolist(self) -> Any:
        """The elements as nested lists of Python scalars."""
        return _blocks.to_list(self)

    def tobytes(self) -> bytes:
        """The elements in C order and native byte order."""
        return _blocks.to_bytes(self)
