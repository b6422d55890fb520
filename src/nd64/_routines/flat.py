"""`NDArray.flat`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from nd64 import _core
from nd64._base.dtypes import bool_, int64
from nd64._ops.ranges import arange
from nd64._ops.searching import nonzero, unravel
from nd64._ops.views import ravel
from nd64._routines.stacking import resize

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, DTypeLike


class Flat:
    """An array's elements in C order. Indexing gives a copy, and assignment writes through whatever the layout."""

    def __init__(self, base: NDArray) -> None:
        self.base = base

    def _located(self, key: Any) -> tuple[NDArray, Any]:
        if (vector := _core.reshaped(self.base, [len(self)])) is not None:
            return vector, key
        if key is ... or isinstance(key, slice):
            positions = arange(*(slice(None) if key is ... else key).indices(len(self)))
        else:
            positions = _core.asarray(key)
            positions = (
                nonzero(positions)[0] if positions.dtype == bool_ else positions.astype(int64, casting="same_kind")
            )
        if not ((-len(self) <= positions) & (positions < len(self))).all():
            raise IndexError(f"a flat index is out of bounds for size {len(self)}")
        return self.base, unravel(positions % len(self), self.base.shape)

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> Iterator[NDArray]:
        return (self.base[position] for position in np.ndindex(self.base.shape))

    def __getitem__(self, key: Any) -> NDArray:
        x, index = self._located(key)
        return x[index].copy()

    def __setitem__(self, key: Any, value: ArrayLike) -> None:
        x, index = self._located(key)
        values = _core.as_values(value, x.dtype)
        if values.size:
            x[index] = ravel(values)[0] if values.size == 1 else resize(values, x[index].shape)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        return np.asarray(self[...], dtype)
