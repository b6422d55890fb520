"""Our functions under the signatures of NumPy's.

A call that uses a parameter that is missing here, or for which an adapter returns NotImplemented, goes to NumPy.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

import nd64 as nd
from nd64._array import NDArray
from nd64._statistics import spread


def _like(create: Callable[..., NDArray]) -> Callable[..., Any]:
    def adapter(a: Any, dtype: Any = None, order: str = "K", subok: bool = True, shape: Any = None) -> Any:
        if order == "F" or isinstance(dtype, str):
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


def _where(condition: Any, x: Any = None, y: Any = None, /) -> Any:
    if x is None and y is None:
        return nd.nonzero(condition)
    return nd.where(condition, x, y) if nd._core.is_operand(x) and nd._core.is_operand(y) else NotImplemented


def _sort(a: Any, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None) -> NDArray:
    return nd.sort(nd.reshape(a, -1)) if axis is None else nd.sort(a, axis=axis)


def _histogram(a: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None) -> Any:
    return NotImplemented if isinstance(bins, str) else nd.histogram(a, bins, range, density, weights)


def _percentile(
    a: Any, q: Any, axis: Any = None, *, method: str = "linear", keepdims: bool = False
) -> NDArray:
    return nd.quantile(
        a,
        q / 100 if isinstance(q, int | float) else nd.divide(q, 100),
        axis,
        method=method,
        keepdims=keepdims,
    )


def _qr(a: Any, mode: Any = "reduced") -> Any:
    if mode == "r":
        return nd.linalg.qr(a).R
    return nd.linalg.qr(a, mode=mode) if mode in ("reduced", "complete") else NotImplemented


def _svd(a: Any, full_matrices: bool = True, compute_uv: bool = True) -> Any:
    return nd.linalg.svd(a, full_matrices=full_matrices) if compute_uv else nd.linalg.svdvals(a)


_METHODS = (
    *(
        "all",
        "any",
        "argmax",
        "argmin",
        "argsort",
        "cumprod",
        "cumsum",
        "diagonal",
        "max",
        "mean",
        "min",
        "nonzero",
    ),
    *("prod", "ravel", "repeat", "round", "squeeze", "std", "sum", "swapaxes", "take", "trace", "var"),
)
_SAME_SIGNATURE = (
    *(
        "allclose",
        "bincount",
        "broadcast_to",
        "cumulative_prod",
        "cumulative_sum",
        "dot",
        "expand_dims",
        "imag",
    ),
    *(
        "matrix_transpose",
        "median",
        "moveaxis",
        "nanmax",
        "nanmin",
        "quantile",
        "real",
        "reshape",
        "tile",
        "transpose",
    ),
)
_SAME_IN_LINALG = (
    *("cholesky", "det", "eigh", "eigvalsh", "inv", "matrix_power", "norm", "slogdet", "solve", "svdvals"),
    *("matrix_norm", "vector_norm"),
)

FUNCTIONS: dict[Any, Callable[..., Any]] = {
    **{getattr(np, name): getattr(NDArray, name) for name in _METHODS},
    **{getattr(np, name): getattr(nd, name) for name in _SAME_SIGNATURE if hasattr(np, name)},
    **{
        getattr(np.linalg, name): getattr(nd.linalg, name)
        for name in _SAME_IN_LINALG
        if hasattr(np.linalg, name) and hasattr(nd.linalg, name)
    },
    np.amax: NDArray.max,
    np.amin: NDArray.min,
    np.around: NDArray.round,
    np.clip: lambda a, a_min=None, a_max=None, out=None: nd.clip(a, a_min, a_max, out=out),
    np.concatenate: lambda arrays, axis=0, out=None: nd.concat(arrays, axis=axis, out=out),
    np.copy: lambda a, order="K": a.copy(order),
    np.count_nonzero: lambda a, axis=None, *, keepdims=False: nd.count_nonzero(
        a, axis=axis, keepdims=keepdims
    ),
    np.diff: lambda a, n=1, axis=-1, prepend=None, append=None: nd.diff(
        a, n=n, axis=axis, prepend=prepend, append=append
    ),
    np.empty_like: _like(nd.empty),
    np.flip: lambda m, axis=None: nd.flip(m, axis=axis),
    np.full_like: _full_like,
    np.histogram: _histogram,
    np.linalg.qr: _qr,
    np.linalg.svd: _svd,
    np.nanmean: _nan_total(nd.nanmean),
    np.nanstd: _nan_spread("nanstd"),
    np.nansum: _nan_total(nd.nansum),
    np.nanvar: _nan_spread("nanvar"),
    np.ndim: lambda a: a.ndim,
    np.ones_like: _like(nd.ones),
    np.percentile: _percentile,
    np.roll: lambda a, shift, axis=None: nd.roll(a, shift, axis=axis),
    np.searchsorted: lambda a, v, side="left", sorter=None: nd.searchsorted(a, v, side=side, sorter=sorter),
    np.shape: lambda a: a.shape,
    np.sort: _sort,
    np.stack: lambda arrays, axis=0, out=None: nd.stack(arrays, axis=axis, out=out),
    np.tensordot: lambda a, b, axes=2: nd.tensordot(a, b, axes=axes),
    np.where: _where,
    np.zeros_like: _like(nd.zeros),
}
