"""Element types as files know them, whether or not this host has a dtype for them."""

import sys
import warnings
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import Any, Literal, TypeAlias

import numpy as np

from nd64._base.array import NDArray
from nd64._core import widen

ByteOrder: TypeAlias = Literal["little", "big"]
NATIVE: ByteOrder = sys.byteorder


@dataclass(frozen=True)
class Element:
    """An element type.

    Values travel as `carrier`: the type itself when NumPy has it, and otherwise the unsigned integer of
    the same width. Files can thus be converted bit for bit without ml_dtypes.
    """

    name: str
    carrier: np.dtype[Any]

    @property
    def itemsize(self) -> int:
        return self.carrier.itemsize

    @cached_property
    def is_small_float(self) -> bool:
        """Whether this is bfloat16 or a float8, which NumPy itself lacks."""
        return self.name != self.carrier.name

    @property
    def kind(self) -> str:
        return "f" if self.is_small_float else self.carrier.kind

    @property
    def dtype(self) -> np.dtype[Any] | None:
        """The dtype of loaded arrays, or None if it needs ml_dtypes and that is missing."""
        if not self.is_small_float:
            return self.carrier
        try:
            dtype: np.dtype[Any] = np.dtype(getattr(import_module("ml_dtypes"), self.name))
        except (ImportError, AttributeError):
            return None
        return dtype

    @property
    def loaded_dtype(self) -> np.dtype[Any]:
        return np.dtype(np.float32) if self.dtype is None else self.dtype

    def stored_as(self, byteorder: ByteOrder) -> np.dtype[Any]:
        if byteorder == NATIVE or self.itemsize == 1:
            return self.carrier
        return self.carrier.newbyteorder()

    def interpret(self, carried: NDArray) -> NDArray:
        """Give carried values their real dtype, or float32 on a host without it."""
        if not self.is_small_float:
            return carried
        return widen(carried, self.name) if self.dtype is None else carried.view(self.dtype)

    def warn_if_widened(self, file: str, stacklevel: int = 2) -> None:
        if self.dtype is None:
            message = f"{file}: {self.name} is loaded as float32 because ml_dtypes is not installed"
            warnings.warn(message, stacklevel=stacklevel + 1)


def byteorder_of(dtype: np.dtype[Any]) -> ByteOrder:
    return "big" if dtype.str.startswith(">") else "little"


_INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
_NUMPY_TYPES = ["bool", *_INTEGERS, "float16", "float32", "float64", "complex64", "complex128"]
_FLOAT8 = ["float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz", "float8_e8m0fnu"]

ELEMENTS = {
    **{name: Element(name, np.dtype(name)) for name in _NUMPY_TYPES},
    "bfloat16": Element("bfloat16", np.dtype(np.uint16)),
    **{name: Element(name, np.dtype(np.uint8)) for name in _FLOAT8},
}
