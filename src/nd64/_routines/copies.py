"""NumPy's ways to copy an array, or to make sure of its layout."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from nd64 import _core
from nd64._base.dtypes import require_cast, result_type
from nd64._base.order import order_for
from nd64._ops.conversion import array, asarray
from nd64._ops.elementwise import isfinite
from nd64._ops.masked import replaced
from nd64._ops.views import broadcast_to
from nd64._routines.fusing import deferred, operand

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, DTypeLike

__all__ = [
    "asanyarray", "asarray_chkfinite", "ascontiguousarray", "asfortranarray", "copy", "copyto", "isfortran", "require",
]  # fmt: skip


_REQUIREMENTS = {
    "C", "C_CONTIGUOUS", "CONTIGUOUS", "F", "F_CONTIGUOUS", "FORTRAN", "A", "ALIGNED", "W", "WRITEABLE", "O", "OWNDATA",
    "E", "ENSUREARRAY",
}  # fmt: skip


def copy(a: ArrayLike, order: str = "K") -> NDArray:
    """A copy, by default laid out as `a` is."""
    return _core.as_array_or_lazy(a).copy(order)


def copyto(dst: NDArray, src: ArrayLike, casting: str = "same_kind", where: ArrayLike = True) -> None:
    """`dst[...] = src`, for the elements where `where` is true."""
    target, source = writable("copyto", dst), operand(src)
    require_cast(
        "copyto", source.dtype if hasattr(source, "dtype") else result_type(target, source), target.dtype, casting
    )
    if where is not True:
        source = replaced("copyto", broadcast_to(asarray(source, target.dtype), target.shape), where, target)
    _core.assign(target, source)


def writable(operation: str, x: object) -> NDArray:
    """The array that a function is to change, which a conversion must not replace by a copy."""
    if not isinstance(x, _core.Array | np.ndarray):
        raise TypeError(f"{operation}: a {type(x).__name__} cannot be written to; it needs an array")
    target = asarray(x, copy=False)
    _core.require_writable(operation, target)
    return target


def asanyarray(
    a: Any, dtype: DTypeLike | None = None, order: str | None = None, *, copy: bool | None = None
) -> NDArray:
    """`asarray`, since there are no subclasses."""
    return asarray(a, dtype, order, copy=copy)


def ascontiguousarray(a: Any, dtype: DTypeLike | None = None) -> NDArray:
    """`asarray` in C order, with at least one axis."""
    return array(a, dtype, copy=None, order="C", ndmin=1)


def asfortranarray(a: Any, dtype: DTypeLike | None = None) -> NDArray:
    """`asarray` in Fortran order, with at least one axis."""
    return array(a, dtype, copy=None, order="F", ndmin=1)


def asarray_chkfinite(a: Any, dtype: DTypeLike | None = None, order: str | None = None) -> NDArray:
    """`asarray`, with a ValueError for NaN or infinity."""
    x = asarray(a, dtype, order)
    if not isfinite(*deferred(x)).all():
        raise ValueError("asarray_chkfinite: the array holds NaN or infinity")
    return x


def require(a: Any, dtype: DTypeLike | None = None, requirements: Iterable[str] | None = None) -> NDArray:
    """`asarray`, copied unless it is in "C" or "F" order, "A"ligned, "W"ritable or its memory's "O"wner, as asked."""
    asked = {name.upper() for name in requirements or ()}
    letters = {name[0] for name in asked}
    if not asked <= _REQUIREMENTS or {"C", "F"} <= letters:
        raise ValueError(f"require: cannot meet the requirements {sorted(asked)}")
    order = "C" if "C" in letters else "F" if "F" in letters else "K"
    x = asarray(a, dtype, order)
    is_aligned = all(offset % x.dtype.alignment == 0 for offset in (_core.address(x), *x.strides))
    met = {"A": is_aligned, "W": x.flags.writeable, "O": x.base is None}
    return x if all(met.get(letter, True) for letter in letters) else x.copy(order)


def isfortran(a: ArrayLike) -> bool:
    """Whether the array is contiguous in Fortran order, and not in C order."""
    return order_for("A", _core.asarray(a)) == "F"
