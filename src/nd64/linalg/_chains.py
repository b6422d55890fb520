"""The product of a chain of matrices."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING

from nd64 import _core
from nd64._ops.products import dot

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Out


def _cheapest_cuts(sides: Sequence[int]) -> dict[tuple[int, int], tuple[int, int]]:
    """For the matrices from i up to j: the fewest multiplications that their product takes, and where to cut them."""
    best = dict.fromkeys(itertools.pairwise(range(len(sides))), (0, 0))
    for count in range(2, len(sides)):
        for i, j in enumerate(range(count, len(sides))):
            best[i, j] = min(
                (best[i, k][0] + best[k, j][0] + sides[i] * sides[k] * sides[j], k) for k in range(i + 1, j)
            )
    return best


def multi_dot(arrays: Sequence[ArrayLike], *, out: Out = None) -> NDArray:
    """The product of two matrices or more, in the cheapest order. The first and the last may be vectors."""
    chain = [_core.readable(x) for x in arrays]
    if len(chain) < 2 or (len(chain) > 2 and {x.ndim for x in chain[1:-1]} != {2}):
        raise ValueError(f"multi_dot: needs a chain of two matrices or more, not shapes {[x.shape for x in chain]}")
    first, last = (1 if x.ndim < 2 else x.shape[end] for x, end in ((chain[0], 0), (chain[-1], -1)))
    cuts = _cheapest_cuts([first, *(x.shape[0] if x.ndim else 1 for x in chain[1:]), last])

    def product(i: int, j: int, out: Out = None) -> NDArray:
        return chain[i] if j == i + 1 else dot(product(i, cuts[i, j][1]), product(cuts[i, j][1], j), out)

    return product(0, len(chain), out)
