"""MXNet's `mx.nd` and `mx.io.NDArrayIter` on top of nd64, with MXNet's defaults: `import nd64.mx as mx`."""

from . import io, nd, nd as ndarray
from ._context import Context, cpu, current_context, gpu
from ._scope import refuse_other_names

__all__ = ["Context", "cpu", "current_context", "gpu", "io", "nd", "ndarray"]

__getattr__ = refuse_other_names("mx")
