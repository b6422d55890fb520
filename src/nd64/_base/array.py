"""The array class. Its operators and basic indexing are C slots of the base type."""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterator
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple, SupportsIndex

import numpy as np

from nd64 import _core, _pickling
from nd64._base import printing as _printing
from nd64._base.device import CPU, check_device
from nd64._base.info import API_VERSIONS
from nd64._base.methods import NumPyMethods
from nd64._ops import indexing as _indexing
from nd64._ops.elementwise import imag, real
from nd64._ops.products import matmul
from nd64._ops.views import matrix_transpose, reinterpret, transpose

if TYPE_CHECKING:
    from nd64._base.typing import ArrayLike, Device, DTypeLike

_DLPACK_CPU = (1, 0)


class Flags(NamedTuple):
    """Facts about an array's memory, under NumPy's names."""

    c_contiguous: bool
    f_contiguous: bool
    writeable: bool


def _runs_backwards(x: NDArray) -> bool:
    return any(stride < 0 and extent > 1 for extent, stride in zip(x.shape, x.strides, strict=True))


class NDArray(NumPyMethods):
    """An array of any size, in memory or backed by a file.

    Make one with a function such as `asarray`, `zeros` or `load`. Slices are views. A single element, like the
    result of a full reduction, is a 0-d array. `np.asarray(x)` shares its memory.
    """

    __slots__ = ()
    __module__ = "nd64"
    __array_priority__ = 1.0  # above NumPy's arrays, below Dask's and xarray's

    _get_advanced = _indexing.get_advanced
    _set_advanced = _indexing.set_advanced

    @property
    def T(self) -> NDArray:
        """A view with the axes reversed."""
        return transpose(self)

    @property
    def mT(self) -> NDArray:
        """A view with the last two axes swapped."""
        return matrix_transpose(self)

    @property
    def real(self) -> NDArray:
        """A view of the real part."""
        return real(self)

    @real.setter
    def real(self, value: ArrayLike) -> None:
        _core.assign(real(self), value)

    @property
    def imag(self) -> NDArray:
        """A view of the imaginary part."""
        return imag(self)

    @imag.setter
    def imag(self, value: ArrayLike) -> None:
        _core.assign(imag(self), value)

    @property
    def flags(self) -> Flags:
        """Whether the array is contiguous, and whether it can be written."""
        return Flags(_core.is_contiguous(self), _core.is_contiguous(self, True), _core.is_writable(self))

    @property
    def device(self) -> Device:
        """Always "cpu"."""
        return CPU

    def to_device(self, device: Device, /, *, stream: None = None) -> NDArray:
        """The array itself, since there is one device."""
        check_device("to_device", device)
        if stream is not None:
            raise ValueError("to_device: the CPU has no streams")
        return self

    def flush(self) -> None:
        """Wait until what was written to a file-backed array is on disk. It does nothing for one in memory."""
        _core.flush(self)

    def __matmul__(self, other: ArrayLike, /) -> NDArray:
        return matmul(self, other) if _core.is_operand(other) else NotImplemented

    def __rmatmul__(self, other: ArrayLike, /) -> NDArray:
        return matmul(other, self) if _core.is_operand(other) else NotImplemented

    def __imatmul__(self, other: ArrayLike, /) -> NDArray:
        if _core.overrides_ufuncs(other):
            return self.__array_ufunc__(np.matmul, "__call__", self, other, out=(self,))  # type: ignore[no-any-return]
        return matmul(self, other, out=self) if _core.is_operand(other) else NotImplemented

    def __divmod__(self, other: ArrayLike, /) -> tuple[NDArray, NDArray]:
        return self // other, self % other

    def __rdivmod__(self, other: ArrayLike, /) -> tuple[NDArray, NDArray]:
        return self.__rfloordiv__(other), self.__rmod__(other)

    def __round__(self, ndigits: int | None = None) -> Any:
        return round(self.item(), ndigits) if self.ndim == 0 else self.round(ndigits or 0)

    def __iter__(self) -> Iterator[NDArray]:
        if self.ndim == 0:
            raise TypeError("iteration over a 0-d array")
        return map(self.__getitem__, range(len(self)))

    def __contains__(self, value: Any) -> bool:
        return (_core.is_operand(value) or isinstance(value, np.ndarray)) and bool(np.any(self == value))

    def __repr__(self) -> str:
        return _printing.to_repr(self)

    def __str__(self) -> str:
        return _printing.to_str(self)

    def __format__(self, specification: str) -> str:
        if specification and self.ndim:
            raise TypeError(f"the format {specification!r} needs a 0-d array, not one of shape {self.shape}")
        return format(self.item(), specification) if specification else str(self)

    def __copy__(self) -> NDArray:
        return _core.copy(self)

    def __deepcopy__(self, memo: dict[int, Any]) -> NDArray:
        return _core.copy(self)

    def __reduce_ex__(self, protocol: SupportsIndex, /) -> tuple[Any, ...]:
        return _pickling.reduce(self, int(protocol))

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in API_VERSIONS:
            raise ValueError(f"array API version {api_version!r} is not one of {', '.join(API_VERSIONS)}")
        return sys.modules["nd64"]

    def __dlpack__(
        self,
        /,
        *,
        stream: None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        if stream is not None or dl_device not in (None, _DLPACK_CPU):
            raise BufferError(f"cannot export to device {dl_device} on stream {stream}: the array is on the CPU")
        versioned = max_version is not None and max_version[0] >= 1
        # PyTorch ends the process on a negative stride, so only a consumer that is known to cope is given one.
        if not copy and _runs_backwards(self) and not _core.is_called_by(np.from_dlpack):
            if copy is False:
                raise BufferError(f"__dlpack__: strides {self.strides} are negative, so the export must be a copy")
            copy = True
        return _core.to_dlpack(self.copy() if copy else self, versioned, bool(copy))

    def __dlpack_device__(self, /) -> tuple[int, int]:
        return _DLPACK_CPU

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        bits = self if self.dtype.kind == "c" else reinterpret(self, f"u{self.itemsize}")
        view = np.asarray(memoryview(bits)).view(self.dtype)  # the buffer protocol cannot name every dtype
        if dtype is None or np.dtype(dtype) == view.dtype:
            return view.copy() if copy else view
        if copy is False:
            raise ValueError(f"{self.dtype} cannot become {dtype} without a copy")
        return view.astype(dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        from nd64._interop.numpy_protocols import call_ufunc

        return call_ufunc(ufunc, method, inputs, kwargs)

    def __array_function__(
        self, function: Any, types: Collection[type], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        from nd64._interop.numpy_protocols import call_function

        return call_function(function, types, args, kwargs)


_core.set_array_class(NDArray)
_core.explain_unhashable(NDArray)
