"""Covariances and correlations, with no centred copy."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING

from nd64 import _core
from nd64._base.dtypes import finfo, float32, float64, is_inexact, real_dtype
from nd64._lazy.array import lazy
from nd64._ops.elementwise import clip, conj, isfinite, sqrt
from nd64._ops.products import gemm, syrk
from nd64._ops.views import broadcast_to, diagonal, squeeze
from nd64.linalg._stacks import adjoint, unread_or_array
from nd64.linalg._tree import doubled

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, DType, DTypeLike

SAMPLED_ROWS = 64


def column_means(operation: str, x: NDArray, shares: NDArray | None = None) -> NDArray:
    """In double precision. `shares` are weights that add up to 1."""
    wide = doubled(x.dtype)
    terms = x if shares is None else lazy(x).astype(wide) * shares[:, None]
    read_as = terms.dtype if is_inexact(terms.dtype) else wide
    return _core.reduce_as(operation, "sum", _core.readable(terms), 0, False, read_as, wide, average=shares is None)


def centred(operation: str, x: NDArray, working: DType, shares: NDArray | None = None) -> tuple[NDArray, NDArray]:
    """The mean of the rows, and the rows less it as a Lazy."""
    mean = column_means(operation, x, shares).astype(working)
    z = _core.as_array_or_lazy(lazy(x).astype(working) - mean)
    # Far from the origin, what the mean lost in rounding is not small beside the spread.
    if len(z) and (abs(mean) * finfo(working).eps ** 0.25 > abs(z[:SAMPLED_ROWS]).mean(axis=0)).any():
        z = z - column_means(operation, z, shares).astype(working)
    return mean, z


def scatter(z: NDArray, alpha: float) -> NDArray:
    """`alpha * z.H @ z`"""
    return gemm(adjoint(z), z, alpha=alpha) if z.dtype.kind == "c" else syrk(z, transpose=True, alpha=alpha)


def _observations(operation: str, name: str, x: ArrayLike, rowvar: bool) -> NDArray:
    """With a variable in each column."""
    x = unread_or_array(x)
    if x.ndim > 2:
        raise ValueError(f"{operation}: {name} needs one or two axes, not shape {x.shape}")
    return x[None][(slice(None), *[None] * (1 - x.ndim))].mT if x.ndim < 2 else x.mT if rowvar else x


def _weights(name: str, given: ArrayLike | None, count: int) -> NDArray:
    if given is None:
        return broadcast_to(1.0, (count,))
    weights = _core.asarray(given)
    if weights.shape != (count,):
        raise ValueError(f"cov: {name} needs one weight for each of {count} observations, not shape {weights.shape}")
    if count and weights.min() < 0:
        raise ValueError(f"cov: {name} cannot be negative")
    if name == "fweights" and is_inexact(weights.dtype) and (lazy(weights) % 1 != 0).any():
        raise TypeError("cov: fweights must be whole numbers")
    return weights


class _Sample:
    """The variables of one or two arrays, which are never joined."""

    def __init__(
        self, operation: str, x: ArrayLike, y: ArrayLike | None, rowvar: bool, dtype: DTypeLike | None
    ) -> None:
        self.operation = operation
        self.parts = [_observations(operation, "the data", part, rowvar) for part in (x, y) if part is not None]
        self.count = len(self.parts[0])
        if len(self.parts[-1]) != self.count:
            raise ValueError(f"{operation}: the arrays have {self.count} and {len(self.parts[-1])} observations")
        natural = _core.result_dtype(operation, *(part.dtype for part in self.parts), float32)
        self.dtype = doubled(natural) if dtype is None else _core.dtype(dtype)
        if not is_inexact(self.dtype) or (natural.kind == "c" and self.dtype.kind != "c"):
            raise TypeError(f"{operation}: a result of {self.dtype} cannot hold that of {natural}")
        self.working = _core.result_dtype(operation, natural, self.dtype)

    def centred(self, shares: NDArray | None = None) -> list[NDArray]:
        return [centred(self.operation, part, self.working, shares)[1] for part in self.parts]

    def products(self, parts: list[NDArray], freedom: float) -> NDArray:
        if not freedom > 0:
            warnings.warn(f"{self.operation}: there are no degrees of freedom", RuntimeWarning, stacklevel=3)
        alpha = 1 / freedom if freedom > 0 else 1
        if len(parts) == 1:
            total = scatter(parts[0], alpha)
        else:
            n, order = parts[0].shape[1], sum(part.shape[1] for part in parts)
            total = _core.empty(self.operation, (order, order), self.working)
            total[:n, :n], total[n:, n:] = (scatter(part, alpha) for part in parts)
            total[n:, :n] = adjoint(gemm(adjoint(parts[0]), parts[1], alpha=alpha, out=total[:n, n:]))
        if total.dtype.kind == "c":
            conj(total, out=total)  # NumPy conjugates the second factor
        return total if freedom > 0 else total / 0

    def result(self, total: NDArray) -> NDArray:
        return (squeeze(total, (0, 1)) if len(total) == 1 else total).astype(self.dtype, copy=False)


def cov(
    m: ArrayLike,
    y: ArrayLike | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: ArrayLike | None = None,
    aweights: ArrayLike | None = None,
    *,
    dtype: DTypeLike | None = None,
) -> NDArray:
    """NumPy's covariance matrix, of the rows of `m` and `y`, or of their columns unless `rowvar`.

    It is float64 unless another `dtype` is asked for. For float32 data, float32 takes half the time.
    """
    if ddof is not None and ddof != int(ddof):
        raise ValueError(f"cov: ddof must be a whole number, not {ddof}")
    sample, lost = _Sample("cov", m, y, rowvar, dtype), int(not bias) if ddof is None else ddof
    if fweights is None and aweights is None:
        return sample.result(sample.products(sample.centred(), sample.count - lost))
    reliabilities = _weights("aweights", aweights, sample.count)
    weights = lazy(_weights("fweights", fweights, sample.count)).astype(float64) * reliabilities
    if not (total := float(weights.sum())) > 0:
        raise ValueError(f"cov: the weights add up to {total}")
    shares = _core.as_array_or_lazy(weights / total)
    roots = sqrt(shares).astype(real_dtype(sample.working))[:, None]
    freedom = 1 - lost * float((shares * reliabilities).sum()) / total
    return sample.result(sample.products([z * roots for z in sample.centred(shares)], freedom))


def _in_range(z: NDArray) -> NDArray:
    peaks = abs(z).max(axis=0)
    return z / _core.apply("where", None, peaks > 0, peaks, 1)


def corrcoef(
    x: ArrayLike, y: ArrayLike | None = None, rowvar: bool = True, *, dtype: DTypeLike | None = None
) -> NDArray:
    """Pearson's correlations, with the arguments of `cov`. Those of a constant variable are NaN."""
    sample = _Sample("corrcoef", x, y, rowvar, dtype)
    parts, info = sample.centred(), finfo(sample.working)
    total = sample.products(parts, sample.count - 1)
    variances = diagonal(total).real
    if sample.count > 1 and not (isfinite(variances) & (variances > info.tiny / info.eps)).all():
        total = sample.products([_in_range(z) for z in parts], sample.count - 1)
    deviations = sqrt(diagonal(total).real)
    total /= lazy(deviations[:, None]) * deviations
    for part in (total.real, total.imag) if total.dtype.kind == "c" else (total,):
        clip(part, -1, 1, out=part)
    return sample.result(total)
