"""The CF conventions, by which NetCDF files and xarray's Zarr stores pack floats and mark those that are missing."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from nd64._ops.elementwise import where

from .decoded import Decoded
from .stored import Stored, Unsupported

ATTRIBUTES = ("scale_factor", "add_offset", "_FillValue", "missing_value", "_Unsigned")


def unpacked(stored: Stored, attributes: Mapping[str, Any]) -> Stored | Unsupported:
    """What a tensor stands for, given those of `ATTRIBUTES` that it has: scaled, and with NaN for what is missing."""
    dtype = stored.header.element.carrier
    if dtype.kind not in "iuf" or not attributes:
        return stored
    scale, offset, *marks = (np.ravel(attributes.get(name, [])) for name in ATTRIBUTES[:-1])
    if any(part.dtype.kind not in "iuf" for part in (scale, offset, *marks)) or max(scale.size, offset.size) > 1:
        reason = "has a scale_factor, add_offset or missing value that is not a number"
        return Unsupported(stored.source, stored.label, dtype.name, stored.header.shape, reason)
    with np.errstate(all="ignore"):
        missing = [mark for given in marks for mark in _as_stored(given, dtype)]
    is_unsigned = dtype.kind == "i" and attributes.get("_Unsigned") in ("true", b"true")
    if not (scale.size or offset.size or missing or is_unsigned):
        return stored
    factors = [part.dtype if part.dtype.kind == "f" else np.float64 for part in (scale, offset) if part.size]
    floats = np.result_type(np.float32, dtype, *factors)

    def unpack(numbers: Any) -> Any:
        values = numbers.astype(f"u{dtype.itemsize}") if is_unsigned else numbers
        if factors or missing:
            values = values.astype(floats)
        if scale.size:
            values = values * scale.item()
        if offset.size:
            values = values + offset.item()
        for mark in missing:
            values = where(numbers == mark, np.nan, values)
        return values

    return Decoded(stored, "packed", unpack)


def _as_stored(marks: Any, dtype: np.dtype[Any]) -> list[Any]:
    """Marks may be of a wider type than the values. NaN needs no decoding, and no integer equals a fraction."""
    cast = marks.astype(dtype)
    return list(cast[~np.isnan(cast) if dtype.kind == "f" else cast.astype(marks.dtype) == marks].tolist())
