"""Fitting and evaluating polynomials, whose coefficients run from the highest power down."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from nd64 import _core, linalg
from nd64._base.dtypes import at_least_single, float64, result_type
from nd64._lazy.array import lazy
from nd64._ops.creation import zeros
from nd64._ops.elementwise import multiply
from nd64._ops.views import broadcast_to
from nd64._routines.fusing import fused
from nd64.linalg._least_squares import default_cutoff

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike

__all__ = ["polyfit", "polyval"]


_RANK_WARNING = getattr(getattr(np, "exceptions", np), "RankWarning", UserWarning)


def polyval(p: ArrayLike, x: ArrayLike) -> NDArray:
    """The polynomial's values at `x`, by Horner's rule."""
    coefficients, points = _core.asarray(p), _core.as_array_or_lazy(x)
    dtype = result_type(coefficients, points)

    def horner(z: NDArray) -> NDArray:
        value = broadcast_to(zeros((), at_least_single(dtype)), z.shape)
        for coefficient in coefficients:
            value = value * z + coefficient
        return value.astype(dtype)

    return fused(horner, points)


def polyfit(
    x: ArrayLike,
    y: ArrayLike,
    deg: int,
    rcond: float | None = None,
    full: bool = False,
    w: ArrayLike | None = None,
    cov: bool | Literal["unscaled"] = False,
) -> Any:
    """The coefficients that fit `y`, or each of its columns, by least squares. `w` weights the residuals.

    `full` adds the other results of `lstsq` and its cutoff, and `cov` the covariance of the coefficients.
    """
    points, values, count = _core.as_array_or_lazy(x), _core.as_array_or_lazy(y), int(deg) + 1
    weights = _core.asarray(1.0) if w is None else _core.as_array_or_lazy(w)
    if count < 1:
        raise ValueError(f"polyfit: the degree must not be negative, but is {deg}")
    if (
        points.ndim != 1
        or not points.size
        or values.ndim > 2
        or values.shape[:1] != points.shape
        or weights.shape not in ((), points.shape)
    ):
        raise TypeError(f"polyfit: cannot fit values of shape {values.shape} at points of shape {points.shape}")
    powers = _core.empty("polyfit", (count, points.size), result_type(points, float64))
    powers[-1] = weights
    for power in range(count - 1, 0, -1):
        multiply(powers[power], points, powers[power - 1])
    scales = linalg.vector_norm(powers, axis=1, keepdims=True)  # columns of one length are far better conditioned
    scales[scales == 0] = 1
    powers /= scales
    fit = linalg.lstsq(powers.T, values if w is None else (lazy(values).T * weights).T, rcond)
    coefficients = fit.solution / (scales if values.ndim == 2 else scales[:, 0])
    if full:
        return coefficients, *fit[1:], default_cutoff(powers.shape, powers.dtype) if rcond is None else rcond
    if fit.rank < count:
        warnings.warn("polyfit: the fit is poorly conditioned", _RANK_WARNING, stacklevel=2)
    return (coefficients, _covariance(powers, scales, fit.residuals, values.ndim, cov)) if cov else coefficients


def _covariance(powers: NDArray, scales: NDArray, residuals: NDArray, ndim: int, kind: bool | str) -> NDArray:
    count, points = powers.shape
    if kind != "unscaled" and points <= count:
        raise ValueError(f"polyfit: {points} points leave nothing to scale the covariance of {count} coefficients by")
    root = linalg.inv(linalg.qr(powers.T, "r")) / scales
    unscaled = root @ root.T
    return (unscaled if ndim == 1 else unscaled[..., None]) * (
        1.0 if kind == "unscaled" else residuals / (points - count)
    )
