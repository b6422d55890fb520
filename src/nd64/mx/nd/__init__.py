"""MXNet's `mx.nd`. Arrays are float32 unless a dtype is given."""

from typing import Any

from .._array import NDArray
from .._scope import refuse_other_names
from . import linalg
from ._functions import arange, array, dot, empty, full, load, ones, save, waitall, zeros

__all__ = ["NDArray", "arange", "array", "dot", "empty", "full", "linalg", "load", "ones", "save", "waitall", "zeros"]

# fmt: off
_ALSO_FUNCTIONS = (
    "argmax", "argmin", "expand_dims", "flatten", "max", "mean", "min", "prod", "reshape", "squeeze", "sum",
    "transpose",
)
# fmt: on


def __getattr__(name: str) -> Any:
    """MXNet's second spellings: `sum(x)` for `x.sum()`, and `linalg_syrk` for `linalg.syrk`."""
    if name in _ALSO_FUNCTIONS:
        return getattr(NDArray, name)
    prefix, _, operator = name.partition("_")
    if prefix == "linalg" and operator in linalg.__all__:
        return getattr(linalg, operator)
    refuse_other_names("mx.nd")(name)
