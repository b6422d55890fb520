"""The class of the elementwise functions. What is beyond a plain call is done in `_routines/ufunc_*.py`."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

from nd64 import _core
from nd64._base import namespace

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike, Axes, DTypeLike, Out

Outs: TypeAlias = "Out | tuple[Out]"


class Ufunc:
    """An elementwise function, with the options and methods of NumPy's.

    The options are `where`, `dtype`, `casting` and `order`. Where `where` is false, a new result is zero.
    """

    nin: ClassVar[int]
    nout = 1

    def __init__(self, name: str, doc: str, compute: Callable[..., NDArray] | None = None, home: str = "nd64") -> None:
        """`compute(out, *operands)` is by default the row of that name in ops.h."""
        self.__name__, self.__qualname__, self.__doc__, self.__module__ = name, name, doc, home
        self._compute = compute or functools.partial(_core.apply, name)

    def __repr__(self) -> str:
        return f"<nd64 ufunc {self.__name__!r}>"

    def __reduce__(self) -> str:
        return self.__name__

    def _with_options(self, operands: tuple[ArrayLike, ...], out: Outs, options: dict[str, Any]) -> NDArray:
        result: NDArray = namespace.load("_routines.ufunc_options").call(self, operands, out, **options)
        return result

    def at(self, a: ArrayLike, indices: Any, b: ArrayLike | None = None, /) -> None:
        """Update `a[indices]` in place, once for each time that an element is indexed: `add.at` is a scatter-add."""
        namespace.load("_routines.ufunc_at").at(self, a, indices, b)


class Unary(Ufunc):
    nin = 1

    def __call__(self, x: ArrayLike, /, out: Outs = None, **options: Any) -> NDArray:
        return self._with_options((x,), out, options) if options or type(out) is tuple else self._compute(out, x)


class Binary(Ufunc):
    nin = 2

    def __call__(self, x1: ArrayLike, x2: ArrayLike, /, out: Outs = None, **options: Any) -> NDArray:
        if options or type(out) is tuple:
            return self._with_options((x1, x2), out, options)
        return self._compute(out, x1, x2)

    def _fold(self, method: str, *arguments: Any) -> NDArray:
        result: NDArray = getattr(namespace.load("_routines.ufunc_folds"), method)(self, *arguments)
        return result

    def outer(self, a: ArrayLike, b: ArrayLike, /, out: Outs = None, **options: Any) -> NDArray:
        """Apply to every pair of an element of `a` and one of `b`."""
        a, b = _core.as_array_or_lazy(a), _core.as_array_or_lazy(b)
        return self(a[(..., *[None] * b.ndim)], b, out, **options)

    def reduce(
        self,
        array: ArrayLike,
        axis: Axes = 0,
        dtype: DTypeLike | None = None,
        out: Out = None,
        keepdims: bool = False,
        initial: ArrayLike | None = None,
        where: ArrayLike = True,
    ) -> NDArray:
        """Combine the elements along an axis: `add.reduce` is `sum`."""
        return self._fold("reduce", array, axis, dtype, out, keepdims, initial, where)

    def accumulate(self, array: ArrayLike, axis: int = 0, dtype: DTypeLike | None = None, out: Out = None) -> NDArray:
        """The running results of `reduce`."""
        return self._fold("accumulate", array, axis, dtype, out)

    def reduceat(
        self, array: ArrayLike, indices: ArrayLike, axis: int = 0, dtype: DTypeLike | None = None, out: Out = None
    ) -> NDArray:
        """`reduce` from each index to the next, or to the end; just the element there, if the next is not larger."""
        return self._fold("reduceat", array, indices, axis, dtype, out)
