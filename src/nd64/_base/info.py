"""The standard's inspection interface."""

from __future__ import annotations

from typing import TYPE_CHECKING

from nd64 import _core
from nd64._base.device import CPU, check_device
from nd64._base.dtypes import complex128, float64, int64, isdtype

if TYPE_CHECKING:
    from nd64._base.typing import Device, DType

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")

_STANDARD_DTYPES = (
    *("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float32", "float64", "complex64", "complex128"),
)


class Info:
    """What this library offers."""

    def capabilities(self) -> dict[str, bool | int]:
        """The optional parts of the standard that are supported."""
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 64}

    def default_device(self) -> Device:
        """The only device."""
        return CPU

    def default_dtypes(self, *, device: Device | None = None) -> dict[str, DType]:
        """The dtype that each kind of Python number becomes."""
        check_device("default_dtypes", device)
        return {"real floating": float64, "complex floating": complex128, "integral": int64, "indexing": int64}

    def devices(self) -> tuple[Device, ...]:
        """Every device."""
        return (CPU,)

    def dtypes(self, *, device: Device | None = None, kind: str | tuple[str, ...] | None = None) -> dict[str, DType]:
        """The standard's dtypes by name, optionally only those of some kinds."""
        check_device("dtypes", device)
        return {name: _core.dtype(name) for name in _STANDARD_DTYPES if kind is None or isdtype(name, kind)}


def __array_namespace_info__() -> Info:
    """An object that describes the library's capabilities, devices and dtypes."""
    return Info()
