"""Our functions under the signatures of NumPy's.

Each is given NumPy's required arguments by position, and by name the others that are not at their defaults. A call goes
to NumPy if ours lacks one of those names or dtypes, or returns NotImplemented.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from nd64 import _core, linalg
from nd64._base.array import NDArray
from nd64._base.dtypes import bool_, result_type
from nd64._ops.conversion import asarray
from nd64._ops.creation import empty, full, ones, tril, triu, zeros
from nd64._ops.elementwise import clip, divide, imag, multiply, real, where
from nd64._ops.histograms import bincount, histogram
from nd64._ops.indexing import take
from nd64._ops.joining import concat, roll, stack, tile
from nd64._ops.products import dot, tensordot
from nd64._ops.quantiles import median, quantile
from nd64._ops.searching import count_nonzero, nonzero, searchsorted
from nd64._ops.sets import isin
from nd64._ops.sorting import sort
from nd64._ops.statistics import cumulative_prod, cumulative_sum, nanmax, nanmean, nanmin, nansum, spread
from nd64._ops.utility import allclose, diff
from nd64._ops.views import broadcast_to, expand_dims, flip, matrix_transpose, moveaxis, reshape, transpose
from nd64.linalg._covariance import corrcoef, cov


def _order_for(order: str | None, operands: Iterable[Any]) -> str:
    """NumPy's spellings of an order as "C", "F" or "K". "A" is "F" if the operands are all laid out so."""
    letter = str(order or "K").upper()
    if letter == "A":
        flags = [x.flags for x in operands if hasattr(x, "flags")]
        return "F" if all(f.f_contiguous for f in flags) and not all(f.c_contiguous for f in flags) else "C"
    if letter not in ("C", "F", "K"):
        raise ValueError(f"order is 'C', 'F', 'K' or 'A', not {order!r}")
    return letter


def laid_out(result: NDArray, order: str | None, operands: Iterable[Any]) -> NDArray:
    """A ufunc's result, copied if it is not in the `order` asked for."""
    return result if order == "K" else result.astype(result.dtype, _order_for(order, operands), copy=False)


def _method(name: str) -> Callable[..., Any]:
    method = getattr(NDArray, name)
    return functools.wraps(method)(lambda a, *args, **kwargs: method(_core.as_array_or_lazy(a), *args, **kwargs))


def _like(create: Callable[..., NDArray]) -> Callable[..., Any]:
    def adapter(
        a: Any, dtype: Any = None, order: str = "K", subok: bool = True, shape: Any = None, *, device: Any = None
    ) -> NDArray:
        shape = _core.parse_shape(create.__name__, a.shape if shape is None else shape)
        make = functools.partial(create, dtype=a.dtype if dtype is None else dtype, device=device)
        return make(shape[::-1]).T if _order_for(order, [a]) == "F" else make(shape)

    return adapter


def _full_like(
    a: Any, fill_value: Any, dtype: Any = None, order: str = "K", shape: Any = None, device: Any = None
) -> Any:
    dtype = a.dtype if dtype is None else dtype
    if isinstance(fill_value, complex) and np.dtype(dtype).kind != "c":
        return NotImplemented  # NumPy drops the imaginary part, with a warning
    if _order_for(order, [a]) != "F":
        return full(a.shape if shape is None else shape, fill_value, dtype=dtype, device=device)
    result = _like(empty)(a, dtype, "F", shape=shape, device=device)
    result.fill(fill_value)
    return result


def _joining(join: Callable[..., NDArray]) -> Callable[..., Any]:
    def adapter(arrays: Any, axis: Any = 0, out: Any = None, *, dtype: Any = None, casting: str = "same_kind") -> Any:
        if dtype is not None and out is not None:
            raise TypeError(f"{join.__name__}: give out or dtype, not both")
        if dtype is not None or casting != "same_kind":
            parts = [_core.asarray(x) for x in arrays]
            if dtype is None:
                dtype = result_type(*parts) if out is None else out.dtype
            arrays = [x.astype(dtype, casting=casting, copy=False) for x in parts]
        return join(arrays, axis=axis, out=out)

    return adapter


def _spread(name: str) -> Callable[..., Any]:
    def adapter(
        a: Any,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        ddof: float = 0,
        keepdims: bool = False,
        correction: float | None = None,
    ) -> NDArray:
        if ddof and correction is not None:
            raise ValueError(f"{name}: give ddof or correction, not both")
        return spread(name, a, axis, correction or ddof, keepdims, out, dtype)

    return adapter


def _nan_total(function: Callable[..., NDArray]) -> Callable[..., NDArray]:
    return lambda a, axis=None, dtype=None, out=None, keepdims=False: function(
        a, axis, dtype=dtype, out=out, keepdims=keepdims
    )


def _where(condition: Any, x: Any = ..., y: Any = ..., /) -> Any:
    if x is y is ...:
        return nonzero(condition)
    return where(condition, x, y) if _core.is_operand(x) and _core.is_operand(y) else NotImplemented


def _clip(a: Any, a_min: Any = None, a_max: Any = None, out: Any = None, *, min: Any = None, max: Any = None) -> Any:
    if min is not None or max is not None:
        if a_min is not None or a_max is not None:
            raise ValueError("clip: give a_min and a_max, or min and max, not both")
        a_min, a_max = min, max
    a, given = _core.as_array_or_lazy(a), (b for b in (a_min, a_max) if b is not None)
    bounds = (b if type(b) in (bool, int, float, complex) else _core.as_array_or_lazy(b) for b in given)
    if result_type(a, *bounds) != a.dtype:
        return NotImplemented  # NumPy lets a bound widen the result, and the standard does not
    return clip(a, a_min, a_max, out=out)


def _reshape(a: Any, shape: Any, order: str | None = "C", *, copy: bool | None = None) -> Any:
    letter = _order_for(order or "C", [a])
    return NotImplemented if letter == "K" or shape is None else a.reshape(shape, order=letter, copy=copy)


def _ravel(a: Any, order: str = "C") -> Any:
    a = asarray(a)
    is_dense = a.flags.c_contiguous or a.flags.f_contiguous
    return _reshape(a, -1, "A" if order == "K" and is_dense else order)


def _take(a: Any, indices: Any, axis: int | None = None, out: Any = None) -> Any:
    if _core.as_array_or_lazy(indices).dtype == bool_:
        return NotImplemented  # NumPy reads them as 0 and 1
    return take(a, indices, axis=axis, out=out)


def _triangle(keep: Callable[..., NDArray]) -> Callable[..., Any]:
    return lambda m, k=0: keep(m, k=k) if m.ndim > 1 else NotImplemented


def _sort(a: Any, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None) -> NDArray:
    return sort(reshape(a, -1)) if axis is None else sort(a, axis=axis)


def _histogram(a: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None) -> Any:
    if isinstance(bins, str) or _core.as_array_or_lazy(a).dtype.kind == "c":
        return NotImplemented
    return histogram(a, bins, range, density, weights)


def _median(a: Any, axis: Any = None, out: Any = None, keepdims: bool = False) -> Any:
    return (
        NotImplemented if _core.as_array_or_lazy(a).dtype.kind == "c" else median(a, axis, keepdims=keepdims, out=out)
    )


def _percentile(
    a: Any, q: Any, axis: Any = None, out: Any = None, method: str = "linear", keepdims: bool = False
) -> NDArray:
    levels = q / 100 if isinstance(q, int | float) else divide(q, 100)
    return quantile(a, levels, axis, method=method, keepdims=keepdims, out=out)


def _qr(a: Any, mode: Any = "reduced") -> Any:
    return linalg.qr(a, mode=mode) if mode in ("reduced", "complete", "r") else NotImplemented


def _svd(a: Any, full_matrices: bool = True, compute_uv: bool = True) -> Any:
    return linalg.svd(a, full_matrices=full_matrices) if compute_uv else linalg.svdvals(a)


# fmt: off
_METHODS = (
    "all", "any", "argmax", "argmin", "argsort", "cumprod", "cumsum", "diagonal", "max", "mean", "min",
    "nonzero", "prod", "repeat", "round", "squeeze", "sum", "swapaxes", "trace",
)
_SAME_SIGNATURE = (
    allclose, bincount, broadcast_to, cumulative_prod, cumulative_sum, dot, expand_dims, imag,
    matrix_transpose, moveaxis, nanmax, nanmin, quantile, real, tile, transpose,
)
_SAME_IN_LINALG = (
    "cholesky", "det", "eigh", "eigvalsh", "inv", "matrix_norm", "matrix_power", "norm", "slogdet", "solve",
    "svdvals", "vector_norm",
)
# fmt: on

FUNCTIONS: dict[Any, Callable[..., Any]] = {
    **{getattr(np, name): _method(name) for name in _METHODS},
    **{getattr(np, ours.__name__): ours for ours in _SAME_SIGNATURE if hasattr(np, ours.__name__)},
    **{getattr(np.linalg, name): getattr(linalg, name) for name in _SAME_IN_LINALG if hasattr(np.linalg, name)},
    np.amax: _method("max"),
    np.amin: _method("min"),
    np.around: _method("round"),
    np.clip: _clip,
    np.concatenate: _joining(concat),
    np.copy: lambda a, order="K": a.copy(_order_for(order, [a])),
    np.corrcoef: corrcoef,
    np.cov: cov,
    np.count_nonzero: lambda a, axis=None, *, keepdims=False: count_nonzero(a, axis=axis, keepdims=keepdims),
    np.diff: lambda a, n=1, axis=-1, prepend=None, append=None: diff(a, n=n, axis=axis, prepend=prepend, append=append),
    np.empty_like: _like(empty),
    np.flip: lambda m, axis=None: flip(m, axis=axis),
    np.full_like: _full_like,
    np.histogram: _histogram,
    np.isin: lambda element, test_elements, assume_unique=False, invert=False, kind=None: isin(
        element, test_elements, invert=invert
    ),
    np.linalg.qr: _qr,
    np.linalg.svd: _svd,
    np.median: _median,
    np.nanmean: _nan_total(nanmean),
    np.nanstd: _spread("nanstd"),
    np.nansum: _nan_total(nansum),
    np.nanvar: _spread("nanvar"),
    np.ndim: lambda a: a.ndim,
    np.ones_like: _like(ones),
    np.outer: lambda a, b, out=None: multiply(reshape(a, (-1, 1)), reshape(b, -1), out=out),
    np.percentile: _percentile,
    np.ravel: _ravel,
    np.reshape: _reshape,
    np.roll: lambda a, shift, axis=None: roll(a, shift, axis=axis),
    np.searchsorted: lambda a, v, side="left", sorter=None: searchsorted(a, v, side=side, sorter=sorter),
    np.shape: lambda a: a.shape,
    np.sort: _sort,
    np.stack: _joining(stack),
    np.std: _spread("std"),
    np.take: _take,
    np.tensordot: lambda a, b, axes=2: tensordot(a, b, axes=axes),
    np.tril: _triangle(tril),
    np.triu: _triangle(triu),
    np.var: _spread("var"),
    np.where: _where,
    np.zeros_like: _like(zeros),
}
