"""The leading singular triplets of a matrix, and its principal components."""

from __future__ import annotations

import math
import operator
from typing import TYPE_CHECKING, NamedTuple

from numpy.linalg import LinAlgError

from nd64 import _core
from nd64._base.dtypes import finfo
from nd64._lazy.array import lazy
from nd64._ops.elementwise import conj, sign
from nd64._ops.indexing import take_along_axis
from nd64._ops.products import gemm, matmul
from nd64._ops.views import diagonal, flip
from nd64.linalg._covariance import SAMPLED_ROWS, centred, scatter
from nd64.linalg._decompositions import SVDResult, eigh
from nd64.linalg._lanczos import MOST_BLOCKS, Operator, block_size, iterated_triplets
from nd64.linalg._norms import vector_norm
from nd64.linalg._stacks import adjoint, dtypes_for, in_columns, real_result, unread_or_array
from nd64.linalg._svd import Triplets, reduced_triplets, whole_triplets
from nd64.linalg._tall import Shortening
from nd64.linalg._tree import core_dtype, is_tall

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, DType, Out

# Costs for each element of the matrix, where a Gram matrix costs as much as the short side is long.
_ROUND_COST = 5  # for each vector of a block,
_MEMORY_BOUND_BLOCK = 24  # of which fewer are no quicker
_FETCH_COST = 600  # of unpacking a store twice in a round
_TREE_COST = 3
_CUBIC_COST = 20  # of the square problem that remains

# How far the mean may be, as a multiple of the spread, for products to be taken of the data as it is. Their errors grow
# by that factor in an iteration, and by its square in a covariance.
_NEAR_THE_ORIGIN = 64
_NEAR_IN_EACH_COLUMN = 4

_USUAL_ROUNDS = 8
_MOST_ROUNDS = 500
_COPIES_OF_SQUARE = 8  # that the direct methods hold


class PCAResult(NamedTuple):
    """`components` are orthonormal rows, in descending order of the `variances` along them."""

    mean: NDArray
    components: NDArray
    variances: NDArray

    def transform(self, y: ArrayLike, /, *, out: Out = None) -> NDArray:
        """The coordinates of a point, or of rows of points, along the components. It makes no centred copy."""
        points = lazy(y)
        if points.shape[-1:] != self.mean.shape:
            raise ValueError(f"transform: needs points of {len(self.mean)} coordinates, not shape {points.shape}")
        return lazy(matmul(points - self.mean, conj(self.components).T)).compute(out)


def _iterated(operation: str, working: DType, x: Operator, k: int, seed: int, direct_cost: float) -> Triplets | None:
    """None where a direct method of that cost would be quicker."""
    short, block = min(x.shape), block_size(k, working)
    affordable = direct_cost / (_ROUND_COST * max(block, _MEMORY_BOUND_BLOCK) + _FETCH_COST * x.is_fetched)
    if _COPIES_OF_SQUARE * short**2 * working.itemsize > max(_core.memory_room(), 64 << 20):
        affordable = math.inf
    if short < (MOST_BLOCKS + 1) * block or affordable < _USUAL_ROUNDS:
        return None

    def is_worthwhile(rounds: int, to_come: float) -> bool:
        if affordable == math.inf and rounds == _MOST_ROUNDS:
            raise LinAlgError(f"{operation}: did not converge in {rounds} rounds; a larger k converges in fewer")
        return rounds < 3 or affordable == math.inf or (rounds < affordable and to_come < 2 * affordable)

    return iterated_triplets(operation, working, x, k, seed, is_worthwhile)


def _direct_cost(x: NDArray) -> float:
    short, long = sorted(x.shape)
    return short * (_TREE_COST + _CUBIC_COST * short / long)


def _right_side(operation: str, working: DType, x: NDArray, k: int) -> tuple[NDArray, NDArray]:
    """Of a tall matrix, in one pass."""
    step = Shortening(operation, working, x)
    _, values, vh = whole_triplets(operation, step.shorter.dtype, step.shorter)
    return values[:k] / step.scale, vh[:k]


def _direct(operation: str, working: DType, x: NDArray, k: int) -> Triplets:
    if is_tall(x.mT):
        u, values, vh = _direct(operation, working, x.mT, k)
        return vh.mT, values, u.mT
    if not is_tall(x):
        u, values, vh = whole_triplets(operation, working, x)
        return u[:, :k].copy(), values[:k], vh[:k]
    _, vh = _right_side(operation, working, x, k)
    u, values, turn = reduced_triplets(operation, working, gemm(x, adjoint(vh.astype(working)), dtype=working))
    return u, values, matmul(turn, vh)


def _signs(vh: NDArray) -> NDArray:
    """Dividing by them makes each row's largest element positive, so that the method does not show."""
    return sign(take_along_axis(vh, abs(vh).argmax(axis=1, keepdims=True)))


def _check(operation: str, shape: tuple[int, ...], k: int | None) -> int:
    if len(shape) != 2:
        raise LinAlgError(f"{operation}: needs a single matrix, not shape {shape}")
    k = min(shape) if k is None else operator.index(k)
    if not 0 <= k <= min(shape):
        raise ValueError(f"{operation}: k is {k}, but a matrix of shape {shape} has {min(shape)} components")
    return k


def truncated_svd(x: ArrayLike, /, k: int, *, seed: int = 0) -> SVDResult:
    """The `k` largest singular values of a matrix, with their vectors.

    If that is quicker, they are iterated from a random start, until each `x.H @ u - s * v` is shorter than `s * 2**-12`
    in single precision or `s * 2**-22` in double, plus 16 eps of the largest value.
    """
    x = unread_or_array(x)
    k, (dtype, working) = _check("truncated_svd", x.shape, operator.index(k)), dtypes_for("truncated_svd", x)
    if k == 0:
        u, values, vh = (_core.empty("truncated_svd", shape, dtype) for shape in ((len(x), 0), 0, (0, x.shape[1])))
        return SVDResult(u, real_result(values.real, dtype), vh)
    found = _iterated("truncated_svd", working, Operator(x), k, seed, _direct_cost(x))
    u, values, vh = found or _direct("truncated_svd", working, x, k)
    signs = _signs(vh)
    u *= signs.T
    u, vh = (in_columns("truncated_svd", part, dtype) for part in (u, vh / signs))
    return SVDResult(u, real_result(values, dtype), vh)


def _eigenpairs(covariance: NDArray, k: int, seed: int) -> tuple[NDArray, NDArray]:
    """The leading ones, with the vectors' adjoints as rows."""
    n = len(covariance)
    if found := _iterated("pca", covariance.dtype, Operator(covariance), k, seed, _CUBIC_COST * n / 2):
        return found[1:]
    values, vectors = eigh(covariance.astype(core_dtype(n, covariance.dtype), copy=False))
    return flip(values)[:k], conj(flip(vectors, axis=1)[:, :k]).T


def _covariance(x: NDArray, mean: NDArray, z: NDArray) -> tuple[NDArray, NDArray]:
    """With the mean squares to which its errors are in proportion. Near the origin, centring the result is quicker."""
    alpha = 1 / (len(z) - 1)
    is_near = x.dtype == z.dtype and (abs(mean) <= _NEAR_IN_EACH_COLUMN * abs(z[:SAMPLED_ROWS]).mean(axis=0)).all()
    moments = scatter(x if is_near else z, alpha)
    return moments - scatter(mean[None], alpha * len(z)) if is_near else moments, diagonal(moments).real


def _from_covariance(covariance: NDArray, by_column: NDArray, k: int, seed: int) -> tuple[NDArray, NDArray] | None:
    """None unless each variance stands well above the errors of the covariance matrix, which squares the condition."""
    info = finfo(covariance.dtype)
    if not info.tiny / info.eps**2 < float(by_column.max()) < info.max / len(by_column):
        return None
    variances, components = _eigenpairs(covariance, k, seed)
    of_products = matmul(abs(components) ** 2, by_column) * info.eps**0.4
    of_solver = float(variances[0]) * finfo(components.dtype).eps ** 0.4
    return (variances, components) if (variances > of_products + of_solver).all() else None


def _principal(x: NDArray, mean: NDArray, z: NDArray, k: int, seed: int) -> tuple[NDArray, NDArray]:
    """The variances and the components. `z` is `x` less its mean."""
    m, n = z.shape
    is_near = vector_norm(mean) <= _NEAR_THE_ORIGIN * vector_norm(z[:SAMPLED_ROWS], axis=1).min()
    direct_cost = n * (1 + n / m) if m >= n else _direct_cost(z)
    found = _iterated("pca", z.dtype, Operator(x, mean) if is_near else Operator(z), k, seed, direct_cost)
    if not found and m > n and (quick := _from_covariance(*_covariance(x, mean, z), k, seed)):
        return quick
    if found:
        _, values, components = found
    elif is_tall(z):
        values, components = _right_side("pca", z.dtype, z, k)
    else:
        _, values, components = _direct("pca", z.dtype, z, k)
    return (values / math.sqrt(m - 1)) ** 2, components


def check_pca(shape: tuple[int, ...], dtype: DType, k: int | None) -> tuple[int, DType]:
    """The number of components, and the dtype of the results."""
    k = _check("pca", shape, k)
    if shape[0] < 2:
        raise ValueError(f"pca: needs at least two rows to have a variance, not shape {shape}")
    return k, dtypes_for("pca", dtype)[1]


def as_components(mean: NDArray, variances: NDArray, components: NDArray) -> PCAResult:
    signed = components / _signs(components) if components.size else components
    return PCAResult(mean, _core.copy(signed, mean.dtype, True), real_result(variances, mean.dtype).copy())


def pca(x: ArrayLike, /, k: int | None = None, *, seed: int = 0) -> PCAResult:
    """The first `k` principal components of the rows of a matrix, or all of them. It makes no centred copy.

    The variances are divided by rows - 1, and each component's largest element is positive. The results are at least
    float32. `seed` is for `truncated_svd`'s iteration, which a matrix with thousands of columns gets.
    """
    x = unread_or_array(x)
    k, working = check_pca(x.shape, x.dtype, k)
    mean, z = centred("pca", x, working)
    if k == 0:
        return as_components(mean, mean.real[:0], _core.empty("pca", (0, len(mean)), working))
    return as_components(mean, *_principal(x, mean, z, k, seed))
