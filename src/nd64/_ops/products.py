"""Products. Each is within 128 eps of the sum of its terms' magnitudes, whatever the length of the summed axis."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from nd64 import _core
from nd64._base import namespace
from nd64._base.dtypes import at_least_single, float32, float64, is_inexact, kind_of
from nd64._ops import resolution
from nd64._ops.conversion import astype
from nd64._ops.elementwise import add, multiply
from nd64._ops.file_order import walkable
from nd64._ops.views import along, broadcast_to, is_same_view, matrix_transpose, moveaxis, reshape

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, DType, DTypeLike, Out

__all__ = ["dot", "matmul", "tensordot", "vecdot"]

_LARGEST_REARRANGED_BYTES = 32 << 20  # bounds the copies that `tensordot` makes
_FEWEST_SUMMED_ACROSS = 1 << 16  # elements, which repay building an expression


def _result_for(operation: str, out: Out, shape: Sequence[int], dtype: DType, *operands: NDArray) -> _core.Result:
    return _core.Result(operation, out, shape, dtype, operands, exact=not is_inexact(dtype))


def _one_after_another(stack: NDArray) -> NDArray:
    """The stack, or a copy if it is a long file in which the matrices are interleaved."""
    if stack.ndim == 2 or not _core.is_long_file(stack):
        return stack
    steps = [abs(stride) if extent > 1 else 0 for extent, stride in zip(stack.shape, stack.strides, strict=True)]
    return walkable(stack) if any(0 < step < max(steps[-2:]) for step in steps[:-2]) else stack


def _multiply(
    operation: str,
    out: NDArray,
    a: NDArray,
    b: NDArray,
    dtype: DType,
    alpha: complex = 1.0,
    accumulate: bool = False,
    conjugate_a: bool = False,
) -> None:
    left = _one_after_another(a)
    is_gram = left is not a and is_same_view(matrix_transpose(a), b) and a.dtype == b.dtype
    right = matrix_transpose(left) if is_gram else _one_after_another(b)
    _core.multiply_matrices(operation, out, left, right, dtype, alpha, accumulate, conjugate_a)


def working_dtype(operation: str, dtype: DType, *operands: NDArray) -> DType:
    """A float result that is narrower than its operands is rounded once, at the end."""
    return _core.result_dtype(operation, dtype, *(x.dtype for x in operands)) if is_inexact(dtype) else dtype


def matmul(x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, dtype: DTypeLike | None = None) -> NDArray:
    """The matrix product, over stacks that broadcast. A vector is a row on the left and a column on the right.

    `dtype` is that of the result. If it is wider than the operands, so are the sums, and no wide copy is made.
    """
    if (lazy := _core.lazy_among(x1, x2)) is not None:
        return _core.deliver("matmul", lazy._multiplied(x1, x2, dtype), out)
    x1, x2 = _core.asarray(x1), _core.asarray(x2)
    if out is None and dtype is None and (product := _core.multiply_alike(x1, x2)) is not None:
        return product
    shape, resolved = resolution.matmul(x1, x2, dtype)
    result = _result_for("matmul", out, shape, resolved, x1, x2)
    a, b, target = x1, x2, result.array
    if x2.ndim == 1:
        b, target = x2[:, None], target[..., None]
    if x1.ndim == 1:
        a, target = x1[None], target[..., None, :]
    _multiply("matmul", target, a, b, resolved if dtype is None else working_dtype("matmul", resolved, a, b))
    return result.done()


def _as_matrices(operation: str, x: ArrayLike, transpose: bool) -> NDArray:
    x = _core.readable(x, "lengthwise")
    resolution.require_matrices(operation, x)
    return matrix_transpose(x) if transpose else x


def scaling_dtype(operation: str, dtype: DType, *scales: complex) -> DType:
    """The dtype to compute a result of `dtype` in: at least single precision, and one that holds the scales."""
    fit_single = all(scale == 0 or 2.0**-126 <= abs(scale) <= 2.0**127 for scale in scales)
    return _core.result_dtype(operation, dtype, float32 if fit_single else float64)


def _scale_integers(
    operation: str, total: NDArray, a: NDArray, b: NDArray, c: NDArray | None, alpha: int, beta: int
) -> None:
    addend = None if c is None else multiply(astype(c, total.dtype), beta)  # first, since `total` may be c
    _multiply(operation, total, a, b, total.dtype)
    if alpha != 1:
        multiply(total, alpha, out=total)
    if addend is not None:
        add(total, addend, out=total)


def _scaled_product(
    operation: str,
    a: NDArray,
    b: NDArray,
    c: NDArray | None,
    alpha: complex,
    beta: complex,
    requested: DTypeLike | None,
    out: Out,
) -> NDArray:
    alpha, beta = (_core.item(_core.asarray(scale)) for scale in (alpha, beta))
    shape, dtype = resolution.scaled_product(operation, a, b, c, alpha, beta, requested)
    if c is not None:
        c = broadcast_to(c, shape)
    result = _result_for(operation, out, shape, dtype, a, b)
    total = result.array
    if not is_inexact(dtype):
        _scale_integers(operation, total, a, b, c, int(alpha.real), 0 if c is None else int(beta.real))
        return result.done()
    working = scaling_dtype(operation, dtype, alpha, beta)
    if requested is not None:
        working = working_dtype(operation, working, a, b, a if c is None else c)
    accumulate = c is not None and beta != 0  # as in BLAS, a beta of zero ignores even NaN in c
    if c is not None and accumulate:
        if total.itemsize < working.itemsize and (beta != 1 or c.dtype != total.dtype):
            total = _core.empty(operation, shape, working)  # beta * c could overflow the result, though the sum fits
        if beta == 1:
            _core.assign(total, c)
        else:
            multiply(c, _core.as_values(beta, working), out=total)
    _multiply(operation, total, a, b, working, alpha, accumulate)
    _core.assign(result.array, total)
    return result.done()


def gemm(
    a: ArrayLike,
    b: ArrayLike,
    c: ArrayLike | None = None,
    transpose_a: bool = False,
    transpose_b: bool = False,
    alpha: complex = 1.0,
    beta: complex = 1.0,
    *,
    dtype: DTypeLike | None = None,
    out: Out = None,
) -> NDArray:
    """`alpha * op(a) @ op(b) + beta * c`, where op transposes on request, over stacks that broadcast.

    `out` may be `c`. Integers give float64, unless another `dtype` is asked for, as in `matmul`.
    """
    a, b = _as_matrices("gemm", a, transpose_a), _as_matrices("gemm", b, transpose_b)
    return _scaled_product("gemm", a, b, None if c is None else _core.readable(c), alpha, beta, dtype, out)


def syrk(
    a: ArrayLike, transpose: bool = False, alpha: complex = 1.0, *, dtype: DTypeLike | None = None, out: Out = None
) -> NDArray:
    """The Gram matrix `alpha * a @ a.T`, or `alpha * a.T @ a` if `transpose`, of each matrix in a stack.

    Both triangles are filled and exactly equal. Complex values are not conjugated. Integers give float64, unless
    another `dtype` is asked for, as in `matmul`.
    """
    a = _as_matrices("syrk", a, transpose)
    return _scaled_product("syrk", a, matrix_transpose(a), None, alpha, 0, dtype, out)


def _lies_across(x: NDArray) -> bool:
    """Whether the lines of a large array lie side by side, so that a product would read one element of a cache line."""
    return x.size >= _FEWEST_SUMMED_ACROSS and x.ndim > 1 and 0 < abs(x.strides[-2]) < abs(x.strides[-1])


def vecdot(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1, out: Out = None) -> NDArray:
    """The sum of `conj(x1) * x2` along an axis. The other axes broadcast."""
    x1, x2 = _core.readable(x1), _core.readable(x2)
    shape, dtype = resolution.vecdot(x1, x2, axis)
    a, b = (x1, x2) if axis == -1 else (moveaxis(x1, axis, -1), moveaxis(x2, axis, -1))
    if kind_of(dtype) == "f" and _lies_across(a) and _lies_across(b):
        terms = namespace.lazy(a).astype(at_least_single(dtype)) * b
        return _core.deliver("vecdot", terms.sum(-1).astype(dtype, copy=False), out)
    a, b = a[..., None, :], b[..., None]
    result = _result_for("vecdot", out, shape, dtype, a, b)
    _multiply("vecdot", result.array[..., None, None], a, b, dtype, conjugate_a=True)
    return result.done()


def _as_stack(x: NDArray, batch: int, summed: int) -> NDArray | None:
    """A view as (..., rows, depth) that joins the last `summed` axes, and as many before them as it can."""
    free = x.shape[: x.ndim - summed]
    for kept in range(batch, max(len(free), batch + 1)):
        view = _core.reshaped(x, (*free[:kept], math.prod(free[kept:]), math.prod(x.shape[len(free) :])))
        if view is not None:
            return view
    return None


def contract(operation: str, target: NDArray, a: NDArray, b: NDArray, batch: int, summed: int, dtype: DType) -> None:
    """Sum over the last axes of both. If they cannot be seen as one axis, halve them until a copy is small.

    The contiguous `target` has the `batch` axes that both begin with, and then the others of each.
    """
    left, right = _as_stack(a, batch, summed), _as_stack(b, batch, summed)
    if left is not None and right is not None:
        split = reshape(target, (*left.shape[:-1], *right.shape[batch:-1]), copy=False)
        on_left, on_right = left.ndim - batch - 2, right.ndim - batch - 2  # the axes that only one of them stacks
        left = left[(..., *[None] * on_right, slice(None), slice(None))]
        right = right[(*[slice(None)] * batch, *[None] * on_left)]
        _multiply(operation, moveaxis(split, -on_right - 2, -2), left, matrix_transpose(right), dtype)
    elif (a.nbytes if left is None else 0) + (b.nbytes if right is None else 0) <= _LARGEST_REARRANGED_BYTES:
        contract(
            operation, target, a.copy() if left is None else a, b.copy() if right is None else b, batch, summed, dtype
        )
    elif batch and len(a) > 1:
        for half in slice(len(a) // 2), slice(len(a) // 2, None):
            contract(operation, target[half], a[half], b[half], batch, summed, dtype)
    elif batch:
        contract(operation, target[0, ...], a[0], b[0], batch - 1, summed, dtype)
    else:
        cut = next(axis for axis in range(-summed, 0) if a.shape[axis] > 1)
        halves = slice(a.shape[cut] // 2), slice(a.shape[cut] // 2, None)
        parts = [_core.empty(operation, target.shape, at_least_single(dtype)) for _ in halves]
        for part, half in zip(parts, halves, strict=True):
            contract(operation, part, a[along(a.ndim + cut, half)], b[along(b.ndim + cut, half)], 0, summed, dtype)
        _core.apply("add", target, *parts)


def _summed_last(x: NDArray, summed: Sequence[int]) -> NDArray:
    return _core.permute(x, [axis for axis in range(x.ndim) if axis not in summed] + list(summed))


def tensordot(
    x1: ArrayLike, x2: ArrayLike, /, axes: int | tuple[Sequence[int] | int, Sequence[int] | int] = 2, *, out: Out = None
) -> NDArray:
    """Sum products over pairs of axes: the last `axes` of `x1` with the first of `x2`, or two lists of them."""
    x1, x2 = _core.readable(x1, "lengthwise"), _core.readable(x2, "lengthwise")
    first, second = resolution.contracted_axes(x1, x2, axes)
    shape, dtype = resolution.tensordot(x1, x2, first, second)
    a, b = _summed_last(x1, first), _summed_last(x2, second)
    result = _core.Result("tensordot", out, shape, dtype, (a, b), exact=True, contiguous=True)
    contract("tensordot", result.array, a, b, 0, len(first), dtype)
    return result.done()


def dot(a: ArrayLike, b: ArrayLike, out: Out = None) -> NDArray:
    """NumPy's dot: the last axis of `a` with the second to last of `b`, or a plain product if either is a scalar."""
    a, b = _core.readable(a, "lengthwise"), _core.readable(b, "lengthwise")
    if a.ndim == 0 or b.ndim == 0:
        return multiply(a, b, out=out)
    return matmul(a, b, out=out) if b.ndim <= 2 else tensordot(a, b, axes=(-1, -2), out=out)
