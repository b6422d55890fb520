"""Names for what the public functions accept."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol, SupportsIndex, TypeAlias, Union

import numpy as np

if TYPE_CHECKING:
    from nd64._core import Array, Operand

Scalar: TypeAlias = bool | int | float | complex
Out: TypeAlias = Union["Array", "np.ndarray[Any, Any]", None]
ArrayLike: TypeAlias = Union["Operand", "np.ndarray[Any, Any]", np.generic, Scalar, Sequence[Any]]
DType: TypeAlias = "np.dtype[Any]"
DTypeLike: TypeAlias = Union["np.dtype[Any]", type, str]
Shape: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Axes: TypeAlias = int | Sequence[int] | None
Device: TypeAlias = Literal["cpu"]


class Shaped(Protocol):
    """Anything with a shape and a dtype, whether or not it has values."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> DType: ...
