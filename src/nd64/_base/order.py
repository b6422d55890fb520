"""NumPy's letters for the order of elements in memory."""

from __future__ import annotations

from typing import TYPE_CHECKING

from nd64 import _core

if TYPE_CHECKING:
    from nd64._base.typing import DTypeLike


def order_for(order: str | None, *operands: object) -> str:
    """The order as "C", "F" or "K". "A" is "F" if the operands are all laid out so."""
    letter = str(order or "K").upper()
    if letter == "A":
        flags = [x.flags for x in operands if hasattr(x, "flags")]
        return "F" if all(f.f_contiguous for f in flags) and not all(f.c_contiguous for f in flags) else "C"
    if letter not in ("C", "F", "K"):
        raise ValueError(f"order is 'C', 'F', 'K' or 'A', not {order!r}")
    return letter


def is_in_order(x: _core.Array, letter: str) -> bool:
    return letter == "K" or _core.is_contiguous(x, letter == "F")


def copy_in_order(x: _core.Array, dtype: DTypeLike | None, letter: str) -> _core.Array:
    return (
        _core.copy(_core.permute(x, range(x.ndim)[::-1]), dtype, True).T
        if letter == "F"
        else _core.copy(x, dtype, letter == "C")
    )
