"""Least squares problems of any shape, none of which needs room for more than its solution and a few triangles."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

from nd64 import _core
from nd64._base.dtypes import finfo
from nd64._lazy.array import lazy
from nd64._ops.elementwise import conj, hypot, maximum
from nd64._ops.products import gemm, matmul
from nd64._ops.searching import count_nonzero
from nd64.linalg._norms import vector_norm
from nd64.linalg._stacks import adjoint, with_headroom
from nd64.linalg._svd import reduced_triplets, singular_values, whole_triplets
from nd64.linalg._systems import trsm
from nd64.linalg._tall import Shortening, has_headroom
from nd64.linalg._tree import is_tall, triangle

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import DType

_BAD_SIDES = "has NaN or infinity on its right-hand side"
_MOST_REFINEMENTS = 12  # each gains about two digits, even at the default cutoff
_ROUNDINGS = 4  # that computing a residual leaves in it
_ORDINARY_EXPONENT = 30  # within it, the intermediates of the wide problem are far from the ends of the range


class Penalty(NamedTuple):
    """What makes the solution unique."""

    cutoff: float  # for the singular values, relative to the largest
    damping: float  # the root of the ridge

    def rank(self, values: NDArray) -> int:
        return int(count_nonzero(values > self.cutoff * values[:1]))

    def divisors(self, values: NDArray) -> NDArray:
        """The singular values of the matrix with the ridge below it; infinite where they do not count."""
        damped = hypot(values, self.damping)
        return _core.apply("where", None, damped > self.cutoff * damped[:1], damped, math.inf)

    def scaled(self, scale: float) -> Penalty:
        return Penalty(self.cutoff, self.damping * scale)


class Minimum(NamedTuple):
    solution: NDArray
    values: NDArray
    rank: int
    distances: NDArray | None = None  # only of a matrix that is not wide

    def unscaled(self, a_scale: float, b_scale: float) -> Minimum:
        if a_scale == b_scale == 1:
            return self
        distances = None if self.distances is None else self.distances / b_scale
        return Minimum(self.solution * (a_scale / b_scale), self.values / a_scale, self.rank, distances)


def _by_triplets(working: DType, a: NDArray, b: NDArray, penalty: Penalty) -> Minimum:
    u, values, vh = reduced_triplets("lstsq", working, a)
    divisors = penalty.divisors(values)[:, None]
    weights = matmul(conj(u).mT, b) * (values[:, None] / divisors) / divisors
    return Minimum(matmul(conj(vh).mT, weights), values, penalty.rank(values))


def from_triangle(joint: NDArray, penalty: Penalty) -> Minimum:
    """Given the `triangle` of a matrix and its right-hand sides."""
    n = len(joint) - 1
    r, sides, distances = joint[:n, :n], joint[:n, n:], joint[n, n:].real
    if not penalty.damping:
        values = singular_values("lstsq", r.dtype, r)
        if penalty.rank(values) == n:
            return Minimum(trsm(r, sides, lower=False), values, n, distances)
    found = _by_triplets(r.dtype, r, sides, penalty)
    return found._replace(distances=hypot(distances, vector_norm(gemm(r, found.solution, sides, alpha=-1), axis=0)))


def _tall(working: DType, a: NDArray, b: NDArray, penalty: Penalty) -> Minimum:
    joint = triangle("lstsq", working, a, b)
    if has_headroom(joint):
        return from_triangle(joint, penalty)
    a, a_scale = with_headroom("lstsq", a, joint.dtype)
    b, b_scale = with_headroom("lstsq", b, joint.dtype, _BAD_SIDES)
    return from_triangle(triangle("lstsq", working, a, b), penalty.scaled(a_scale)).unscaled(a_scale, b_scale)


def _refined(a: NDArray, b: NDArray, u: NDArray, values: NDArray, penalty: Penalty, working: DType) -> NDArray | None:
    """Solves `(a @ a.H + ridge) @ z = b` for `x = a.H @ z`, given the left singular vectors, and so needs no Q.

    That is as accurate as with Q (Paige, 1973), but leaves a larger residual, which is solved for in turn. Parts of it
    that are mere rounding errors are left, since the square of the condition number would magnify them. None if
    that does not converge, as under a cutoff of about eps.
    """
    divisors, matrix = penalty.divisors(values)[:, None], _core.readable(a, "lengthwise")
    x = _core.empty("lstsq", (a.shape[1], b.shape[1]), working, True)
    rest, weights = matmul(conj(u).mT, b), _core.asarray(0.0)
    sizes = maximum(vector_norm(rest / divisors, axis=0) * divisors[0], vector_norm(b, axis=0))
    for _ in range(_MOST_REFINEMENTS):
        step = rest / divisors / divisors
        weights = weights + step
        gemm(adjoint(a), matmul(u, step).astype(working), x, out=x)
        rest = matmul(conj(u).mT, b - matmul(matrix, x)) - penalty.damping**2 * weights
        rest *= (abs(rest) > _ROUNDINGS * finfo(working).eps * sizes) & (divisors < math.inf)
        if not rest.any():
            return x
    return None


def _wide(working: DType, a: NDArray, b: NDArray, penalty: Penalty) -> Minimum | None:
    step = Shortening("lstsq", working, a.mT)
    u, values, _ = whole_triplets("lstsq", step.shorter.dtype, step.shorter.mT)
    b, b_scale = with_headroom("lstsq", b, u.dtype, _BAD_SIDES)
    units = vector_norm(b.astype(u.dtype), axis=0) + finfo(u.dtype).tiny
    exponent = math.frexp(max(float(values[0]) / step.scale, penalty.damping))[1] if step.scale == 1 else math.inf
    largest = math.frexp(finfo(working).max)[1] - 2
    scale = 1.0 if abs(exponent) <= _ORDINARY_EXPONENT else 2.0 ** -max(min(exponent, largest), -largest)
    scaled = a if scale == 1 else _core.as_array_or_lazy(lazy(a).astype(working) * scale)
    x = _refined(scaled, b / units, u, values * (scale / step.scale), penalty.scaled(scale), working)
    if x is None:
        return None
    x *= units * scale / b_scale
    return Minimum(x, values / step.scale, penalty.rank(values))


def minimize(working: DType, a: NDArray, b: NDArray, penalty: Penalty) -> Minimum:
    """`b` is a matrix that has columns."""
    m, n = a.shape
    if m >= n > 0:
        return _tall(working, a, b, penalty)
    if is_tall(a.mT) and (found := _wide(working, a, b, penalty)):
        return found
    (a, a_scale), (b, b_scale) = with_headroom("lstsq", a, working), with_headroom("lstsq", b, working, _BAD_SIDES)
    found = _by_triplets(working, a, _core.asarray(b), penalty.scaled(a_scale)).unscaled(a_scale, b_scale)
    return found if n else found._replace(distances=vector_norm(b, axis=0) / b_scale)
