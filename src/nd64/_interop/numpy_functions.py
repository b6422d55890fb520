"""Which of our functions answers for one of NumPy's: that of the same name, but for the few listed here."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from nd64 import _core
from nd64._base.dtypes import bool_, int64, result_type
from nd64._ops.elementwise import clip, round
from nd64._ops.indexing import take
from nd64._routines import borrowed
from nd64._routines.fusing import operand

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Out

_SUBPACKAGES = {
    "numpy": "", "numpy.fft": "fft", "numpy.lib.stride_tricks": "lib.stride_tricks", "numpy.linalg": "linalg",
    "scipy.special": "special",
}  # fmt: skip
# Ours of these names would be NumPy's again, or give something else: eigenvalues always complex, files by extension.
_LEFT_TO_NUMPY = {*borrowed.__all__, "can_cast", "eig", "eigvals", "result_type", "save", "savez", "savez_compressed"}


def _clip(
    a: ArrayLike,
    /,
    a_min: ArrayLike | None = None,
    a_max: ArrayLike | None = None,
    out: Out = None,
    *,
    min: ArrayLike | None = None,
    max: ArrayLike | None = None,
) -> NDArray:
    """NumPy lets a bound widen the result, and the standard does not."""
    x = _core.as_array_or_lazy(a)
    dtype = result_type(x, *(operand(bound) for bound in (a_min, a_max, min, max) if bound is not None))
    return clip(x.astype(dtype, copy=False), min, max, out, a_min=a_min, a_max=a_max)


def _take(a: ArrayLike, indices: ArrayLike, axis: int | None = None, out: Out = None, mode: str = "raise") -> NDArray:
    """NumPy reads bools as 0 and 1."""
    index = _core.asarray(indices)
    return take(a, index.astype(int64) if index.dtype == bool_ else indices, axis, out, mode)


# NumPy 1.24's `round` calls itself `round_`.
_ADAPTED: dict[Any, Callable[..., Any]] = {np.clip: _clip, np.round: round, np.take: _take}


@functools.cache
def counterpart(function: Any) -> Any:
    """Ours for a function or a ufunc, or None."""
    name = getattr(function, "__name__", "")
    if function in _ADAPTED or name in _LEFT_TO_NUMPY:
        return _ADAPTED.get(function)
    for theirs, path in _SUBPACKAGES.items():
        if getattr(sys.modules.get(theirs), name, None) is function:
            return getattr(functools.reduce(getattr, path.split(".") if path else (), sys.modules["nd64"]), name, None)
    return None
