"""A storage, and a tensor as a view of one."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nd64._base.array import NDArray
from nd64._core import strided
from nd64._lazy.array import Lazy, lazy
from nd64.io._files.source import Source
from nd64.io._interface.stored import Raw, Stored, unwatched
from nd64.io._tensors.elements import ELEMENTS, Element
from nd64.io._tensors.errors import quote
from nd64.io._tensors.slices import sliced
from nd64.io._tensors.tensor import Advance, ArrayTensor, Block, Box, Header

from .pickled import Name, Record

_DTYPES = {
    **{"Double": "float64", "Float": "float32", "Half": "float16", "BFloat16": "bfloat16", "Bool": "bool"},
    **{"Long": "int64", "Int": "int32", "Short": "int16", "Char": "int8", "Byte": "uint8", "Untyped": "uint8"},
    **{"ComplexDouble": "complex128", "ComplexFloat": "complex64"},
    **{"QInt8": "int8", "QUInt8": "uint8", "QInt32": "int32", "QUInt4x2": "uint8", "QUInt2x4": "uint8"},
}


def is_count(value: object) -> bool:
    return type(value) is int and 0 <= value < 1 << 63


class Storage(NamedTuple):
    key: str
    kind: str
    count: int  # type: ignore[assignment]
    start: int  # early releases could refer to a part

    @classmethod
    def of(cls, source: Source, reference: object) -> "Storage | None":
        """None for a reference to anything else."""
        match reference:
            case Record("reference", ("storage", Name(name), str(key), _, count, *rest)) if is_count(count):
                kind = name.rpartition(".")[2].lstrip("_").removesuffix("Storage")
                if kind not in _DTYPES:
                    raise source.error(f"it has a storage of the unknown type {quote(name)}")
                match rest:
                    case [] | [None]:
                        return cls(key, kind, count, 0)
                    case [(_, start, _)] if is_count(start):
                        return cls(key, kind, count, start)
        return None

    @property
    def element(self) -> Element:
        return ELEMENTS[_DTYPES[self.kind]]

    @property
    def nbytes(self) -> int:
        return self.count * self.element.itemsize


def is_dense(shape: Sequence[int], strides: Sequence[int]) -> bool:
    """In C order."""
    step = 1
    for extent, stride in zip(reversed(shape), reversed(strides), strict=True):
        if extent != 1 and stride != step:
            return False
        step *= extent
    return True


class Strided(Stored):
    """Any view of a storage that other tensors may share. The offset and strides count elements."""

    storage = "strided"

    def __init__(self, base: Stored, label: str, header: Header, offset: int, strides: Sequence[int]) -> None:
        super().__init__(base.source, label, header, base.byteorder)
        reach = 1 + sum((extent - 1) * stride for extent, stride in zip(header.shape, strides, strict=True))
        if offset + reach > base.header.size:
            raise self.source.error(f"{label} reaches element {offset + reach} of a storage of {base.header.size}")
        self._check_expansion()
        self.divisible = base.divisible
        self._base = base
        self._offset = offset * header.element.itemsize
        self._strides = [s * header.element.itemsize * (n > 1) for n, s in zip(header.shape, strides, strict=True)]
        self._repeats = header.size > reach or any(n > 1 and not s for n, s in zip(header.shape, strides, strict=True))

    @property
    def base(self) -> Stored:
        return self._base

    def within(self, base: NDArray) -> NDArray:
        return strided(base, self.header.shape, self._strides, self._offset, None, not self._repeats)

    def why_not_mappable(self) -> str | None:
        return self._base.why_not_mappable()

    def read(self, advance: Advance = unwatched) -> NDArray:
        return self.within(self._base.read(advance))

    def region(self, box: Box) -> ArrayTensor:
        if isinstance(self._base, Raw):
            return ArrayTensor(self.header.element, self.within(self._base.view("r"))[box], swapped=self._base.swapped)
        return super().region(box)

    def blocks(self) -> Iterator[Block]:
        if isinstance(self._base, Raw):
            self._base.region(())  # which verifies the checksum that a mapping skips
        return self.region(()).blocks()

    def lazy(self) -> Lazy:
        if not isinstance(self._base, Raw):
            return super().lazy()
        mapped = self.within(self._base.view("r"))
        return (
            sliced(self.header, self.region) if self.why_not_mappable() else lazy(self.header.element.interpret(mapped))
        )
