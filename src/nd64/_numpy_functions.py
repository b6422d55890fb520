"""Our functions under the signatures of NumPy's.

A call goes to NumPy if ours raises TypeError, as it does for a parameter or a dtype that it lacks, or if
an adapter returns NotImplemented.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

import nd64 as nd
from nd64 import _core
from nd64._array import NDArray
from nd64._statistics import spread


def _method(name: str) -> Callable[..., Any]:
    return lambda a, *args, **kwargs: getattr(nd.asarray(a), name)(*args, **kwargs)


def _like(create: Callable[..., NDArray]) -> Callable[..., Any]:
    def adapter(a: Any, dtype: Any = None, order: str = "K", subok: bool = True, shape: Any = None) -> Any:
        if order == "F":
            return NotImplemented
        return create(a.shape if shape is None else shape, dtype=a.dtype if dtype is None else dtype)

    return adapter


def _full_like(
    a: Any, fill_value: Any, dtype: Any = None, order: str = "K", subok: bool = True, shape: Any = None
) -> Any:
    return _like(lambda shape, dtype: nd.full(shape, fill_value, dtype=dtype))(a, dtype, order, subok, shape)


def _nan_total(function: Callable[..., NDArray]) -> Callable[..., NDArray]:
    return lambda a, axis=None, dtype=None, out=None, keepdims=False: function(
        a, axis, dtype=dtype, out=out, keepdims=keepdims
    )


def _nan_spread(name: str) -> Callable[..., NDArray]:
    return lambda a, axis=None, dtype=None, out=None, ddof=0, keepdims=False: spread(
        name, a, axis, ddof, keepdims, out, dtype
    )


def _where(condition: Any, /, *choices: Any) -> Any:
    if not all(map(_core.is_operand, choices)):
        return NotImplemented
    return nd.where(condition, *choices) if choices else nd.nonzero(condition)


def _clip(a: Any, a_min: Any = None, a_max: Any = None, out: Any = None) -> Any:
    a = nd.asarray(a)
    if nd.result_type(a, *(bound for bound in (a_min, a_max) if bound is not None)) != a.dtype:
        return NotImplemented  # NumPy lets a bound widen the result, and the standard does not
    return nd.clip(a, a_min, a_max, out=out)


def _reshape(a: Any, shape: Any, order: str = "C", *, copy: bool | None = None) -> Any:
    return a.reshape(shape, order=order, copy=copy) if order in ("C", "F") else NotImplemented


def _take(a: Any, indices: Any, axis: int | None = None, out: Any = None) -> Any:
    if nd.asarray(indices).dtype == nd.bool:
        return NotImplemented  # NumPy reads them as 0 and 1
    return nd.take(a, indices, axis=axis, out=out)


def _triangle(keep: Callable[..., NDArray]) -> Callable[..., Any]:
    return lambda m, k=0: keep(m, k=k) if m.ndim > 1 else NotImplemented


def _sort(a: Any, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None) -> NDArray:
    return nd.sort(nd.reshape(a, -1)) if axis is None else nd.sort(a, axis=axis)


def _histogram(a: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None) -> Any:
    return NotImplemented if isinstance(bins, str) else nd.histogram(a, bins, range, density, weights)


def _percentile(a: Any, q: Any, axis: Any = None, *, method: str = "linear", keepdims: bool = False) -> NDArray:
    return nd.quantile(
        a, q / 100 if isinstance(q, int | float) else nd.divide(q, 100), axis, method=method, keepdims=keepdims
    )


def _qr(a: Any, mode: Any = "reduced") -> Any:
    if mode == "r":
        return nd.linalg.qr(a).R
    return nd.linalg.qr(a, mode=mode) if mode in ("reduced", "complete") else NotImplemented


def _svd(a: Any, full_matrices: bool = True, compute_uv: bool = True) -> Any:
    return nd.linalg.svd(a, full_matrices=full_matrices) if compute_uv else nd.linalg.svdvals(a)


# fmt: off
_METHODS = (
    "all", "any", "argmax", "argmin", "argsort", "cumprod", "cumsum", "diagonal", "max", "mean", "min",
    "nonzero", "prod", "repeat", "round", "squeeze", "std", "sum", "swapaxes", "trace", "var",
)
_SAME_SIGNATURE = (
    "allclose", "bincount", "broadcast_to", "cumulative_prod", "cumulative_sum", "dot", "expand_dims", "imag",
    "matrix_transpose", "median", "moveaxis", "nanmax", "nanmin", "quantile", "real", "tile", "transpose",
)
_SAME_IN_LINALG = (
    "cholesky", "det", "eigh", "eigvalsh", "inv", "matrix_norm", "matrix_power", "norm", "slogdet", "solve",
    "svdvals", "vector_norm",
)
# fmt: on

FUNCTIONS: dict[Any, Callable[..., Any]] = {
    **{getattr(np, name): _method(name) for name in _METHODS},
    **{getattr(np, name): getattr(nd, name) for name in _SAME_SIGNATURE if hasattr(np, name)},
    **{getattr(np.linalg, name): getattr(nd.linalg, name) for name in _SAME_IN_LINALG if hasattr(np.linalg, name)},
    np.amax: _method("max"),
    np.amin: _method("min"),
    np.around: _method("round"),
    np.clip: _clip,
    np.concatenate: lambda arrays, axis=0, out=None: nd.concat(arrays, axis=axis, out=out),
    np.copy: lambda a, order="K": a.copy(order),
    np.count_nonzero: lambda a, axis=None, *, keepdims=False: nd.count_nonzero(a, axis=axis, keepdims=keepdims),
    np.diff: lambda a, n=1, axis=-1, prepend=None, append=None: nd.diff(
        a, n=n, axis=axis, prepend=prepend, append=append
    ),
    np.empty_like: _like(nd.empty),
    np.flip: lambda m, axis=None: nd.flip(m, axis=axis),
    np.full_like: _full_like,
    np.histogram: _histogram,
    np.isin: lambda element, test_elements, assume_unique=False, invert=False: nd.isin(
        element, test_elements, invert=invert
    ),
    np.linalg.qr: _qr,
    np.linalg.svd: _svd,
    np.nanmean: _nan_total(nd.nanmean),
    np.nanstd: _nan_spread("nanstd"),
    np.nansum: _nan_total(nd.nansum),
    np.nanvar: _nan_spread("nanvar"),
    np.ndim: lambda a: a.ndim,
    np.ones_like: _like(nd.ones),
    np.outer: lambda a, b, out=None: nd.multiply(nd.reshape(a, (-1, 1)), nd.reshape(b, -1), out=out),
    np.percentile: _percentile,
    np.ravel: lambda a, order="C": _reshape(a, -1, order),
    np.reshape: _reshape,
    np.roll: lambda a, shift, axis=None: nd.roll(a, shift, axis=axis),
    np.searchsorted: lambda a, v, side="left", sorter=None: nd.searchsorted(a, v, side=side, sorter=sorter),
    np.shape: lambda a: a.shape,
    np.sort: _sort,
    np.stack: lambda arrays, axis=0, out=None: nd.stack(arrays, axis=axis, out=out),
    np.take: _take,
    np.tensordot: lambda a, b, axes=2: nd.tensordot(a, b, axes=axes),
    np.tril: _triangle(nd.tril),
    np.triu: _triangle(nd.triu),
    np.where: _where,
    np.zeros_like: _like(nd.zeros),
}
