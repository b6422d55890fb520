"""A tensor that can be read by regions, as a lazy array."""

from collections.abc import Callable
from dataclasses import dataclass

from nd64._base.array import NDArray
from nd64._base.typing import DType
from nd64._lazy.array import Lazy, lazy
from nd64._lazy.foreign import Sliceable

from .tensor import ArrayTensor, Box, Header, Shape, reverse_axes


@dataclass
class _Slices(Sliceable):
    """Its axes are in the order in which they are stored, which is the one that cells are shaped for."""

    shape: Shape
    dtype: DType
    chunks: Shape | None
    concurrent: bool
    region: Callable[[Box], ArrayTensor]
    fortran: bool

    def __getitem__(self, box: Box) -> NDArray:
        part = self.region(box[::-1] if self.fortran else box)
        values = part.header.element.interpret(part.native())
        return reverse_axes(values) if self.fortran else values


def sliced(
    header: Header, region: Callable[[Box], ArrayTensor], chunks: Shape | None = None, *, concurrent: bool = False
) -> Lazy:
    """`chunks` are what is read whole in any case. With `concurrent`, several threads gain by reading at once."""
    if not header.shape or not header.size:
        return lazy(header.element.interpret(region(()).native()))
    shape = header.shape[::-1] if header.fortran else header.shape
    z = lazy(_Slices(shape, header.element.loaded_dtype, chunks, concurrent, region, header.fortran))
    return z.T if header.fortran else z
