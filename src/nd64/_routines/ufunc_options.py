"""NumPy's options for an elementwise function or a product."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from nd64 import _core
from nd64._base.dtypes import bool_, require_cast
from nd64._base.order import order_for
from nd64._ops.conversion import asarray
from nd64._ops.masked import as_mask
from nd64._ops.ufunc import Ufunc
from nd64._ops.views import broadcast_to
from nd64._routines import aliases
from nd64._routines.fusing import deferred, operand

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, DTypeLike


def twin_of(function: Any) -> np.ufunc | None:
    """NumPy's ufunc for one of ours. Before NumPy 2 it may lack the standard's name."""
    names = [function.__name__, *(name for name in aliases.__all__ if getattr(aliases, name) is function)]
    return next((twin for name in names if isinstance(twin := getattr(np, name, None), np.ufunc)), None)


def _in_chosen_loop(
    function: Callable[..., Any], operands: list[Any], out: Any, dtype: DTypeLike | None, casting: Any
) -> list[Any]:
    """The operands as `dtype=` converts them. NumPy chooses the loop, and raises if `casting` forbids it."""
    twin = twin_of(function) or np.cbrt  # the special functions have the loops of any function of one real
    dtypes = (
        *(bool_ if type(x) is bool else getattr(x, "dtype", type(x)) for x in operands),
        None if out is None else out.dtype,
    )
    signature: Any = (*[None] * twin.nin, None if dtype is None else type(_core.dtype(dtype)))
    *chosen, _ = twin.resolve_dtypes(dtypes, signature=signature, casting=casting)
    if dtype is None or "dd->?" in twin.types:  # the dtype of a comparison says nothing about its operands
        return operands
    return [
        x.astype(to, copy=False) if hasattr(x, "dtype") else _core.as_values(x, to)
        for x, to in zip(operands, chosen, strict=True)
    ]


def call(
    function: Callable[..., NDArray],
    given: Sequence[ArrayLike],
    out: Any = None,
    *,
    where: ArrayLike = True,
    dtype: DTypeLike | None = None,
    casting: str = "same_kind",
    order: str = "K",
    subok: bool = True,
) -> NDArray:
    name, (out,) = function.__name__, out if isinstance(out, tuple) else (out,)
    operands = deferred(*given) if isinstance(function, Ufunc) else [operand(x) for x in given]
    if dtype is not None or casting != "same_kind":
        operands = _in_chosen_loop(function, operands, out, dtype, casting)
    result, letter = function(*operands), order_for(order, *given)
    if out is not None and casting == "unsafe":  # otherwise `out` is written only within a kind
        result = result.astype(out.dtype, copy=False)
    if where is not True:
        mask = as_mask(name, where)
        if out is not None:
            require_cast(name, result.dtype, out.dtype, "same_kind")
            result = result.astype(out.dtype, copy=False)
        result = _core.apply("where", None, mask, result, False if out is None else out)
    if out is not None:
        return _core.deliver(name, broadcast_to(result, out.shape), out)
    return result if any(isinstance(x, _core.Deferred) for x in given) else asarray(result, order=letter)
