"""Hands the lower layers the functions that they call but may not import. Every upward call passes through here."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Mapping
from types import ModuleType

from nd64 import _core, _pickling
from nd64._base import namespace
from nd64._base.array import NDArray
from nd64._interop import dlpack, pytorch
from nd64._ops import blocks, indexing, views


@functools.cache
def load(module: str) -> ModuleType:
    """A module that is imported on first use, since it would slow down `import nd64`."""
    return importlib.import_module(f"nd64.{module}")


def connect(public: Mapping[str, object]) -> None:
    """`public` is what `nd64` exports."""
    namespace.supply(
        {
            **public,
            "diagonal": views.diagonal,
            "is_stored_plainly": pytorch.is_stored_plainly,
            "lazy": lambda x: load("_lazy.array").lazy(x),
            "load": load,
            "reduce_for_pickle": _pickling.reduce,
            "reinterpret": views.reinterpret,
            "to_bytes": blocks.to_bytes,
            "to_dlpack": dlpack.to_dlpack,
            "to_list": blocks.to_list,
        }
    )
    NDArray._get_advanced = indexing.get_advanced
    NDArray._set_advanced = indexing.set_advanced
    _core.set_tensor_reader(pytorch.values_of)
    _core.set_file_finder(lambda begin, end: load("_interop.mappings").mapped_file(begin, end))
