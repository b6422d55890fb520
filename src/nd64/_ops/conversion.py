"""Making arrays of Python's values, of other libraries' arrays, and of arrays of another dtype."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from nd64 import _core
from nd64._base import namespace
from nd64._base.device import check_device
from nd64._base.order import is_in_order, order_for

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Device, DTypeLike, Out

__all__ = ["array", "asarray", "astype"]

_PYTHON_VALUES = (bool, int, float, complex, list, tuple, range)


def _view_of(obj: Any) -> np.ndarray[Any, Any]:
    """Few objects can be asked whether converting them copies, but two copies never lie at one address."""

    def convert() -> np.ndarray[Any, Any]:
        try:
            return _core.as_numpy(obj.__array__(copy=False))
        except (AttributeError, TypeError):  # no such method, or one from before NumPy 2
            return _core.as_numpy(obj)

    if _core.is_tensor(obj):
        if namespace.is_stored_plainly(obj):
            return _core.as_numpy(obj)
    elif (view := convert()).ctypes.data == convert().ctypes.data:
        return view
    raise ValueError(f"asarray: this {type(obj).__name__} cannot become an array without a copy")


def _in_order(x: NDArray, letter: str, copy: bool | None) -> NDArray:
    if not copy and is_in_order(x, letter):
        return x
    if copy is False:
        raise ValueError(f"asarray: strides {x.strides} cannot become order {letter!r} without a copy")
    return x.copy(letter)


def asarray(
    obj: Any,
    /,
    dtype: DTypeLike | None = None,
    order: str | None = None,
    *,
    device: Device | None = None,
    copy: bool | None = None,
) -> NDArray:
    """Make an array of `obj`, sharing its memory where that is possible.

    `copy=True` always copies. `copy=False` raises ValueError if a copy is needed, as it is for Python values, another
    dtype, or the other byte order. A masked array that hides any value raises ValueError.
    """
    check_device("asarray", device)
    if order is not None:
        return _in_order(asarray(obj, dtype, copy=copy and None), order_for(order, obj), copy)
    if type(obj) in _PYTHON_VALUES:
        if copy is False:
            raise ValueError(f"asarray: a Python {type(obj).__name__} cannot become an array without a copy")
        return _core.asarray(obj) if dtype is None else _core.as_values(obj, dtype)
    if isinstance(obj, _core.Deferred):
        if copy is False:
            raise ValueError("asarray: a Lazy cannot become an array without a copy")
        return _core.asarray(obj if dtype is None else astype(obj, dtype))
    if not isinstance(obj, _core.Array):
        obj = memoryview(obj) if isinstance(obj, bytes) else obj
        obj = _view_of(obj) if copy is False and not isinstance(obj, np.ndarray) else _core.as_numpy(obj)
    foreign = not obj.dtype.isnative
    cast = dtype is not None and _core.dtype(dtype) != _core.dtype(obj.dtype)
    if copy is False and (foreign or cast):
        raise ValueError(
            f"asarray: {obj.dtype} cannot become {_core.dtype(obj.dtype if dtype is None else dtype)} without a copy"
        )
    x = _core.asarray(obj)
    return _core.copy(x, dtype) if cast or (copy and not foreign) else x


def array(
    obj: Any, dtype: DTypeLike | None = None, *, copy: bool | None = True, order: str | None = None, ndmin: int = 0
) -> NDArray:
    """Make an array, by default a copy of `obj`, with at least `ndmin` axes.

    Past the memory limit, blocks of zeros in a copy take no disk space.
    """
    x = asarray(obj, dtype, order, copy=copy)
    return x if x.ndim >= ndmin else x[(None,) * (ndmin - x.ndim)]


def astype(
    x: ArrayLike, dtype: DTypeLike, /, *, copy: bool = True, device: Device | None = None, out: Out = None
) -> NDArray:
    """Cast to `dtype`. With `copy=False`, an array that already has it is returned as it is.

    Floats are truncated to integers, and a complex number loses its imaginary part.
    """
    check_device("astype", device)
    x, dtype = _core.as_array_or_lazy(x), _core.dtype(dtype)
    if isinstance(x, _core.Deferred):
        return _core.deliver("astype", x._converted("astype", dtype), out)
    if out is None:
        return x if not copy and x.dtype == dtype else _core.copy(x, dtype)
    result = _core.Result("astype", out, x.shape, dtype, exact=True)
    _core.assign(result.array, x)
    return result.done()
