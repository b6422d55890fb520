"""The array class: what needs memory. Its operators and basic indexing are C slots, and `Methods` has the rest."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, SupportsIndex

import numpy as np

from nd64 import _core
from nd64._base import namespace, printing
from nd64._base.device import DLPACK_CPU
from nd64._base.methods import Methods

if TYPE_CHECKING:
    from nd64._base.typing import ArrayLike, DTypeLike


class Flags(NamedTuple):
    """Facts about an array's memory, under NumPy's names."""

    c_contiguous: bool
    f_contiguous: bool
    writeable: bool


class NDArray(_core.Array, Methods["NDArray"]):
    """An array of any size, in memory or backed by a file.

    Make one with a function such as `asarray`, `zeros` or `load`. Slices are views. A single element, like the
    result of a full reduction, is a 0-d array. `np.asarray(x)` shares its memory.
    """

    __slots__ = ()
    __module__ = "nd64"

    # The base type calls these for a key that holds an array. `nd64._wiring` sets them.
    _get_advanced: ClassVar[Callable[..., NDArray]]
    _set_advanced: ClassVar[Callable[..., None]]

    @property
    def real(self) -> NDArray:
        """A view of the real part."""
        return namespace.real(self)

    @real.setter
    def real(self, value: ArrayLike) -> None:
        _core.assign(namespace.real(self), value)

    @property
    def imag(self) -> NDArray:
        """A view of the imaginary part."""
        return namespace.imag(self)

    @imag.setter
    def imag(self, value: ArrayLike) -> None:
        _core.assign(namespace.imag(self), value)

    @property
    def flags(self) -> Flags:
        """Whether the array is contiguous, and whether it can be written."""
        return Flags(_core.is_contiguous(self), _core.is_contiguous(self, True), _core.is_writable(self))

    def flush(self) -> None:
        """Wait until what was written to a file-backed array is on disk. It does nothing for one in memory."""
        _core.flush(self)

    def view(self, dtype: DTypeLike | None = None) -> NDArray:
        """A view of the same bytes, optionally as another dtype."""
        return namespace.reinterpret(self, self.dtype if dtype is None else dtype)

    def sort(self, axis: int = -1, kind: str | None = None, *, stable: bool | None = None) -> None:
        """Sort in place, by way of a copy."""
        namespace.sort(self, axis=axis, out=self)

    def partition(self, kth: ArrayLike, axis: int = -1) -> None:
        """See `nd64.partition`; in place, by way of a copy."""
        _core.assign(self, namespace.load("_routines").partition(self, kth, axis))

    def put(self, indices: ArrayLike, values: ArrayLike, mode: str = "raise") -> None:
        """See `nd64.put`."""
        namespace.load("_routines").put(self, indices, values, mode)

    @property
    def flat(self) -> Any:
        """The elements in C order, to index, assign to or iterate over."""
        return namespace.load("_routines.flat").Flat(self)

    def fill(self, value: ArrayLike) -> None:
        """Set every element."""
        _core.assign(self, value)

    def _values(self) -> NDArray:
        return self

    def __imatmul__(self, other: ArrayLike, /) -> NDArray:
        if _core.overrides_ufuncs(other):
            return self.__array_ufunc__(np.matmul, "__call__", self, other, out=(self,))  # type: ignore[no-any-return]
        return namespace.matmul(self, other, out=self) if _core.is_operand(other) else NotImplemented

    def __repr__(self) -> str:
        return printing.to_repr(self)

    def __str__(self) -> str:
        return printing.to_str(self)

    def __format__(self, specification: str) -> str:
        if specification and self.ndim:
            raise TypeError(f"the format {specification!r} needs a 0-d array, not one of shape {self.shape}")
        return format(self.item(), specification) if specification else str(self)

    def __copy__(self) -> NDArray:
        return _core.copy(self)

    def __deepcopy__(self, memo: dict[int, Any]) -> NDArray:
        return _core.copy(self)

    def __reduce_ex__(self, protocol: SupportsIndex, /) -> tuple[Any, ...]:
        return namespace.reduce_for_pickle(self, int(protocol))

    def __dlpack__(
        self,
        /,
        *,
        stream: None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        return namespace.to_dlpack(self, stream, max_version, dl_device, copy)

    def __dlpack_device__(self, /) -> tuple[int, int]:
        return DLPACK_CPU

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        bits = self if self.dtype.kind == "c" else namespace.reinterpret(self, f"u{self.itemsize}")
        view = np.asarray(memoryview(bits)).view(self.dtype)  # the buffer protocol cannot name every dtype
        if dtype is None or np.dtype(dtype) == view.dtype:
            return view.copy() if copy else view
        if copy is False:
            raise ValueError(f"{self.dtype} cannot become {dtype} without a copy")
        return view.astype(dtype)


_core.set_array_class(NDArray)
_core.explain_unhashable(NDArray)
