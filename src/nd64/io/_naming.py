"""Which format a file's name asks for."""

import os
import warnings
from typing import IO

from ._files.output import GZIP_SUFFIX, is_gzip_name
from ._files.special import is_special
from ._interface.format import WritableFormat
from ._open import name_of
from ._tensors.tensor import Container
from .formats._table import FOR_ONE_ARRAY, FOR_SEVERAL, FORMATS, WRITABLE

# Extensions by which other programs would expect something that we do not write.
_FOREIGN_EXTENSIONS = {
    *(".hdf", ".nc", ".mat", ".fits", ".tif", ".tiff", ".png", ".jpg", ".jpeg"),
    *(".gguf", ".pt", ".pth", ".ckpt", ".keras", ".tflite", ".pkl", ".pickle", ".joblib"),
    *(".csv", ".tsv", ".txt", ".json", ".mtx", ".parquet", ".arrow", ".feather"),
    *(GZIP_SUFFIX, ".bz2", ".xz", ".lzma", ".zst", ".lz4", ".7z", ".tar", ".tgz"),
}


def choose_format(requested: str | None, target: str | IO[bytes], container: Container) -> WritableFormat:
    """The format asked for, else the one the extension names, before any ".gz", else the usual one."""
    if requested is not None and requested not in FORMATS:
        raise ValueError(f"save: format must be one of {', '.join(FORMATS)}, not {requested!r}")
    file_name = name_of(target)
    named = _named_by(file_name.lower().removesuffix(GZIP_SUFFIX))
    # A gzip name whose format cannot serve is no error: programs that save a dict as "x.npy.gz" must keep working.
    if named and is_gzip_name(file_name) and not (named.can_be_gzipped and named.holds(container)):
        named = None
    # Nor is a name whose format needs a path or a missing package: those saves must keep working too.
    if (
        named
        and named.needs_path
        and (target != file_name or is_gzip_name(file_name) or is_special(file_name) or _lacking(named))
    ):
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
        lacking = named and gzips and _lacking(named)
        warnings.warn(f"{message}; {lacking}" if lacking else message, stacklevel=3)


def _lacking(row: WritableFormat) -> str | None:
    try:
        row.require_extra(f"writing {row.name}")
    except ImportError as error:
        return str(error)
    return None


def _named_by(name: str) -> WritableFormat | None:
    return next(
        (row for row in WRITABLE if (name.rstrip("/") if row.folder_marks else name).endswith(row.extensions)), None
    )
