"""The shape and dtype of an operation's result, without running it.

These raise the errors of shape and dtype, and read no element, so an `Outline` will do in place of an array. The eager
calls come through here, or through the same rules in the binding.
"""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias

from nd64 import _core
from nd64._base.dtypes import inexact_dtype
from nd64._ops.views import broadcast_shapes

if TYPE_CHECKING:
    from nd64._base.typing import Axes, DType, DTypeLike, Scalar, Shaped

Resolved: TypeAlias = "tuple[tuple[int, ...], DType]"
PairedAxes: TypeAlias = "int | tuple[Sequence[int] | int, Sequence[int] | int]"


class Outline:
    """An array without its values."""

    __slots__ = ("dtype", "shape")

    def __init__(self, shape: tuple[int, ...], dtype: DType) -> None:
        self.shape, self.dtype = shape, dtype


def elementwise(name: str, *operands: Shaped | Scalar) -> Resolved:
    """For a row of the table in ops.h. A negative exponent within an array of integers is found only by running."""
    return _core.resolve_elementwise(name, *operands)


def reduction(
    name: str, x: Shaped, *, axis: Axes = None, keepdims: bool = False, dtype: DTypeLike | None = None
) -> Resolved:
    """For the public reduction of that name, such as "sum", "nanstd", "argmax" or "any"."""
    return _core.resolve_reduction(name, x, axis, keepdims, dtype)


def matmul(x1: Shaped, x2: Shaped, dtype: DTypeLike | None = None) -> Resolved:
    shape, natural = _core.resolve_product("matmul", x1, x2)
    return shape, natural if dtype is None else _core.requested_dtype("matmul", natural, dtype)


def require_matrices(operation: str, x: Shaped) -> None:
    if len(x.shape) < 2:
        raise ValueError(f"{operation}: needs a matrix or a stack of them, not shape {x.shape}")


def scaled_product(
    operation: str, a: Shaped, b: Shaped, c: Shaped | None, alpha: Scalar, beta: Scalar, dtype: DTypeLike | None = None
) -> Resolved:
    """For `alpha * a @ b + beta * c`, as `gemm` and `syrk` have it once they have transposed."""
    require_matrices(operation, a)
    require_matrices(operation, b)
    shape, natural = _core.resolve_product(operation, a, b)
    scales = (alpha,) if c is None else (alpha, beta)
    if c is not None:
        natural = _core.result_dtype(operation, natural, c.dtype)
    if dtype is None:
        dtype = inexact_dtype(_core.result_dtype(operation, natural, *scales))
    else:  # a whole number, such as the default 1.0, suits an integer result
        suited = (int(scale) if isinstance(scale, float) and scale.is_integer() else scale for scale in scales)
        dtype = _core.requested_dtype(operation, _core.result_dtype(operation, natural, *suited), dtype)
    if c is None:
        return shape, dtype
    shape = (*broadcast_shapes(shape[:-2], c.shape[:-2]), *shape[-2:])
    if any(own not in (1, wanted) for own, wanted in zip(c.shape[::-1], shape[::-1], strict=False)):
        raise ValueError(f"{operation}: cannot broadcast shape {c.shape} to {shape}")
    return shape, dtype


def _split_at(shape: tuple[int, ...], axis: int) -> tuple[tuple[int, ...], int]:
    axis = _core.normalize_axis("vecdot", axis, len(shape))
    return shape[:axis] + shape[axis + 1 :], shape[axis]


def vecdot(x1: Shaped, x2: Shaped, axis: int) -> Resolved:
    (batch1, depth1), (batch2, depth2) = _split_at(x1.shape, axis), _split_at(x2.shape, axis)
    rows, columns = Outline((*batch1, 1, depth1), x1.dtype), Outline((*batch2, depth2, 1), x2.dtype)
    shape, dtype = _core.resolve_product("vecdot", rows, columns, (x1, x2))
    return shape[:-2], dtype


def contracted_axes(x1: Shaped, x2: Shaped, axes: PairedAxes) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The `axes` of `tensordot`, as those of each operand."""
    if not isinstance(axes, Sequence):
        if operator.index(axes) < 0:
            raise ValueError(f"tensordot: axes must not be negative, but is {axes}")
        axes = (range(-axes, 0), range(axes))
    first, second = (
        _core.normalize_axes("tensordot", own, len(x.shape)) for own, x in zip(axes, (x1, x2), strict=True)
    )
    return first, second


def _without(x: Shaped, axes: Sequence[int]) -> tuple[int, ...]:
    return tuple([extent for axis, extent in enumerate(x.shape) if axis not in axes])


def tensordot(x1: Shaped, x2: Shaped, first: tuple[int, ...], second: tuple[int, ...]) -> Resolved:
    """`first` and `second` are from `contracted_axes`."""
    if [x1.shape[axis] for axis in first] != [x2.shape[axis] for axis in second]:
        raise ValueError(
            f"tensordot: shapes {x1.shape} and {x2.shape} differ in the contracted axes {first} and {second}"
        )
    return _without(x1, first) + _without(x2, second), _core.result_dtype("tensordot", x1.dtype, x2.dtype)
