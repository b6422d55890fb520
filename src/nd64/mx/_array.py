"""MXNet's array class.

It holds an `nd64.NDArray` rather than being one, because the two disagree on what indexing, comparing and
reducing return, and nd64's functions rely on their own rules.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn, Self, TypeAlias

import numpy as np

import nd64 as nd
from nd64 import _core
from nd64._base.typing import Axes, DTypeLike

from ._context import Context, check_context, cpu
from ._scope import out_of_scope
from ._shapes import decode_shape, reduced_axes

_Function: TypeAlias = Callable[..., nd.NDArray]
_Operator: TypeAlias = Callable[["NDArray", Any], "NDArray"]


def _divide(a: nd.NDArray, b: nd.NDArray, out: nd.NDArray | None = None) -> nd.NDArray:
    """Integers give integers, rounded toward zero."""
    if nd.result_type(a, b).kind not in "iu":
        return nd.divide(a, b, out=out)
    return nd.add(a // b, ((a < 0) != (b < 0)) & (a % b != 0), out=out)


def _operator(function: _Function, *, reflected: bool = False, in_place: bool = False) -> _Operator:
    def method(self: NDArray, other: Any) -> Any:
        if not isinstance(other, NDArray) and not _core.is_operand(other):
            return NotImplemented
        own = self._values
        is_array = isinstance(other, NDArray | nd.NDArray)
        operand = unwrap(other) if is_array else nd.asarray(other, dtype=own.dtype)
        if in_place:
            function(own, operand, out=own)
            return self
        return NDArray(function(operand, own) if reflected else function(own, operand))

    return method


def _operators(function: _Function) -> tuple[_Operator, _Operator, _Operator]:
    return _operator(function), _operator(function, reflected=True), _operator(function, in_place=True)


def _comparison(function: _Function) -> Any:
    """It gives 0 and 1 in the dtype of the operands."""

    def compare(a: nd.NDArray, b: nd.NDArray) -> nd.NDArray:
        return function(a, b, out=nd.empty(nd.broadcast_shapes(a.shape, b.shape), dtype=nd.result_type(a, b)))

    return _operator(compare)


def _plain_key(key: Any) -> Any:
    """MXNet's index arrays are usually float32."""
    if isinstance(key, tuple):
        return tuple(map(_plain_key, key))
    if not isinstance(key, NDArray):
        return key
    return key._values.astype(nd.int64) if key._values.dtype.kind == "f" else key._values


def unwrap(x: Any) -> nd.NDArray:
    """An array of any kind as nd64's, sharing its memory."""
    return x._values if isinstance(x, NDArray) else nd.asarray(x)


def deliver(operation: str, result: nd.NDArray, out: NDArray | None) -> NDArray:
    """Honour an operator's `out=`."""
    wrapped = NDArray(result)
    if out is None:
        return wrapped
    _core.deliver(operation, wrapped._values, unwrap(out))
    return out


class NDArray:
    """An array under MXNet's rules, of any size. It has at least one axis, so a single value has shape (1,).

    `NDArray(x)` and `nd64.asarray(y)` convert from and to nd64's arrays without copying.
    """

    __slots__ = ("_values",)
    __array_priority__ = 1000.0  # so that a NumPy array on the left leaves the operator to us

    def __init__(self, values: Any) -> None:
        values = unwrap(values)
        self._values: nd.NDArray = values if values.ndim else values[None]

    @property
    def shape(self) -> tuple[int, ...]:
        """The extent of each axis."""
        return self._values.shape

    @property
    def size(self) -> int:
        """The number of elements."""
        return self._values.size

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return self._values.ndim

    @property
    def dtype(self) -> type:
        """NumPy's scalar type, such as `np.float32`."""
        scalar_type: type = self._values.dtype.type
        return scalar_type

    @property
    def stype(self) -> str:
        """Always "default", which means dense."""
        return "default"

    @property
    def context(self) -> Context:
        """Always `cpu(0)`."""
        return cpu()

    ctx = context

    @property
    def T(self) -> NDArray:
        """A copy with the axes reversed."""
        return self.transpose()

    def asnumpy(self) -> np.ndarray[Any, Any]:
        """A copy as a NumPy array. `np.asarray(x)` shares the memory instead."""
        return np.asarray(self._values.copy())

    def asscalar(self) -> Any:
        """The only element, as a NumPy scalar."""
        if self.size != 1:
            raise ValueError(f"asscalar: an array of shape {self.shape} is not a scalar")
        return np.asarray(self._values).flat[0]

    def wait_to_read(self) -> None:
        """Returns at once: an operation has finished when its call returns."""

    def as_in_context(self, context: Context) -> Self:
        """The array itself, since there is one device."""
        check_context("as_in_context", context)
        return self

    def astype(self, dtype: DTypeLike, copy: bool = True) -> NDArray:
        """The values in another dtype."""
        return NDArray(self._values.astype(dtype, copy=copy))

    def copy(self) -> NDArray:
        """A copy."""
        return NDArray(self._values.copy())

    __copy__ = copy

    def copyto(self, other: NDArray | Context) -> NDArray:
        """Copy into an array of the same shape, or to a new one on a device."""
        if isinstance(other, Context):
            return self.copy()
        if other.shape != self.shape:
            raise ValueError(f"copyto: shape {self.shape} does not match {other.shape}")
        other[:] = self
        return other

    def reshape(self, *codes: Any, shape: Sequence[int] | None = None, reverse: bool = False) -> NDArray:
        """A view. 0 keeps an axis, -1 infers one, -2 keeps the rest, -3 merges two, -4 splits one."""
        given = shape if shape is not None else codes[0] if len(codes) == 1 else codes
        return NDArray(self._values.reshape(decode_shape(_core.parse_shape("reshape", given), self.shape, reverse)))

    def flatten(self) -> NDArray:
        """A copy as a matrix with the same first axis."""
        return self.copy().reshape(0, -1)

    def transpose(self, *order: Any, axes: Sequence[int] | None = None) -> NDArray:
        """A copy with the axes in another order, by default the reverse."""
        return NDArray(self._values.transpose(*(axes or order)).copy())

    def expand_dims(self, axis: int) -> NDArray:
        """A copy with a new axis of extent 1."""
        return NDArray(nd.expand_dims(self._values, axis).copy())

    def squeeze(self, axis: Axes = None) -> NDArray:
        """A copy without axes of extent 1."""
        return NDArray(self._values.squeeze(axis).copy())

    def _reduce(self, function: _Function, axis: Axes, keepdims: bool, exclude: bool) -> NDArray:
        axes = reduced_axes(function.__name__, axis, self.ndim, exclude)
        return NDArray(function(self._values, axis=axes, keepdims=keepdims)).astype(self.dtype, copy=False)

    def sum(self, axis: Axes = None, keepdims: bool = False, exclude: bool = False) -> NDArray:
        """The sum along `axis`, or with `exclude` along the other axes, in the array's dtype."""
        return self._reduce(nd.sum, axis, keepdims, exclude)

    def prod(self, axis: Axes = None, keepdims: bool = False, exclude: bool = False) -> NDArray:
        """The product; see `sum`."""
        return self._reduce(nd.prod, axis, keepdims, exclude)

    def mean(self, axis: Axes = None, keepdims: bool = False, exclude: bool = False) -> NDArray:
        """The mean; see `sum`."""
        return self._reduce(nd.mean, axis, keepdims, exclude)

    def max(self, axis: Axes = None, keepdims: bool = False, exclude: bool = False) -> NDArray:
        """The largest value; see `sum`."""
        return self._reduce(nd.max, axis, keepdims, exclude)

    def min(self, axis: Axes = None, keepdims: bool = False, exclude: bool = False) -> NDArray:
        """The smallest value; see `sum`."""
        return self._reduce(nd.min, axis, keepdims, exclude)

    def _position(self, function: _Function, axis: int | None, keepdims: bool) -> NDArray:
        positions = function(self._values, axis=axis, keepdims=keepdims)
        usual = positions.astype(self.dtype)
        return NDArray(usual if (usual == positions).all() else positions)

    def argmax(self, axis: int | None = None, keepdims: bool = False) -> NDArray:
        """Where the largest value is: in the array's dtype, or in int64 if that would round the position."""
        return self._position(nd.argmax, axis, keepdims)

    def argmin(self, axis: int | None = None, keepdims: bool = False) -> NDArray:
        """Where the smallest value is; see `argmax`."""
        return self._position(nd.argmin, axis, keepdims)

    __add__, __radd__, __iadd__ = _operators(nd.add)
    __sub__, __rsub__, __isub__ = _operators(nd.subtract)
    __mul__, __rmul__, __imul__ = _operators(nd.multiply)
    __truediv__, __rtruediv__, __itruediv__ = _operators(_divide)
    __mod__, __rmod__, __imod__ = _operators(nd.remainder)
    __pow__, __rpow__, __ipow__ = _operators(nd.pow)
    __eq__, __ne__ = _comparison(nd.equal), _comparison(nd.not_equal)
    __lt__, __le__ = _comparison(nd.less), _comparison(nd.less_equal)
    __gt__, __ge__ = _comparison(nd.greater), _comparison(nd.greater_equal)

    def __hash__(self) -> int:
        return id(self)

    def __neg__(self) -> NDArray:
        return NDArray(-self._values)

    def __abs__(self) -> NDArray:
        return NDArray(abs(self._values))

    def __bool__(self) -> bool:
        return self.size > 0 and bool(self._values)

    def __int__(self) -> int:
        return int(self._values)

    def __float__(self) -> float:
        return float(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __iter__(self) -> Iterator[NDArray]:
        return map(NDArray, self._values)

    def __getitem__(self, key: Any) -> NDArray:
        return NDArray(self._values[_plain_key(key)])

    def __setitem__(self, key: Any, value: Any) -> None:
        if isinstance(value, NDArray):
            value = value._values.reshape(()) if value.size == 1 else value._values
        self._values[_plain_key(key)] = value

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        return self._values.__array__(dtype, copy)

    def __reduce__(self) -> tuple[Any, ...]:
        return NDArray, (self._values,)

    def __repr__(self) -> str:
        return f"\n{self._values}\n<NDArray {'x'.join(map(str, self.shape))} @{self.context}>"

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(out_of_scope(f"NDArray.{name}"))
