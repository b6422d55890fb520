"""Which format a file's name asks for."""

import os
import warnings

from ._files.output import GZIP_SUFFIX, is_gzip_name
from ._files.special import is_special
from ._interface.format import WritableFormat
from ._tensors.tensor import Container
from .formats._table import FOR_ONE_ARRAY, FOR_SEVERAL, FORMATS, WRITABLE

# Extensions by which other programs would expect something that we do not write.
_FOREIGN_EXTENSIONS = {
    *(".h5", ".hdf5", ".hdf", ".nc", ".mat", ".zarr", ".fits", ".tif", ".tiff", ".png", ".jpg", ".jpeg"),
    *(".gguf", ".pt", ".pth", ".ckpt", ".keras", ".tflite", ".pkl", ".pickle", ".joblib"),
    *(".csv", ".tsv", ".txt", ".json", ".mtx", ".parquet", ".arrow", ".feather"),
    *(GZIP_SUFFIX, ".bz2", ".xz", ".lzma", ".zst", ".lz4", ".7z", ".tar", ".tgz"),
}


def choose_format(requested: str | None, file_name: str, container: Container) -> WritableFormat:
    """The format asked for, else the one the extension names, before any ".gz", else the usual one."""
    if requested is not None and requested not in FORMATS:
        raise ValueError(f"save: format must be one of {', '.join(FORMATS)}, not {requested!r}")
    named = _named_by(file_name.lower().removesuffix(GZIP_SUFFIX))
    # A gzip name whose format cannot serve is no error: programs that save a dict as "x.npy.gz" must keep working.
    if named and is_gzip_name(file_name) and not (named.can_be_gzipped and named.holds(container)):
        named = None
    if named and requested in (None, named.name):
        return named
    if requested:
        return FORMATS[requested]
    return FOR_ONE_ARRAY if container == "array" else FOR_SEVERAL


def names_plain_npy(path: str) -> bool:
    """Whether `save` would make an npy of one array that can be mapped under this name."""
    return choose_format(None, path, "array") is FOR_ONE_ARRAY and not is_gzip_name(path) and not is_special(path)


def warn_if_misnamed(operation: str, path: str, written: str, *, gzips: bool = False) -> None:
    """Tell the caller's caller if a file in the format `written` is not what its name says."""
    name = path.lower().removesuffix(GZIP_SUFFIX if gzips else "")
    named, extension = _named_by(name), os.path.splitext(name)[1]
    if named.name != written if named else extension in _FOREIGN_EXTENSIONS:
        message = f"{operation}: {path} is written as {written}, which programs that expect {extension} cannot read"
        warnings.warn(message, stacklevel=3)


def _named_by(name: str) -> WritableFormat | None:
    return next((row for row in WRITABLE if name.endswith(row.extensions)), None)
