"""Checking stacks of matrices, and laying them out for LAPACK."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from numpy.linalg import LinAlgError

from nd64 import _core
from nd64._base.dtypes import finfo, float32, float64, inexact_dtype, real_dtype
from nd64._lazy.array import lazy
from nd64._lazy.streaming import unread
from nd64._ops.elementwise import conj
from nd64._ops.views import broadcast_shapes
from nd64._runtime.settings import format_size

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, DType

_SMALL_BYTES = 16 << 20  # granted even at the memory limit, as other scratch is
_SAFE_IN_FLOAT32 = 2.0**124  # a norm that leaves a factor of 16 before overflow
LAPACK_LIMIT = 1 << 31  # ND_BLAS_SPAN_LIMIT


def unread_or_array(x: ArrayLike) -> NDArray:
    """It may be a Lazy, which also stands for another library's array on disk."""
    deferred = None if isinstance(x, _core.Array) else unread(x)
    return _core.as_array_or_lazy(x if deferred is None else deferred)


def as_matrices(operation: str, x: ArrayLike) -> NDArray:
    x = _core.asarray(x)
    if x.ndim < 2:
        raise LinAlgError(f"{operation}: needs a matrix or a stack of them, not shape {x.shape}")
    return x


def as_streamed_matrices(operation: str, x: ArrayLike) -> NDArray:
    x = unread_or_array(x)
    return x if x.ndim >= 2 else as_matrices(operation, x)


def as_square_matrices(operation: str, x: ArrayLike) -> NDArray:
    x = as_matrices(operation, x)
    if x.shape[-1] != x.shape[-2]:
        raise LinAlgError(f"{operation}: needs square matrices, not shape {x.shape}")
    return x


def common_batch(operation: str, a: NDArray, b: NDArray) -> tuple[int, ...]:
    left, right = a.shape[:-2], b.shape[:-2]
    try:
        return left if left == right else broadcast_shapes(left, right)
    except ValueError:
        raise ValueError(f"{operation}: shapes {a.shape} and {b.shape} differ in the batch axes") from None


def dtypes_for(operation: str, *operands: object) -> tuple[DType, DType]:
    """The dtype of the result, and the one to compute it in."""
    dtype = inexact_dtype(_core.result_dtype(operation, *operands))
    return dtype, float32 if dtype.itemsize < 4 else dtype


def require_memory(operation: str, x: NDArray, elements: int, dtype: DType, advice: str = "") -> None:
    """A stack may spill to disk, but the `elements` that one matrix needs must fit in memory."""
    needed = elements * dtype.itemsize
    if needed > _SMALL_BYTES and needed > (room := _core.memory_room()) and 0 not in x.shape[:-2]:
        rows, cols = x.shape[-2:]
        raise MemoryError(
            f"{operation}: a {rows} x {cols} matrix of {dtype} needs {format_size(needed)} of memory,"
            f" but the memory limit leaves {format_size(room)}{advice}"
        )


def require_lapack_size(operation: str, x: NDArray, elements: int) -> None:
    """Refuse, before any work, a problem whose largest matrix LAPACK would have to take whole."""
    if elements >= LAPACK_LIMIT and 0 not in x.shape[:-2]:
        rows, cols = x.shape[-2:]
        raise LinAlgError(
            f"{operation}: a {rows} x {cols} matrix needs OpenBLAS to take {elements} elements at once,"
            " but it can be trusted only with fewer than 2**31"
        )


def with_headroom(
    operation: str, x: NDArray, working: DType, fault: str = "holds NaN or infinity"
) -> tuple[NDArray, float]:
    """`x` times a power of two under which no singular value overflows, and that power, which is nearly always 1.

    The product is a Lazy. LinAlgError for NaN or infinity.
    """
    if x.size == 0 or x.dtype.kind in "biu":
        return x, 1.0
    frobenius = _core.reduce_as(operation, "squares", _core.readable(x), None, False, inexact_dtype(x.dtype), float64)
    if float(frobenius) < (math.inf if real_dtype(working) == float64 else _SAFE_IN_FLOAT32):
        return x, 1.0
    parts = (x.real, x.imag) if x.dtype.kind == "c" else (x,)
    extremes = [abs(float(extreme)) for part in parts for extreme in (part.min(), part.max())]
    if not all(map(math.isfinite, extremes)):
        first = int(_core.apply("isfinite", None, lazy(x)).all(axis=(-2, -1)).argmin())
        raise LinAlgError(f"{operation}: {'the matrix' if x.ndim == 2 else f'matrix {first} of the stack'} {fault}")
    scale = 2.0 ** -((x.shape[-2] * x.shape[-1]).bit_length() // 2 + 4)
    return (x, 1.0) if max(extremes) < scale * finfo(working).max else (_core.as_array_or_lazy(lazy(x) * scale), scale)


def adjoint(x: NDArray) -> NDArray:
    """With no copy, so that of a complex matrix is a Lazy."""
    return conj(lazy(x)).mT if x.dtype.kind == "c" else x.mT


def empty_columns(operation: str, shape: tuple[int, ...], dtype: DType) -> NDArray:
    """A new stack of column-major matrices."""
    return _core.empty(operation, (*shape[:-2], shape[-1], shape[-2]), dtype).mT


def copy_to_columns(operation: str, x: NDArray, dtype: DType) -> NDArray:
    copy = empty_columns(operation, x.shape, dtype)
    _core.assign(copy, x)
    return copy


def set_identity(x: NDArray) -> None:
    _core.assign(x, False)
    _core.assign(_core.strided(x, (*x.shape[:-2], min(x.shape[-2:])), (*x.strides[:-2], sum(x.strides[-2:]))), True)


def narrowed(x: NDArray, dtype: DType) -> NDArray:
    """A result in the dtype that the caller is owed, which differs only for the small floats."""
    return _core.copy(x, dtype) if dtype.itemsize < 4 else x


def in_columns(operation: str, x: NDArray, dtype: DType) -> NDArray:
    """A factor as the caller is owed it."""
    is_ready = x.dtype == dtype and (x.shape[-2] <= 1 or x.strides[-2] == x.itemsize)
    return x if is_ready else copy_to_columns(operation, x, dtype)


def real_result(x: NDArray, dtype: DType) -> NDArray:
    """Eigenvalues or singular values of a matrix whose results have `dtype`."""
    return x.astype(real_dtype(dtype), copy=False)
