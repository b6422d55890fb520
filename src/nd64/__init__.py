"""Arrays past 2**31 elements, larger than memory, and portable across byte orders.

The namespace is the Python array API standard and NumPy's numeric functions, and a few functions beyond them.
A module's `__all__` says what it adds.
"""

import typing as _typing
from contextlib import suppress as _suppress
from importlib import import_module as _import_module
from importlib.util import find_spec as _find_spec
from math import e as e, inf as inf, nan as nan, pi as pi

from nd64 import _core, _released, _wiring
from nd64._base import missing as _missing
from nd64._base.array import NDArray as NDArray
from nd64._base.dtypes import *
from nd64._base.dtypes import bool_ as _bool
from nd64._base.fallback import FallbackWarning as FallbackWarning
from nd64._base.info import __array_namespace_info__ as __array_namespace_info__
from nd64._interop.dlpack import from_dlpack as from_dlpack
from nd64._ops.conversion import *
from nd64._ops.creation import *
from nd64._ops.elementwise import *
from nd64._ops.histograms import *
from nd64._ops.indexing import *
from nd64._ops.joining import *
from nd64._ops.products import *
from nd64._ops.quantiles import *
from nd64._ops.ranges import *
from nd64._ops.searching import *
from nd64._ops.sets import *
from nd64._ops.sorting import *
from nd64._ops.statistics import *
from nd64._ops.utility import *
from nd64._ops.views import *
from nd64._runtime.settings import config as config, show_config as show_config

_wiring.connect(globals())

# threadpoolctl has no plugins to discover, so it must be told now. A program without it needs no controller.
with _suppress(ImportError):
    _import_module("nd64._interop.threadpoolctl")

__version__ = _core.VERSION
__array_api_version__ = "2025.12"
bool = _bool
newaxis = None

_LOADED = [name for name in globals() if not name.startswith("_")]

if _typing.TYPE_CHECKING:
    from nd64 import fft as fft, lib as lib, linalg as linalg, random as random, special as special
    from nd64._base.typing import DType as _DType
    from nd64._batches import batches as batches
    from nd64._lazy.array import Lazy as Lazy, lazy as lazy
    from nd64._map_blocks import map_blocks as map_blocks
    from nd64._neighbours.search import knn as knn
    from nd64._routines import *
    from nd64.io import FormatError as FormatError, create as create, inspect as inspect, load as load, save as save
    from nd64.io._numpy_names import append as append, savez as savez, savez_compressed as savez_compressed
    from nd64.linalg._covariance import corrcoef as corrcoef, cov as cov

    bfloat16: _DType
    float8_e4m3fn: _DType
    float8_e4m3fnuz: _DType
    float8_e5m2: _DType
    float8_e5m2fnuz: _DType
    float8_e8m0fnu: _DType
else:
    _SUBPACKAGES = ("fft", "lib", "linalg", "random", "special")
    _HOMES = {
        **dict.fromkeys(("FormatError", "create", "inspect", "load", "save"), "io"),
        **dict.fromkeys(("append", "savez", "savez_compressed"), "io._numpy_names"),
        **dict.fromkeys(("Lazy", "lazy"), "_lazy.array"),
        **dict.fromkeys(("corrcoef", "cov"), "linalg._covariance"),
        "batches": "_batches",
        "knn": "_neighbours.search",
        "map_blocks": "_map_blocks",
    }

    def __getattr__(name: str) -> object:
        """Loads on first use what would slow down `import nd64`."""
        if name in _SUBPACKAGES:
            return _wiring.load(name)
        if name == "__all__":
            return sorted(
                [*_LOADED, *_SUBPACKAGES, *_HOMES, *_wiring.load("_routines").__all__, "__array_namespace_info__"]
            )
        if name in _core.OPTIONAL_DTYPES and _find_spec("ml_dtypes"):
            return _core.dtype(name)
        if name in ("dtypes", "exceptions", "testing", "typing"):  # NumPy's own serve our arrays too
            return _import_module(f"numpy.{name}")
        if name not in _HOMES and (name.startswith("_") or name not in _wiring.load("_routines").__all__):
            raise _missing.no_such_name("", name)
        globals()[name] = getattr(_wiring.load(_HOMES.get(name, "_routines")), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__getattr__("__all__")})


_released.keep_old_paths(globals())
