"""The formats we write: their extensions, what they can hold, and their options."""

import os
import warnings
from collections.abc import Callable, Collection
from dataclasses import dataclass

from ._files.output import GZIP_SUFFIX, is_gzip_name
from ._files.special import is_special
from ._tensors.errors import quote
from ._tensors.limits import MAX_NAME_BYTES, MAX_TENSORS
from ._tensors.tensor import Bundle, Container
from .formats import _mxnet, _npy
from .formats._npz import members as _npz
from .formats._onnx import schema as _onnx_schema
from .formats._onnx import writer as _onnx_writer
from .formats._safetensors import shards as _shards
from .formats._safetensors import single as _safetensors


@dataclass(frozen=True)
class Format:
    name: str
    extensions: tuple[str, ...]
    dtypes: Collection[str]
    options: tuple[str, ...]
    write: Callable[..., None]

    def check(self, bundle: Bundle) -> None:
        """Refuse, before anything is written, what this format would lose or we could not read back."""
        if len(bundle.tensors) > MAX_TENSORS:
            raise ValueError(f"save: {len(bundle.tensors)} tensors are above the limit of {MAX_TENSORS}")
        for name in bundle.names:
            self._check_name(name)
        for position, tensor in enumerate(bundle.tensors):
            if tensor is None:
                if self.name != "mxnet":
                    raise ValueError(f"save: {bundle.label(position)} is None, which only MXNet files can hold")
            elif (dtype := tensor.header.element.name) not in self.dtypes:
                able = " or ".join(other.name for other in FORMATS.values() if dtype in other.dtypes)
                raise ValueError(
                    f"save: {bundle.label(position)} is {dtype}, which {self.name} cannot hold; use {able}"
                )

    def _check_name(self, name: str) -> None:
        try:
            encoded = name.encode("utf-8", "surrogateescape" if self.name == "mxnet" else "strict")
        except UnicodeEncodeError:
            raise ValueError(f"save: the name {quote(name)} is not valid Unicode") from None
        if len(encoded) > MAX_NAME_BYTES:
            raise ValueError(f"save: the name {quote(name)} is longer than the limit of {MAX_NAME_BYTES} bytes")


FORMATS = {
    entry.name: entry
    for entry in (
        Format("npy", (".npy",), _npy.DTYPES, ("byteorder",), _npy.write),
        Format("npz", (".npz",), _npy.DTYPES, ("byteorder", "compress"), _npz.write),
        Format("safetensors", (".safetensors",), _safetensors.DTYPES, ("metadata",), _safetensors.write),
        Format("onnx", (".onnx", ".pb"), _onnx_schema.DTYPES, ("external_data",), _onnx_writer.write),
        Format("mxnet", (".params", ".nd"), _mxnet.DTYPES, ("version",), _mxnet.write),
    )
}
_SHARDED = Format("safetensors", (_shards.SUFFIX,), _safetensors.DTYPES, ("metadata", "shard_size"), _shards.write)

# Extensions by which other programs would expect something that we do not write.
_FOREIGN_EXTENSIONS = {
    *(".h5", ".hdf5", ".hdf", ".nc", ".mat", ".zarr", ".fits", ".tif", ".tiff", ".png", ".jpg", ".jpeg"),
    *(".gguf", ".pt", ".pth", ".ckpt", ".keras", ".tflite", ".pkl", ".pickle", ".joblib"),
    *(".csv", ".tsv", ".txt", ".json", ".mtx", ".parquet", ".arrow", ".feather"),
    *(GZIP_SUFFIX, ".bz2", ".xz", ".lzma", ".zst", ".lz4", ".7z", ".tar", ".tgz"),
}


def choose_format(requested: str | None, file_name: str, container: Container) -> Format:
    """The format asked for, else the one the extension names, before any ".gz", else npy or npz."""
    if requested is not None and requested not in FORMATS:
        raise ValueError(f"save: format must be one of {', '.join(FORMATS)}, not {requested!r}")
    named = _named_by(file_name.lower().removesuffix(GZIP_SUFFIX))
    # Shards cannot be gzipped, and programs that save several arrays as "x.npy.gz" must keep working.
    if is_gzip_name(file_name) and (named is _SHARDED or (named is FORMATS["npy"] and container != "array")):
        named = None
    if named and requested in (None, named.name):
        return named
    return FORMATS[requested or ("npy" if container == "array" else "npz")]


def names_plain_npy(path: str) -> bool:
    """Whether `save` would make an npy of one array that can be mapped under this name."""
    return choose_format(None, path, "array").name == "npy" and not is_gzip_name(path) and not is_special(path)


def warn_if_misnamed(operation: str, path: str, written: str, *, gzips: bool = False) -> None:
    """Tell the caller's caller if a file in the format `written` is not what its name says."""
    name = path.lower().removesuffix(GZIP_SUFFIX if gzips else "")
    named, extension = _named_by(name), os.path.splitext(name)[1]
    if named.name != written if named else extension in _FOREIGN_EXTENSIONS:
        message = f"{operation}: {path} is written as {written}, which programs that expect {extension} cannot read"
        warnings.warn(message, stacklevel=3)


def _named_by(name: str) -> Format | None:
    return next((entry for entry in (_SHARDED, *FORMATS.values()) if name.endswith(entry.extensions)), None)
