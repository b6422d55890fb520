"""The methods of arrays and lazy arrays alike.

They are spellings of functions, with NumPy's order of arguments, and find those in `namespace`.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Collection, Iterator, Sequence
from types import ModuleType
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

import numpy as np

from nd64 import _core
from nd64._base import namespace
from nd64._base.device import CPU, check_device
from nd64._base.dtypes import require_cast
from nd64._base.info import API_VERSIONS
from nd64._base.order import copy_in_order, is_in_order, order_for

if TYPE_CHECKING:
    from typing import Self

    from nd64._base.typing import ArrayLike, Axes, Device, DTypeLike, Out

_Values = TypeVar("_Values", bound="Methods[Any]")


def _one_argument(values: tuple[Any, ...]) -> Any:
    """NumPy takes both `f(2, 3)` and `f((2, 3))`."""
    return values[0] if len(values) == 1 else values


class Methods(_core.Operand, Generic[_Values]):
    """Those that return `Self` keep a lazy array lazy."""

    __slots__ = ()
    __array_priority__ = 1.0  # above NumPy's arrays, below Dask's and xarray's

    def _values(self) -> _Values:
        raise NotImplementedError

    @property
    def T(self) -> Self:
        """A view with the axes reversed."""
        return namespace.transpose(self)

    @property
    def mT(self) -> Self:
        """A view with the last two axes swapped."""
        return namespace.matrix_transpose(self)

    @property
    def real(self) -> Self:
        """A view of the real part."""
        return namespace.real(self)

    @property
    def imag(self) -> Self:
        """A view of the imaginary part."""
        return namespace.imag(self)

    @property
    def device(self) -> Device:
        """Always "cpu"."""
        return CPU

    def to_device(self, device: Device, /, *, stream: None = None) -> Self:
        """The array itself, since there is one device."""
        check_device("to_device", device)
        if stream is not None:
            raise ValueError("to_device: the CPU has no streams")
        return self

    def sum(
        self,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        out: Out = None,
        keepdims: bool = False,
        initial: ArrayLike | None = None,
        where: ArrayLike = True,
    ) -> _Values:
        """See `nd64.sum`."""
        return namespace.sum(self, axis, dtype, out, keepdims, initial, where)

    def prod(
        self,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        out: Out = None,
        keepdims: bool = False,
        initial: ArrayLike | None = None,
        where: ArrayLike = True,
    ) -> _Values:
        """See `nd64.prod`."""
        return namespace.prod(self, axis, dtype, out, keepdims, initial, where)

    def mean(
        self,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        out: Out = None,
        keepdims: bool = False,
        *,
        where: ArrayLike = True,
    ) -> _Values:
        """See `nd64.mean`."""
        return namespace.mean(self, axis, dtype, out, keepdims, where=where)

    def var(
        self,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        out: Out = None,
        ddof: float = 0,
        keepdims: bool = False,
        *,
        where: ArrayLike = True,
    ) -> _Values:
        """See `nd64.var`."""
        return namespace.var(self, axis, dtype, out, ddof, keepdims, where=where)

    def std(
        self,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        out: Out = None,
        ddof: float = 0,
        keepdims: bool = False,
        *,
        where: ArrayLike = True,
    ) -> _Values:
        """See `nd64.std`."""
        return namespace.std(self, axis, dtype, out, ddof, keepdims, where=where)

    def max(
        self,
        axis: Axes = None,
        out: Out = None,
        keepdims: bool = False,
        initial: ArrayLike | None = None,
        where: ArrayLike = True,
    ) -> _Values:
        """See `nd64.max`."""
        return namespace.max(self, axis, out, keepdims, initial, where)

    def min(
        self,
        axis: Axes = None,
        out: Out = None,
        keepdims: bool = False,
        initial: ArrayLike | None = None,
        where: ArrayLike = True,
    ) -> _Values:
        """See `nd64.min`."""
        return namespace.min(self, axis, out, keepdims, initial, where)

    def all(self, axis: Axes = None, out: Out = None, keepdims: bool = False, *, where: ArrayLike = True) -> _Values:
        """See `nd64.all`."""
        return namespace.all(self, axis, out, keepdims, where=where)

    def any(self, axis: Axes = None, out: Out = None, keepdims: bool = False, *, where: ArrayLike = True) -> _Values:
        """See `nd64.any`."""
        return namespace.any(self, axis, out, keepdims, where=where)

    def argmax(self, axis: int | None = None, out: Out = None, keepdims: bool = False) -> _Values:
        """See `nd64.argmax`."""
        return namespace.argmax(self, axis=axis, keepdims=keepdims, out=out)

    def argmin(self, axis: int | None = None, out: Out = None, keepdims: bool = False) -> _Values:
        """See `nd64.argmin`."""
        return namespace.argmin(self, axis=axis, keepdims=keepdims, out=out)

    def cumsum(self, axis: int | None = None, dtype: DTypeLike | None = None, out: Out = None) -> _Values:
        """See `nd64.cumulative_sum`; without an axis, of the flattened array."""
        return namespace.cumulative_sum(self.ravel() if axis is None else self, axis=axis, dtype=dtype, out=out)

    def cumprod(self, axis: int | None = None, dtype: DTypeLike | None = None, out: Out = None) -> _Values:
        """See `nd64.cumulative_prod`; without an axis, of the flattened array."""
        return namespace.cumulative_prod(self.ravel() if axis is None else self, axis=axis, dtype=dtype, out=out)

    def astype(self, dtype: DTypeLike, order: str = "K", casting: str = "unsafe", *, copy: bool = True) -> Self:
        """See `nd64.astype`. TypeError if NumPy's rule `casting` forbids the cast."""
        require_cast("astype", self.dtype, dtype, casting)
        letter = order if order == "K" else order_for(order, self)
        if letter == "K" or not isinstance(self, _core.Array) or (not copy and is_in_order(self, letter)):
            return namespace.astype(self, dtype, copy=copy)
        return cast("Self", copy_in_order(_core.readable(self), dtype, letter))

    def copy(self, order: str = "C") -> _Values:
        """A copy in C order, in Fortran order ("F"), or laid out as this array is ("K")."""
        return cast("_Values", copy_in_order(_core.readable(self), None, order_for(order, self)))

    def reshape(self, *shape: Any, order: str = "C", copy: bool | None = None) -> _Values:
        """See `nd64.reshape`."""
        return namespace.reshape(self, _one_argument(shape), order, copy=copy)

    def ravel(self, order: str = "C") -> _Values:
        """See `nd64.ravel`."""
        return namespace.ravel(self, order)

    def flatten(self, order: str = "C") -> _Values:
        """A copy of the elements as a vector."""
        return self.reshape(-1, order=order, copy=True)

    def transpose(self, *axes: Any) -> Self:
        """See `nd64.transpose`."""
        return namespace.transpose(self, _one_argument(axes) if axes else None)

    def swapaxes(self, axis1: int, axis2: int) -> Self:
        """A view with two axes exchanged."""
        order = list(range(self.ndim))
        first, second = (_core.normalize_axis("swapaxes", axis, self.ndim) for axis in (axis1, axis2))
        order[first], order[second] = second, first
        return namespace.permute_dims(self, order)

    def squeeze(self, axis: Axes = None) -> Self:
        """See `nd64.squeeze`."""
        return namespace.squeeze(self, axis)

    def diagonal(self, offset: int = 0, axis1: int = 0, axis2: int = 1) -> _Values:
        """A view of a diagonal across two axes, which becomes the last."""
        return namespace.diagonal(namespace.moveaxis(self, (axis1, axis2), (-2, -1)), offset=offset)

    def trace(
        self, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: DTypeLike | None = None, out: Out = None
    ) -> _Values:
        """The sum of a diagonal."""
        return cast("_Values", self.diagonal(offset, axis1, axis2).sum(-1, dtype, out))

    def take(self, indices: ArrayLike, axis: int | None = None, out: Out = None, mode: str = "raise") -> _Values:
        """See `nd64.take`."""
        return namespace.take(self, indices, axis, out, mode)

    def searchsorted(self, v: ArrayLike, side: str = "left", sorter: ArrayLike | None = None) -> _Values:
        """See `nd64.searchsorted`."""
        return namespace.searchsorted(self, v, side, sorter)

    def compress(self, condition: ArrayLike, axis: int | None = None, out: Out = None) -> _Values:
        """See `nd64.compress`."""
        return cast("_Values", namespace.load("_routines").compress(condition, self, axis, out))

    def choose(self, choices: Sequence[ArrayLike], out: Out = None, mode: str = "raise") -> _Values:
        """See `nd64.choose`."""
        return cast("_Values", namespace.load("_routines").choose(self, choices, out, mode))

    def argpartition(self, kth: ArrayLike, axis: int | None = -1) -> _Values:
        """See `nd64.argpartition`."""
        return cast("_Values", namespace.load("_routines").argpartition(self, kth, axis))

    def repeat(self, repeats: ArrayLike, axis: int | None = None) -> _Values:
        """See `nd64.repeat`."""
        return namespace.repeat(self, repeats, axis=axis)

    def nonzero(self) -> tuple[_Values, ...]:
        """See `nd64.nonzero`."""
        return namespace.nonzero(self)

    def argsort(self, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None) -> _Values:
        """See `nd64.argsort`, which is stable whatever `kind` is."""
        return namespace.argsort(self, axis)

    def clip(self, min: ArrayLike | None = None, max: ArrayLike | None = None, out: Out = None) -> Self:
        """See `nd64.clip`."""
        return namespace.clip(self, min, max, out=out)

    def round(self, decimals: int = 0, out: Out = None) -> Self:
        """See `nd64.round`."""
        return namespace.round(self, decimals, out)

    def conj(self) -> Self:
        """See `nd64.conj`."""
        return namespace.conj(self)

    conjugate = conj

    def dot(self, other: ArrayLike, out: Out = None) -> _Values:
        """See `nd64.dot`."""
        return namespace.dot(self, other, out=out)

    def item(self, *index: Any) -> Any:
        """An element as a Python scalar: the only one, the one at a flat position, or the one at an index."""
        key = _one_argument(index)
        if not isinstance(key, tuple):
            if not -self.size <= key < self.size:
                raise IndexError(f"item: position {key} is out of bounds for size {self.size}")
            key = tuple(key // math.prod(self.shape[axis + 1 :]) % extent for axis, extent in enumerate(self.shape))
        return _core.item(_core.asarray(self[key]))

    def tolist(self) -> Any:
        """The elements as nested lists of Python scalars."""
        return namespace.to_list(_core.asarray(self))

    def tobytes(self) -> bytes:
        """The elements in C order and native byte order."""
        return namespace.to_bytes(_core.asarray(self))

    def __matmul__(self, other: ArrayLike, /) -> Self:
        return namespace.matmul(self, other) if type(other) is type(self) or _core.is_operand(other) else NotImplemented

    def __rmatmul__(self, other: ArrayLike, /) -> Self:
        return (
            cast("Self", namespace.matmul(_core.as_array_or_lazy(other), self))
            if _core.is_operand(other)
            else NotImplemented
        )

    def __divmod__(self, other: ArrayLike, /) -> tuple[Self, Self]:
        return self // other, self % other

    def __rdivmod__(self, other: ArrayLike, /) -> tuple[Self, Self]:
        return self.__rfloordiv__(other), self.__rmod__(other)

    def __round__(self, ndigits: int | None = None) -> Any:
        return round(self.item(), ndigits) if self.ndim == 0 else self.round(ndigits or 0)

    def __iter__(self) -> Iterator[_Values]:
        if self.ndim == 0:
            raise TypeError("iteration over a 0-d array")
        return map(self._values().__getitem__, range(len(self)))

    def __contains__(self, value: Any) -> bool:
        return (_core.is_operand(value) or isinstance(value, np.ndarray)) and bool(np.any(self == value))

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in API_VERSIONS:
            raise ValueError(f"array API version {api_version!r} is not one of {', '.join(API_VERSIONS)}")
        return sys.modules["nd64"]

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        return namespace.load("_interop.numpy_protocols").call_ufunc(ufunc, method, inputs, kwargs)

    def __array_function__(
        self, function: Any, types: Collection[type], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        return namespace.load("_interop.numpy_protocols").call_function(function, types, args, kwargs)
