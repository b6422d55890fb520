"""Tensors that are in a file and have not been read yet."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np

from nd64._base.array import NDArray
from nd64._core import read_into, view_bytes
from nd64._lazy.array import Lazy, lazy
from nd64._ops.creation import empty
from nd64._runtime.settings import format_size
from nd64.io._files.source import MapMode, Source
from nd64.io._tensors.elements import ByteOrder, Element
from nd64.io._tensors.errors import FormatError, quote
from nd64.io._tensors.limits import MAX_ARRAY_BYTES, MAX_EXPANDED_BYTES, MAX_RANK
from nd64.io._tensors.slices import sliced
from nd64.io._tensors.tensor import BLOCK_BYTES, Advance, ArrayTensor, Block, Box, Header, Shape, Tensor

# Long enough to keep every thread reading, short enough for the progress bar to move.
_SLAB_BYTES = 256 << 20


def unwatched(nbytes: int) -> None:
    """Stands in for `Advance` where nobody follows the progress."""


def checked_header(
    source: Source, label: str, element: Element, shape: Sequence[int], *, fortran: bool = False
) -> Header:
    """Build a header from a file's claims, refusing a shape that no array can have."""
    check_rank(source, label, len(shape))
    header = Header(element, tuple(shape), fortran and len(shape) > 1)
    if min(shape, default=0) < 0 or header.span > MAX_ARRAY_BYTES:
        raise source.error(f"{label} has the impossible shape {quote(header.shape)}")
    return header


def check_rank(source: Source, label: str, rank: int) -> None:
    if not 0 <= rank <= MAX_RANK:
        raise source.error(f"{label} has rank {rank}; the limit is {MAX_RANK}")


class Stored(Tensor):
    """A tensor in a file.

    Attributes:
        storage: Says in a word how its values are encoded.
        divisible: Whether any region can be read alone, at a cost in proportion, so that workers can share the tensor.
        chunks: The shape of what is read whole for any of its elements.
    """

    storage: str
    divisible = False
    chunks: Shape | None = None

    def __init__(self, source: Source, label: str, header: Header, byteorder: ByteOrder = "little") -> None:
        self.source = source
        self.label = label
        self.header = header
        self.byteorder = byteorder

    def read(self, advance: Advance = unwatched) -> NDArray:
        """Read the values into a new native array of the element's carrier."""
        return self.header.arrange(self._read_flat(advance))

    def _read_flat(self, advance: Advance) -> NDArray:
        flat = empty((self.header.size,), dtype=self.header.element.carrier)
        start = 0
        for block in self.blocks():
            flat[start : start + block.size] = block
            start += block.size
            advance(block.nbytes)
        return flat

    def verify(self, advance: Advance = unwatched) -> None:
        """Raise FormatError if reading would."""
        for block in self.blocks():
            advance(block.nbytes)

    def in_c_order(self) -> Tensor:
        return _Reordered(self) if self.header.fortran else self

    def region(self, box: Box) -> ArrayTensor:
        """The values in a box. Here that costs reading them all; a kind of tensor that can seek does better."""
        return ArrayTensor(self.header.element, self.read()[box])

    def lazy(self) -> Lazy:
        """The values as an array that outlives the open file. Here they are read at once, as in `region`."""
        return lazy(self.header.element.interpret(self.read()))

    def _by_regions(self) -> Lazy:
        self.source.keep()
        return sliced(self.header, self.region, self.chunks, concurrent=self.divisible)

    @property
    def base(self) -> "Stored":
        """What is read or mapped to load this tensor. Several may be views of one."""
        return self

    def within(self, base: NDArray) -> NDArray:
        return base

    def why_not_mappable(self) -> str | None:
        """Why the bytes in the file are not the bytes of its array."""
        return f"its storage is {self.storage}"

    def _check_expansion(self, advice: str = "") -> None:
        if self.header.nbytes > MAX_EXPANDED_BYTES:
            size, limit = format_size(self.header.nbytes), format_size(MAX_EXPANDED_BYTES)
            raise self.source.error(f"{self.label} would expand to {size}; the limit is {limit}{advice}")


class Raw(Stored):
    """Values that lie in the file as they would in memory, apart from byte order."""

    storage = "raw"
    divisible = True

    def __init__(
        self, source: Source, label: str, header: Header, offset: int, byteorder: ByteOrder = "little"
    ) -> None:
        super().__init__(source, label, header, byteorder)
        source.require(offset, header.nbytes, label)
        self.offset = offset

    @property
    def end(self) -> int:
        return self.offset + self.header.nbytes

    @property
    def swapped(self) -> bool:
        return not self.header.element.stored_as(self.byteorder).isnative

    def blocks(self) -> Iterator[Block]:
        dtype = self.header.element.stored_as(self.byteorder)
        buffer = np.empty(min(BLOCK_BYTES, self.header.nbytes), np.uint8)
        for offset in range(self.offset, self.end, BLOCK_BYTES):
            block = buffer[: self.end - offset]
            self.source.read_into(block.data, offset)
            yield block.view(dtype)

    def _read_flat(self, advance: Advance) -> NDArray:
        flat = empty((self.header.size,), dtype=self.header.element.carrier)
        step = _SLAB_BYTES // flat.itemsize
        with self.source.descriptor() as fd:
            for start in range(0, flat.size, step):
                slab = flat[start : start + step]
                try:
                    read_into(slab, fd, self.source.start + self.offset + start * flat.itemsize, self.swapped)
                except EOFError:
                    raise self.source.shrunk() from None
                advance(slab.nbytes)
        return flat

    def view(self, mode: MapMode) -> NDArray:
        """Map the values as the element's carrier, without swapping them."""
        header = self.header
        if header.size == 0:
            return self.read()
        buffer = self.source.mapping(mode)
        return view_bytes(buffer, self.source.start + self.offset, header.shape, header.element.carrier, header.fortran)

    def region(self, box: Box) -> ArrayTensor:
        return ArrayTensor(self.header.element, self.view("r")[box], swapped=self.swapped)

    def lazy(self) -> Lazy:
        mapped = self.view("r")  # the source holds the mapping, so it needs no descriptor later
        if self.why_not_mappable():
            return sliced(self.header, lambda box: Raw.region(self, box))
        return lazy(self.header.element.interpret(mapped))

    def why_not_mappable(self) -> str | None:
        if self.swapped:
            return f"it is {self.byteorder}-endian and this host is not"
        return f"{self.header.element.name} needs ml_dtypes" if self.header.element.dtype is None else None


class _Reordered(Tensor):
    """A Fortran-ordered tensor on its way to a format that knows only C order."""

    def __init__(self, stored: Stored) -> None:
        self.header = Header(stored.header.element, stored.header.shape)
        self._stored = stored

    def blocks(self) -> Iterator[Block]:
        return self._stored.region(()).blocks()

    def in_c_order(self) -> Tensor:
        return self


class Unsupported:
    """An entry that is no numeric array, or of a type that nd64 lacks. It is an error only when it is asked for."""

    def __init__(self, source: Source, label: str, dtype: str, shape: Sequence[int], reason: str) -> None:
        self.source = source
        self.dtype = dtype
        self.shape = tuple(shape)
        self.problem = f"{label} {reason}"

    @classmethod
    def unopened(cls, source: Source, label: str, error: FormatError) -> Self:
        """One of many separate entries, which is damaged or leads where we do not follow."""
        return cls(source, label, "unknown", (), f"cannot be opened: {str(error).removeprefix(source.name + ': ')}")
