"""Where the first release defined things. A pickle names a function or a class by its module, so those paths last."""

import sys
from collections.abc import Mapping
from types import ModuleType

from nd64._base.array import Flags, NDArray
from nd64._base.dtypes import FloatInfo, IntegerInfo
from nd64._base.info import Info
from nd64._ops.products import gemm, syrk
from nd64._ops.sets import UniqueAll, UniqueCounts, UniqueInverse
from nd64._ops.sorting import TopK
from nd64._ops.views import diagonal
from nd64._runtime.settings import Config, Settings

# fmt: off
_MODULES = (
    "_array", "_blocks", "_config", "_creation", "_dtypes", "_elementwise", "_histograms", "_indexing", "_info",
    "_joining", "_methods", "_products", "_quantiles", "_searching", "_sets", "_sorting", "_statistics", "_utility",
    "_views", "io._grow",
)
_UNEXPORTED = (
    Config, Flags, FloatInfo, Info, IntegerInfo, Settings, TopK, UniqueAll, UniqueCounts, UniqueInverse,
    diagonal, gemm, syrk,
)
# fmt: on


def keep_old_paths(public: Mapping[str, object]) -> None:
    """One module answers to all the old paths, with what `nd64` exports and what else a program could get hold of."""
    released = ModuleType("nd64.released", __doc__)
    vars(released).update(
        {name: value for name, value in public.items() if callable(value)},  # `__getattr__` too, for the lazy ones
        **{value.__name__: value for value in _UNEXPORTED},
        NumPyMethods=NDArray,
    )
    sys.modules.update({f"nd64.{name}": released for name in _MODULES})
