"""The table of formats. The machinery knows them only from here."""

from typing import TypeAlias

from nd64.io._interface.format import WritableFormat

from . import _containers, _gguf, _hdf5, _mxnet, _npy, _onnx, _pytorch, _safetensors, _zarr

TABLE = (
    _npy.FORMAT,
    _containers.ZIP,
    _safetensors.FORMAT,
    _containers.INDEX,
    _onnx.FORMAT,
    _mxnet.FORMAT,
    _hdf5.FORMAT,
    _zarr.FORMAT,
    _pytorch.FORMAT,
    _gguf.FORMAT,
)
READABLE = "an npy, npz, MXNet, safetensors or ONNX file, nor HDF5, PyTorch or GGUF"

# What is written where nothing names a format. `append` and `create` rely on the first being plain.
FOR_ONE_ARRAY = _npy.FORMAT
FOR_SEVERAL = _containers.ZIP

Version: TypeAlias = _mxnet.Version

WRITABLE = tuple(row for row in TABLE if isinstance(row, WritableFormat))

# Rows that share a name are layouts of one format. The name stands for the first.
NAMED = {row.name: row for row in reversed(TABLE)}
FORMATS = {row.name: row for row in WRITABLE if row is NAMED[row.name]}  # what `format=` can ask for
