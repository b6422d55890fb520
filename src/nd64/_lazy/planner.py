"""Deciding which parts of a graph run together, and which are worth keeping.

Demands go down from the result, the youngest node first, so a node is settled once and with all its uses known.
Views pass through elementwise operations to the leaves. Then the stages are made from the bottom up. Nothing recurses.
"""

from __future__ import annotations

import heapq
import math
from typing import TYPE_CHECKING, TypeAlias

from nd64 import _core
from nd64._lazy.foreign import Walk, aligned
from nd64._lazy.graph import Elementwise, Foreign, Node, Product, Stored, Term
from nd64._lazy.stages import Expression, Fetched, Given, Multiplied, Stage, Value
from nd64._lazy.view import Region, View, hull
from nd64._runtime.settings import config

if TYPE_CHECKING:
    from nd64._base.array import NDArray

_SMALL_BYTES = 8 << 20  # keeping so little costs less than the chance of computing it twice
_MOST_VIEWS = 9  # of one node that are each computed afresh: a 3 by 3 stencil's. Stencils of stencils multiply them
_FEWEST_REPEATS = 4  # by broadcasting, that make a small operation worth a pass of its own
_DEEPEST_NESTING = 4  # of computed products, each of which takes scratch and stack

Demands: TypeAlias = dict[tuple[Expression, View], Value]


def _size(region: Region) -> int:
    return math.prod(map(len, region))


def _is_small(node: Node, size: int) -> bool:
    return size * node.dtype.itemsize <= min(_SMALL_BYTES, _core.memory_limit() // 32)


def _reads(demands: Demands) -> int:
    """About how many of a node's elements would be computed, if it were not kept."""
    return sum(math.prod(view.shape) * (1 + expression.reread) for expression, view in demands)


def _as_matrices(node: Product, region: Region) -> tuple[Term, Term]:
    """The operands for a region of a product, as stacks with the same batch axes."""
    left, right, ranges = node.left, node.right, list(region)
    if len(right.view.shape) == 1:
        right = right.then(View.indexing(right.view.shape, (..., None)))
        ranges.append(range(1))
    if len(left.view.shape) == 1:
        left = left.then(View.indexing(left.view.shape, (None,)))
        ranges.insert(-1, range(1))
    *batch, rows, cols = ranges
    depth = range(left.view.shape[-1])
    left, right = (x.broadcast_to((*node.shape[: len(batch)], *x.view.shape[-2:])) for x in (left, right))
    return left.then(View.cropping((*batch, rows, depth))), right.then(View.cropping((*batch, depth, cols)))


def _transposed(matrices: Term) -> Term:
    last = len(matrices.view.shape) - 1
    return matrices.then(View.permutation(matrices.view.shape, [*range(last - 1), last, last - 1]))


class _Planner:
    def __init__(self, walk: Walk) -> None:
        self._walk = walk
        self._stages: list[Stage] = []  # each before those that it reads
        self._demands: dict[Node, Demands] = {}
        self._queue: list[tuple[int, Node]] = []
        self._room = _core.memory_room() // 4  # for what need not be kept

    def _demand(self, expression: Expression, term: Term) -> Value:
        if term.node not in self._demands:
            self._demands[term.node] = {}
            heapq.heappush(self._queue, (-term.node.serial, term.node))
        return self._demands[term.node].setdefault((expression, term.view), Value())

    def expression(self, term: Term, nesting: int = 0, reread: bool = False) -> Expression:
        kept = reread and not isinstance(term.node, Stored) and _is_small(term.node, math.prod(term.view.shape))
        stage = Expression(term.view.shape, kept=True) if kept else Expression(term.view.shape, nesting, reread)
        self._stages.append(stage)
        self._demand(stage, term)
        return stage

    def product(self, node: Product, region: Region, nesting: int, kept: bool) -> Multiplied:
        left, right = _as_matrices(node, region)
        self._walk = "lengthwise" if self._walk == "stored" else self._walk
        stage = Multiplied(tuple(map(len, region)), node.dtype, kept, [])
        self._stages.append(stage)
        sides = [(left, right.view.shape[-1])] + [(right, left.view.shape[-2])] * (right != _transposed(left))
        for operand, across in sides:  # each is read again for every block across the other
            stage.operands.append(self.expression(operand, 0 if kept else nesting + 1, across > _core.BLOCK_SIDE))
        return stage

    def _keeps_product(self, node: Product, region: Region, demands: Demands) -> bool:
        size, depth = _size(region), node.left.view.shape[-1]
        if _is_small(node, size) or max(expression.nesting for expression, _ in demands) >= _DEEPEST_NESTING:
            return True
        is_reread, nbytes = _reads(demands) >= 2 * size, size * node.dtype.itemsize
        if nbytes <= self._room and (is_reread or depth >= max(map(len, region[-2:]), default=0)):
            self._room -= nbytes
            return True
        return is_reread and depth > _core.BLOCK_SIDE and bool(config().spill_dir)

    def _keeps_elementwise(self, node: Elementwise, demands: Demands) -> bool:
        views = [view for _, view in demands]
        if len(views) > _MOST_VIEWS:
            return sum(view.distinct_size for view in views) >= _size(hull(views))
        is_repeated = any(math.prod(view.shape) >= _FEWEST_REPEATS * view.distinct_size for view in views)
        return is_repeated and _is_small(node, _size(hull(views)))

    def _inline(self, node: Elementwise, demands: Demands) -> None:
        operands = [x.broadcast_to(node.shape) if isinstance(x, Term) else x for x in node.operands]
        for (expression, view), value in demands.items():
            value.operation = node
            value.inputs = [self._demand(expression, x.then(view)) if isinstance(x, Term) else x for x in operands]
            expression.values.append(value)

    def _source(self, node: Node, demands: Demands) -> tuple[Stage, Region]:
        """A stage that has what is demanded of a node, and the region of the node that it has."""
        if isinstance(node, Stored):
            return Given(node.array), tuple(map(range, node.shape))
        region = hull([view for _, view in demands])
        if isinstance(node, Product):
            nesting = max(expression.nesting for expression, _ in demands)
            return self.product(node, region, nesting, self._keeps_product(node, region, demands)), region
        stage: Stage
        if isinstance(node, Foreign):
            region = aligned(node, region)
            stage = Fetched(node, region, self._walk)
        else:
            assert isinstance(node, Elementwise)
            view = View.cropping(region)
            stage = Expression(view.shape, kept=True)
            self._inline(node, {(stage, view): Value()})
        self._stages.append(stage)
        return stage, region

    def _settle(self, node: Node, demands: Demands) -> None:
        if isinstance(node, Elementwise) and not self._keeps_elementwise(node, demands):
            self._inline(node, demands)
            return
        source, region = self._source(node, demands)
        for (expression, view), value in demands.items():
            value.read = source, view.within(region)
            expression.values.append(value)

    def make_all_but_first(self) -> None:
        while self._queue:
            _, node = heapq.heappop(self._queue)
            self._settle(node, self._demands.pop(node))
        while len(self._stages) > 1:
            self._stages.pop().make()


def readable(term: Term, walk: Walk = "stored", target: NDArray | None = None) -> NDArray:
    """An array with the values of `term`, most often a computed one. `target` is where it will be copied to."""
    if 0 in term.view.shape:
        return _core.empty("lazy", term.view.shape, term.node.dtype)
    planner = _Planner(walk)
    result = planner.expression(term)
    planner.make_all_but_first()
    result.make(target)
    return result.array


def _multiply(node: Product, out: NDArray | None) -> NDArray:
    """A product that is wanted whole is an eager one, which may be a syrk."""
    planner = _Planner("stored")
    result = planner.product(node, tuple(map(range, node.shape)), 0, True)
    planner.make_all_but_first()
    result.make(out)
    return result.array


def compute(term: Term) -> NDArray:
    if isinstance(term.node, Product) and term.is_whole:
        return _multiply(term.node, None)
    return _core.copy(readable(term))


def write(term: Term, out: NDArray) -> None:
    """`out[...] = term`, to whose shape it is known to broadcast."""
    node = term.node
    if isinstance(node, Product) and term.is_whole and (node.shape, node.dtype) == (out.shape, out.dtype):
        _multiply(node, out)
    else:
        _core.assign(out, readable(term, target=out))
