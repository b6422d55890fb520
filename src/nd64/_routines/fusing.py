"""Running a formula of elementwise functions in one pass."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from nd64 import _core
from nd64._base.dtypes import at_least_single, inexact_dtype
from nd64._lazy.array import lazy
from nd64._ops.views import broadcast_shapes, broadcast_to

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Out


_FEWEST_FUSED = 1 << 15  # elements; for fewer, building an expression takes longer than making temporaries


def operand(x: ArrayLike) -> Any:
    """An array or a Lazy; or a Python scalar, which has no dtype of its own to impose."""
    return x if type(x) in (bool, int, float, complex) else _core.as_array_or_lazy(x)


def deferred(*operands: ArrayLike) -> list[Any]:
    """The operands, made lazy if a formula of them all would be worth fusing."""
    given = [operand(x) for x in operands]
    arrays = [x for x in given if isinstance(x, _core.Operand)]
    if math.prod(broadcast_shapes(*(x.shape for x in arrays))) < _FEWEST_FUSED:
        return given
    return [lazy(x) if isinstance(x, _core.Operand) else x for x in given]


def fused(formula: Callable[..., NDArray], *operands: ArrayLike, out: Out = None) -> NDArray:
    """`formula(*operands)`, without temporaries. It stays lazy if an operand is, and `out` is not given."""
    result = formula(*deferred(*operands))
    if out is not None:
        return _core.deliver(formula.__name__.strip("_"), broadcast_to(result, out.shape), out)
    return result if any(isinstance(x, _core.Deferred) for x in operands) else _core.asarray(result)


def widened(x: NDArray) -> NDArray:
    """As floats of at least single precision, in which to go on computing."""
    return x.astype(at_least_single(inexact_dtype(x.dtype)), copy=False)
