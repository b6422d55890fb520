"""The streaming layer: a tensor is a header and a way to get its values in bounded blocks."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray as NumPyArray

from nd64._base.array import NDArray
from nd64._core import byteswap, is_contiguous, touch
from nd64._ops.blocks import blocks
from nd64._ops.conversion import asarray

from .elements import ELEMENTS, ByteOrder, Element
from .errors import quote

Shape: TypeAlias = tuple[int, ...]
Box: TypeAlias = tuple[slice, ...]  # axes that it leaves out are whole
Block: TypeAlias = NumPyArray[Any]
Container: TypeAlias = Literal["array", "list", "dict"]
Advance: TypeAlias = Callable[[int], object]  # is told of bytes that are done

BLOCK_BYTES = 8 << 20


@dataclass(frozen=True)
class Header:
    """What formats record about a tensor. `fortran` means that the first index varies fastest."""

    element: Element
    shape: Shape
    fortran: bool = False

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.element.itemsize

    @property
    def span(self) -> int:
        """What `nbytes` would be without the empty axes. Strides must be able to reach that far."""
        return math.prod(extent or 1 for extent in self.shape) * self.element.itemsize

    def arrange(self, flat: NDArray) -> NDArray:
        """View values in storage order as an array of this shape."""
        if self.fortran:
            return reverse_axes(flat.reshape(self.shape[::-1]))
        return flat.reshape(self.shape)


class Tensor(ABC):
    """Values that a writer can pull, wherever they are."""

    header: Header

    @abstractmethod
    def blocks(self) -> Iterator[Block]:
        """Yield the values in storage order, as contiguous 1-D arrays of the element's carrier.

        A block may be in either byte order, which its dtype tells. It is valid until the next is asked for.
        """

    @abstractmethod
    def in_c_order(self) -> "Tensor":
        """The same tensor, with blocks that follow C order."""

    def encoded(self, byteorder: ByteOrder) -> Iterator[memoryview]:
        """Yield the bytes that a file in `byteorder` holds."""
        wanted = self.header.element.stored_as(byteorder)
        for block in self.blocks():
            yield (block if block.dtype == wanted else _swapped(block)).view(np.uint8).data

    def boxes(self, chunk: Shape, byteorder: ByteOrder) -> Iterator[tuple[Box, Block]]:
        """Yield boxes of whole chunks, which are runs in C order. The values are valid until the next are asked for."""
        elements = math.prod(chunk) * max(2 * BLOCK_BYTES // (math.prod(chunk) * self.header.element.itemsize), 1)
        buffer = np.empty(min(elements, self.header.size), self.header.element.stored_as(byteorder))
        stream, rest = self.in_c_order().encoded(byteorder), memoryview(b"")
        for box in blocks(self.header.shape, elements):
            shape = [part.stop - part.start for part in box]
            values = buffer[: math.prod(shape)]
            unfilled = values.view(np.uint8).data
            while unfilled:
                rest = rest or next(stream)
                count = min(len(rest), len(unfilled))
                unfilled[:count] = rest[:count]
                rest, unfilled = rest[count:], unfilled[count:]
            yield box, values.reshape(shape)
        next(stream, None)  # a checksum is verified at the end


class ArrayTensor(Tensor):
    """An array in any layout. `swapped` means that its bytes are not in the order its dtype claims."""

    def __init__(self, element: Element, carried: NDArray, *, swapped: bool = False, fortran: bool = False):
        self.header = Header(element, tuple(carried.shape), fortran)
        self._carried = carried
        self._swapped = swapped

    @classmethod
    def of(cls, value: object) -> "ArrayTensor":
        """Wrap anything that `asarray` accepts, copying no array, not even one in the other byte order."""
        swapped = False
        if isinstance(value, np.ndarray) and not value.dtype.isnative:
            value, swapped = value.view(value.dtype.newbyteorder()), True
        array = asarray(value)
        element = ELEMENTS[array.dtype.name]
        carried = array.view(element.carrier) if element.is_small_float else array
        return cls(element, carried, swapped=swapped, fortran=_is_transposed(array))

    def in_c_order(self) -> Tensor:
        return ArrayTensor(self.header.element, self._carried, swapped=self._swapped)

    def native(self) -> NDArray:
        """The carried values in this host's byte order."""
        if not self._swapped:
            return self._carried
        result = self._carried.copy()
        byteswap(result, result)
        return result

    def blocks(self) -> Iterator[Block]:
        if self.header.size == 0:
            return
        # Without its axes of length one, any array is within the rank that old NumPy can view.
        array = self._carried.reshape(tuple(extent for extent in self.header.shape if extent != 1) or (1,))
        for piece in _pieces(reverse_axes(array) if self.header.fortran else array):
            if not np.asarray(piece).flags.c_contiguous:
                piece = piece.copy()
            touch(piece)
            block = np.asarray(piece).ravel()
            yield block.view(block.dtype.newbyteorder()) if self._swapped else block


@dataclass
class Zeros(Tensor):
    """Values for which a writer only sets aside space in the file called `file_name`."""

    header: Header
    file_name: str

    def blocks(self) -> Iterator[Block]:
        zero = np.zeros((), self.header.element.carrier)
        return ArrayTensor.of(np.broadcast_to(zero, self.header.size)).blocks()

    def in_c_order(self) -> Tensor:
        return self


@dataclass(frozen=True)
class Bundle:
    """What is to be saved. `names` is empty if there are none; None is MXNet's uninitialised array."""

    container: Container
    names: list[str]
    tensors: Sequence[Tensor | None]

    def label(self, position: int) -> str:
        return tensor_label(self.names[position] if self.names else position)

    @property
    def nbytes(self) -> int:
        return sum(tensor.header.nbytes for tensor in self.tensors if tensor is not None)

    def named(self) -> dict[str, Tensor]:
        """The tensors for a format that needs names; unnamed ones are numbered as NumPy does it."""
        names = self.names or numbered_names(len(self.tensors))
        return {name: tensor for name, tensor in zip(names, self.tensors, strict=True) if tensor is not None}


def checked_metadata(metadata: Mapping[str, str] | None) -> dict[str, str]:
    for key, value in (metadata or {}).items():
        if not isinstance(key, str) or not isinstance(value, str):
            raise TypeError(f"save: metadata maps strings to strings, not {quote(key)} to {quote(value)}")
    return dict(metadata or {})


def numbered_names(count: int) -> list[str]:
    return [f"arr_{position}" for position in range(count)]


def tensor_label(key: str | int) -> str:
    """How messages refer to a tensor, given its name or position."""
    return f"tensor {quote(key)}"


def ranges_of(box: Box, shape: Shape) -> list[range]:
    return [range(extent)[box[axis]] if axis < len(box) else range(extent) for axis, extent in enumerate(shape)]


def reverse_axes(array: NDArray) -> NDArray:
    return array.T if array.ndim > 1 else array


def _is_transposed(array: NDArray) -> bool:
    """Whether the array is contiguous in Fortran order and not in C order."""
    return array.size > 0 and is_contiguous(array, True) and not is_contiguous(array)


def _pieces(array: NDArray) -> Iterator[NDArray]:
    """Cut an array into views of at most a block each, in C order."""
    rows = BLOCK_BYTES // (array.nbytes // array.shape[0])
    for start in range(0, array.shape[0], max(rows, 1)):
        if rows:
            yield array[start : start + rows]
        else:
            yield from _pieces(array[start])


def _swapped(block: Block) -> Block:
    raw = block.view(block.dtype.newbyteorder("="))
    result = np.empty_like(raw)
    byteswap(asarray(raw), asarray(result))
    return result
