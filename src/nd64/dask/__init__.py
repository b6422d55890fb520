"""Dask arrays whose chunks are `NDArray`, so that Dask distributes the work and our kernels do it.

`load` and `from_array` make such arrays, and Dask's own operations keep them so.
"""

try:
    import dask.array  # noqa: F401
    import distributed  # noqa: F401
except ImportError as error:
    raise ImportError(
        f"nd64.dask needs the extra nd64[dask]: pip install 'dask[array,distributed]' ({error})"
    ) from error

from ._chunk_type import register as _register
from ._from_array import from_array
from ._jobs import lstsq, pca
from ._load import load
from ._save import save
from ._syrk import syrk

__all__ = ["from_array", "load", "lstsq", "pca", "save", "syrk"]

_register()
