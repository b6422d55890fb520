"""Long stacks of tiny real matrices, which are vectorised across the stack."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from nd64 import _core
from nd64._ops.views import broadcast_to, reshape
from nd64.linalg._stacks import empty_columns

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import DType

_LARGEST_ORDER = 4
_SHORTEST_STACK = 64


def is_tiny_stack(x: NDArray, dtype: DType) -> bool:
    n = x.shape[-1]
    return x.size >= _SHORTEST_STACK * n * n and x.shape[-2] == n and 2 <= n <= _LARGEST_ORDER and dtype.kind != "c"


def _run(operation: str, method: str, inputs: list[NDArray], results: list[NDArray]) -> bool:
    """False, with the results spoilt, if some matrix needs the general method. The results are new stacks."""
    batch = results[0].shape[:-2]
    stacks = [broadcast_to(_core.asarray(x), batch + x.shape[-2:]) for x in inputs] + results
    flat = [reshape(x, (math.prod(batch), *x.shape[-2:])) for x in stacks]
    return _core.run_on_tiny_matrices(operation, method, *flat)


def tiny_factors(operation: str, method: str, x: NDArray, dtype: DType, *widths: int) -> list[NDArray] | None:
    """Column-major factors with so many columns each, unless the general method is needed."""
    if not is_tiny_stack(x, dtype):
        return None
    factors = [empty_columns(operation, (*x.shape[:-1], width), dtype) for width in widths]
    return factors if _run(operation, method, [x], factors) else None


def tiny_result(operation: str, method: str, shape: tuple[int, ...], dtype: DType, *inputs: NDArray) -> NDArray | None:
    """A single result in C order, unless the general method is needed."""
    if not is_tiny_stack(inputs[0], dtype) or 0 in shape or shape[-1] > _LARGEST_ORDER:
        return None
    result = _core.empty(operation, shape, dtype)
    return result if _run(operation, method, list(inputs), [result]) else None
