"""Data type functions."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from nd64 import _core

if TYPE_CHECKING:
    from nd64._base.typing import ArrayLike, DType, DTypeLike, Scalar

__all__ = [
    "can_cast", "complex64", "complex128", "finfo", "float16", "float32", "float64", "iinfo", "int8", "int16", "int32",
    "int64", "isdtype", "result_type", "uint8", "uint16", "uint32", "uint64",
]  # fmt: skip

bool_ = np.dtype("bool")
int8 = np.dtype("int8")
int16 = np.dtype("int16")
int32 = np.dtype("int32")
int64 = np.dtype("int64")
uint8 = np.dtype("uint8")
uint16 = np.dtype("uint16")
uint32 = np.dtype("uint32")
uint64 = np.dtype("uint64")
float16 = np.dtype("float16")
float32 = np.dtype("float32")
float64 = np.dtype("float64")
complex64 = np.dtype("complex64")
complex128 = np.dtype("complex128")

_KINDS = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "f",
    "complex floating": "c",
    "numeric": "iufc",
}


def kind_of(dtype: DType) -> str:
    """NumPy's letter for a dtype's kind, with "f" for the floats of ml_dtypes too."""
    return dtype.kind if dtype.kind in "biuc" else "f"


def is_inexact(dtype: DType) -> bool:
    return dtype.kind not in "biu"


def inexact_dtype(dtype: DType) -> DType:
    """The dtype of a mean: float64 for integers and bool."""
    return dtype if is_inexact(dtype) else float64


def at_least_single(dtype: DType) -> DType:
    """What to hold an intermediate in: float32 for the smaller floats."""
    return float32 if is_inexact(dtype) and dtype.itemsize < 4 else dtype


def real_dtype(dtype: DType) -> DType:
    """The dtype of one component."""
    return dtype if dtype.kind != "c" else float32 if dtype == complex64 else float64


def _dtype_of(value: Any) -> DType:
    return _core.dtype(value if isinstance(value, type) else getattr(value, "dtype", value))


class FloatInfo(NamedTuple):
    """The limits of a floating-point dtype."""

    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType

    @property
    def tiny(self) -> float:
        """NumPy's other name for `smallest_normal`."""
        return self.smallest_normal


class IntegerInfo(NamedTuple):
    """The limits of an integer dtype."""

    bits: int
    max: int
    min: int
    dtype: DType


def can_cast(from_: DTypeLike | ArrayLike, /, to: DTypeLike, casting: str = "safe") -> bool:
    """Whether promotion, or another of NumPy's rules of `casting`, takes a dtype or an array's dtype to `to`."""
    return bool(np.can_cast(_dtype_of(from_), _core.dtype(to), casting))  # type: ignore[arg-type]


def require_cast(operation: str, own: DType, to: DTypeLike, casting: str) -> None:
    if casting != "unsafe" and not can_cast(own, to, casting):
        raise TypeError(f"{operation}: cannot cast {own} to {_core.dtype(to)} under the rule {casting!r}")


def finfo(type: DTypeLike | ArrayLike, /) -> FloatInfo:
    """The limits of a float dtype, or of the components of a complex one."""
    dtype = real_dtype(_dtype_of(type))
    if not is_inexact(dtype):
        raise ValueError(f"finfo: {dtype} is not a floating-point dtype")
    info = (np if issubclass(dtype.type, np.floating) else importlib.import_module("ml_dtypes")).finfo(dtype)
    return FloatInfo(info.bits, float(info.eps), float(info.max), float(info.min), float(info.smallest_normal), dtype)


def iinfo(type: DTypeLike | ArrayLike, /) -> IntegerInfo:
    """The limits of an integer dtype."""
    dtype = _dtype_of(type)
    if dtype.kind not in "iu":
        raise ValueError(f"iinfo: {dtype} is not an integer dtype")
    info = np.iinfo(dtype)
    return IntegerInfo(info.bits, info.max, info.min, dtype)


def isdtype(dtype: DTypeLike, kind: DTypeLike | tuple[DTypeLike, ...]) -> bool:
    """Whether `dtype` is a given dtype or of a named kind, such as "integral", or any of a tuple of those."""
    if isinstance(kind, tuple):
        return any(isdtype(dtype, one) for one in kind)
    if not isinstance(kind, str):
        return _core.dtype(dtype) == _core.dtype(kind)
    if kind not in _KINDS:
        raise ValueError(f"isdtype: {kind!r} is not one of {', '.join(map(repr, _KINDS))}")
    return kind_of(_core.dtype(dtype)) in _KINDS[kind]


def result_type(*arrays_and_dtypes: ArrayLike | DTypeLike | Scalar) -> DType:
    """The dtype that promotion gives. Python scalars adapt to the other arguments."""
    if not arrays_and_dtypes:
        raise ValueError("result_type: at least one array or dtype is needed")
    operands = (x if type(x) in (bool, int, float, complex) else _dtype_of(x) for x in arrays_and_dtypes)
    return _core.result_dtype("result_type", *operands)
