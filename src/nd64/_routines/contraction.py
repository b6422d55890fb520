"""`einsum`, as stacks of matrix products and lazy sums."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from nd64 import _core
from nd64._base.dtypes import at_least_single, kind_of, require_cast, result_type
from nd64._base.order import order_for
from nd64._lazy.array import lazy
from nd64._ops.conversion import asarray
from nd64._ops.elementwise import sqrt
from nd64._ops.products import contract
from nd64._ops.views import is_same_view
from nd64._routines.fusing import deferred
from nd64._routines.subscripts import Labels, cheapest_path, name_of, resolve, separate

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import DType, DTypeLike, Out

__all__ = ["einsum"]


_NO_LABEL = 2**63  # an outer product sums over an axis of extent 1
_FEWEST_SHARED_PRODUCTS = 1 << 24  # multiplications, from which it is worth making a weighted product symmetric


class _Factor(NamedTuple):
    """An array, perhaps a computed one, with a different label on each axis. No axis has extent 1."""

    array: NDArray
    labels: Labels

    def stride(self, label: int) -> int:
        return self.array.strides[self.labels.index(label)]

    def as_stored(self, labels: Iterable[int]) -> list[int]:
        return sorted(labels, key=lambda label: -abs(self.stride(label)))

    def view(self, labels: Sequence[int]) -> NDArray:
        """With its axes in that order, and one of extent 1 for each label that it lacks."""
        ordered = _core.permute(self.array, [self.labels.index(label) for label in labels if label in self.labels])
        return ordered[(*(slice(None) if label in self.labels else None for label in labels), ...)]


def _extents(arrays: Sequence[NDArray], inputs: Sequence[Labels]) -> dict[int, int]:
    extents: dict[int, int] = {}
    for x, labels in zip(arrays, inputs, strict=True):
        for label, extent in zip(labels, x.shape, strict=True):
            known = extents.get(label, 1)
            if extent != x.shape[labels.index(label)] or (1 not in (extent, known) and extent != known):
                raise ValueError(
                    f"einsum: {name_of(label)} has different extents in shapes {[x.shape for x in arrays]}"
                )
            extents[label] = extent if known == 1 else known
    return extents


def _as_factor(x: NDArray, labels: Labels) -> _Factor:
    """A repeated label is a diagonal. An axis of extent 1 is dropped, which is all that broadcasting takes."""
    extents = {label: extent for label, extent in zip(labels, x.shape, strict=True) if extent != 1}
    strides = [sum(step for own, step in zip(labels, x.strides, strict=True) if own == label) for label in extents]
    return _Factor(_core.strided(x, list(extents.values()), strides), tuple(extents))


def _summed(values: NDArray, labels: Sequence[int], kept: Collection[int], dtype: DType) -> _Factor:
    """`values` may be lazy, and stay so if there is nothing to sum."""
    axes = [axis for axis, label in enumerate(labels) if label not in kept]
    return _Factor(
        values.sum(axes, dtype) if axes else _core.readable(values), tuple(label for label in labels if label in kept)
    )


def _as_rows(factor: _Factor, labels: Iterable[int]) -> list[int]:
    """The labels in runs that can each be seen as one axis. The longest run is last, to be the rows of the matrices."""
    extents, runs = dict(zip(factor.labels, factor.array.shape, strict=True)), []  # type: ignore[var-annotated]
    for label in factor.as_stored(labels):
        if runs and factor.stride(runs[-1][-1]) == factor.stride(label) * extents[label]:
            runs[-1].append(label)
        else:
            runs.append([label])
    return [label for run in sorted(runs, key=lambda run: math.prod(map(extents.__getitem__, run))) for label in run]


def _product(a: _Factor, b: _Factor, kept: Labels, working: DType, dtype: DType) -> _Factor:
    """Of two factors, summed over the labels that are not `kept`, whose order is followed where it costs nothing."""
    a, b = (_summed(x.array, x.labels, {*kept, *other.labels}, working) for x, other in ((a, b), (b, a)))
    shared = set(a.labels) & set(b.labels)
    larger = max(a, b, key=lambda factor: factor.array.size)
    lies_across = set(a.labels) == set(b.labels) and set(larger.as_stored(shared)[-1:]) <= set(kept)
    if lies_across or (shared <= set(kept) and shared in (set(a.labels), set(b.labels))):
        labels = list(dict.fromkeys([*kept, *larger.labels, *shared]))
        labels = [label for label in labels if label in a.labels + b.labels]
        x, y = (one.astype(working, copy=False) for one in deferred(a.view(labels), b.view(labels)))
        return _summed(x * y, labels, kept, working)
    if kept and kept[-1] in set(a.labels) - shared:
        a, b = b, a
    batch, summed = [label for label in kept if label in shared], larger.as_stored(shared - set(kept)) or [_NO_LABEL]
    rows, cols = (_as_rows(x, set(x.labels) - shared) for x in (a, b))
    left, right = a.view(batch + rows + summed), b.view(batch + cols + summed)
    target = _core.empty("einsum", left.shape[: -len(summed)] + right.shape[len(batch) : -len(summed)], dtype)
    contract("einsum", target, left, right, len(batch), len(summed), working)
    return _Factor(target, (*batch, *rows, *cols))


def _with_weights_shared(factors: list[_Factor], working: DType) -> list[_Factor]:
    """A weighted Gram matrix is the plain one of rows scaled by the roots of the weights, which is half the work."""
    if len(factors) != 3 or kind_of(working) != "f":
        return factors
    weights, a, b = sorted(factors, key=lambda factor: factor.array.size)
    if not (is_same_view(a.array, b.array) and a.array.dtype == b.array.dtype):
        return factors
    common = {own for own, other in zip(a.labels, b.labels, strict=True) if own == other}
    is_large = a.array.size**2 >= _FEWEST_SHARED_PRODUCTS * weights.array.size
    if not (is_large and set(weights.labels) <= common and 0 <= weights.array.min() <= weights.array.max() < math.inf):
        return factors
    scaled = _core.readable(lazy(a.array).astype(working) * sqrt(weights.view(a.labels).astype(working)))
    return [_Factor(scaled, a.labels), _Factor(scaled, b.labels)]


def _kept(labels: set[int], later: Sequence[_Factor], output: Labels) -> Labels:
    """Those of the labels that are needed later, in the order of a factor that has just those, or the summed first."""
    needed = (label for factor in later for label in factor.labels if label not in output)
    kept = [label for label in (*dict.fromkeys(needed), *output) if label in labels]
    return tuple(next((factor.as_stored(kept) for factor in later if set(factor.labels) == set(kept)), kept))


def _contracted(factors: list[_Factor], output: Labels, path: Iterable[Sequence[int]], dtype: DType) -> _Factor:
    working = at_least_single(dtype)
    for step in path:
        result, *others = (factors.pop(position) for position in sorted(step, reverse=True))
        while others:
            other = others.pop()
            kept = _kept({*result.labels, *other.labels}, [*factors, *others], output)
            result = _product(other, result, kept, working, working if factors or others else dtype)
        factors.append(result)
    (result,) = factors
    return _summed(result.array, result.labels, output, dtype)


def einsum(
    *operands: Any,
    out: Out = None,
    dtype: DTypeLike | None = None,
    order: str = "K",
    casting: str = "safe",
    optimize: Any = True,
) -> NDArray:
    """A sum of products over labelled axes: `einsum("ij,jk->ik", a, b)` or `einsum(a, [0, 1], b, [1, 2], [0, 2])`.

    It is as accurate as `matmul` and `sum`. The operands are taken in pairs, in the cheapest order, unless `optimize`
    is a path from `einsum_path`. One operand with nothing to sum gives a view.
    """
    given, terms, result_term = separate(operands)
    arrays = [_core.readable(x) for x in given]
    inputs, output = resolve(terms, result_term, [x.ndim for x in arrays])
    extents = _extents(arrays, inputs)
    dtype = result_type(*arrays, *([] if out is None else [out])) if dtype is None else _core.dtype(dtype)
    for x in arrays:
        require_cast("einsum", x.dtype, dtype, casting)
    if any(x.size == 0 for x in arrays):
        return _core.deliver("einsum", _core.empty("einsum", [extents[label] for label in output], dtype, True), out)

    factors = list(map(_as_factor, arrays, inputs))
    if isinstance(optimize, list | tuple) and optimize[0] == "einsum_path":
        path = optimize[1:]
    else:
        factors = _with_weights_shared(factors, at_least_single(dtype))
        path = cheapest_path(
            tuple(factor.labels for factor in factors),
            tuple(label for label in output if extents[label] > 1),
            tuple(extents.items()),
        )
    result = _contracted(factors, output, path, dtype).view(output)
    if out is None and (_core.is_computed(result) or result.dtype != dtype):
        result = result.astype(dtype)
    return _core.deliver("einsum", result if out is not None else asarray(result, order=order_for(order, *arrays)), out)
