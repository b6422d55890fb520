"""Tensor files: npy, npz, MXNet, safetensors, ONNX, HDF5, Zarr, PyTorch and GGUF.

A format's module only parses and writes headers. Reading one gives `Contents`, whose tensors know where
their values are but have not read them. Writing one takes any tensors, in memory or in another file, and
pulls their values a block at a time.

The layers are `_tensors`, `_files`, `_interface`, `_zip`, `formats`, and the modules here, which know a format only
from `formats/_table.py`. Pickles name the modules of the public functions and classes, so those must not move.
"""

from ._create import create
from ._inspect import FileInfo, TensorInfo, inspect
from ._load import load
from ._numpy_names import append
from ._save import save
from ._tensors.errors import FormatError

__all__ = ["FileInfo", "FormatError", "TensorInfo", "append", "create", "inspect", "load", "save"]
