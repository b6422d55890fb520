"""Pickles. They name `rebuild` and carry its arguments, so neither may ever change."""

from __future__ import annotations

import importlib.util
import pickle
import sys
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from nd64 import _core
from nd64._base.dtypes import uint8

if TYPE_CHECKING:
    from nd64._base.array import NDArray


def reduce(x: NDArray, protocol: int) -> tuple[Any, ...]:
    """From protocol 5 on, a contiguous array's memory is handed over without a copy."""
    fortran = not _core.is_contiguous(x) and _core.is_contiguous(x, True)
    dense = x.T if fortran else x if _core.is_contiguous(x) else x.copy()
    raw = _core.view_bytes(dense, 0, (x.nbytes,), uint8)
    payload = pickle.PickleBuffer(raw) if protocol >= 5 else raw.tobytes()
    return rebuild, (payload, x.dtype.name, x.shape, fortran, sys.byteorder)


def rebuild(payload: Any, dtype: str, shape: tuple[int, ...], fortran: bool, byteorder: str) -> NDArray:
    raw = _core.asarray(np.frombuffer(payload, uint8))
    if dtype.startswith(("bfloat", "float8")) and importlib.util.find_spec("ml_dtypes") is None:
        warnings.warn(f"{dtype} needs the ml_dtypes package; the array is widened to float32", stacklevel=2)
        return _core.widen(
            rebuild(payload, "uint16" if dtype == "bfloat16" else "uint8", shape, fortran, byteorder), dtype
        )
    x = _core.view_bytes(raw, 0, shape, dtype, fortran)
    if isinstance(payload, bytes) or byteorder != sys.byteorder:
        x = _core.copy(x)
    if byteorder != sys.byteorder:
        _core.byteswap(x, x)
    return x
