"""The lazy array class."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NoReturn, SupportsIndex

import numpy as np

from nd64 import _core
from nd64._base.methods import Methods
from nd64._lazy import foreign, planner
from nd64._lazy.formula import formula
from nd64._lazy.graph import Elementwise, Node, Product, Stored, Term
from nd64._lazy.view import View
from nd64._ops import resolution
from nd64._ops.views import broadcast_to

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import DType, DTypeLike, Out

_SCALARS = (bool, int, float, complex)


class Lazy(_core.Deferred, Methods["NDArray"]):
    """An expression with a shape and a dtype, whose values are computed a tile at a time when they are needed.

    Make one with `lazy`. Operators, elementwise functions, slices, transposes and `@` give another. Reductions,
    `top_k`, `syrk` and `save` stream it, and any other function computes it first. It cannot be changed.
    """

    __slots__ = ("_term",)
    __module__ = "nd64"
    _term: Term

    def compute(self, out: Out = None) -> NDArray:
        """The values, in a new array or in `out`, which may overlap the arrays that they are made from."""
        return planner.compute(self._term) if out is None else _core.deliver("compute", self, out)

    def __getitem__(self, key: Any, /) -> Lazy:
        key = key if isinstance(key, tuple) else (key,)
        if not _core.is_basic_key(broadcast_to(False, self.shape), tuple(key)):
            return self.compute()[key]  # type: ignore[return-value]
        return self._viewed(View.indexing(self.shape, key))

    def __setitem__(self, key: Any, value: Any, /) -> NoReturn:
        raise TypeError("a Lazy cannot be changed; use `where`, or compute it first")

    def __bool__(self) -> bool:
        return bool(self._if_single())

    def __int__(self) -> int:
        return int(self._if_single())

    def __float__(self) -> float:
        return float(self._if_single())

    def __complex__(self) -> complex:
        return complex(self._if_single())

    def __index__(self) -> int:
        return self._if_single().__index__()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        if copy is False:
            raise ValueError("a Lazy cannot become an array without a copy")
        return np.asarray(self.compute(), dtype)

    def __repr__(self) -> str:
        return f"Lazy({formula(self._term)}, shape={self.shape}, dtype={self.dtype})"

    def __format__(self, specification: str) -> str:
        return format(self._if_single(), specification) if specification else repr(self)

    def __copy__(self) -> Lazy:
        return self

    def __reduce_ex__(self, protocol: SupportsIndex, /) -> NoReturn:
        raise TypeError("a Lazy cannot be pickled or deep-copied; compute it, or save it")

    def _if_single(self) -> NDArray:
        """The values, or if there are several, a stand-in that a conversion will refuse as it would them."""
        return self.compute() if self.size == 1 else broadcast_to(_core.empty("lazy", (), self.dtype), self.shape)

    def _viewed(self, view: View) -> Lazy:
        return _wrap(self._term.then(view))

    # The rest is what the lower layers ask of a `_core.Deferred`.

    def _values(self) -> NDArray:
        return self.compute()

    def _readable(self, walk: foreign.Walk) -> NDArray:
        return planner.readable(self._term, walk)

    def _write_to(self, out: NDArray) -> None:
        planner.write(self._term, out)

    def _permuted(self, order: tuple[int, ...]) -> Lazy:
        return self._viewed(View.permutation(self.shape, order))

    def _broadcast(self, shape: tuple[int, ...]) -> Lazy:
        return self._viewed(View.broadcast(self.shape, shape))

    def _converted(self, name: str, dtype: DType) -> Lazy:
        """`name` is "astype" or "imag"."""
        if dtype == self.dtype:
            return self if name == "astype" else _zeros(self.shape, dtype)
        return whole(Elementwise(self.shape, dtype, name, (self._term,)))

    @staticmethod
    def _applied(name: str, given: tuple[Any, ...]) -> Lazy:
        operands = [x if type(x) in _SCALARS and (i or name != "where") else lazy(x) for i, x in enumerate(given)]
        terms = tuple(x._term if isinstance(x, Lazy) else x for x in operands)
        return whole(Elementwise(*resolution.elementwise(name, *operands), name, terms))

    @staticmethod
    def _multiplied(x1: Any, x2: Any, requested: DTypeLike | None) -> Lazy:
        left, right = lazy(x1), lazy(x2)
        shape, dtype = resolution.matmul(left, right, requested)
        if left.size == 0 or right.size == 0:
            return _zeros(shape, dtype)
        return whole(Product(shape, dtype, left._term, right._term))


def _wrap(term: Term) -> Lazy:
    z = Lazy.__new__(Lazy)
    z._outline("lazy", term.view.shape, term.node.dtype)
    z._term = term
    return z


def whole(node: Node) -> Lazy:
    return _wrap(Term(node, View.whole(node.shape)))


def _zeros(shape: tuple[int, ...], dtype: DType) -> Lazy:
    return lazy(broadcast_to(_core.empty("lazy", (), dtype, True), shape))


def lazy(x: Any, /) -> Lazy:
    """Start an expression that runs in one pass, without temporaries. `x` is read only when it runs.

    `x` is anything that `asarray` takes, or any object with `shape`, `dtype` and slicing, such as h5py's and Zarr's.
    """
    if isinstance(x, Lazy):
        return x
    if foreign.is_sliceable(x) or (isinstance(x, np.ndarray) and x.ndim > 0 and not x.dtype.isnative):
        return whole(foreign.as_leaf(x, x.dtype))
    array = _core.asarray(x)
    return whole(Stored(array.shape, array.dtype, array))
