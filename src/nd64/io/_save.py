"""`save`: turning a user's data into a bundle, and handing it to a format's writer."""

from collections.abc import Mapping
from typing import IO

import numpy as np

from nd64._runtime.progress import track

from ._files.output import Destination, is_gzip_name
from ._interface.format import WritableFormat
from ._naming import choose_format, warn_if_misnamed
from ._open import File, name_of, path_or_stream
from ._tensors.elements import ByteOrder
from ._tensors.errors import quote
from ._tensors.limits import MAX_NAME_BYTES, MAX_TENSORS
from ._tensors.tensor import Bundle, Tensor, tensor_label
from ._tensors.unread import as_tensor
from .formats._table import FOR_SEVERAL, FORMATS, Version


def save(
    path: File,
    data: object,
    *,
    format: str | None = None,
    byteorder: ByteOrder = "little",
    version: Version | None = None,
    compress: bool = False,
    metadata: Mapping[str, str] | None = None,
    shard_size: int | None = None,
    external_data: bool | None = None,
    sync: bool = True,
    allow_pickle: bool = False,
) -> None:
    """Save an array, or a list or dict of arrays, atomically and without a full copy.

    The same call writes the same bytes on any host. If it fails or is killed, the old data or the new loads.

    Args:
        path: A path, used as given, or a binary file object. A path that ends in ".gz" is gzipped.
        data: Arrays in any layout: whatever `asarray` takes, or arrays on disk such as h5py's, which are
            read a block at a time. A list that holds no arrays is taken as one array.
        format: "npy", "npz", "mxnet", "safetensors", "onnx", "hdf5" or "zarr". By default the extension
            picks it; with none known, an array is saved as npy and anything else as npz, with a warning if
            the name promises another format.
        byteorder: "big" is possible for npy, npz, HDF5 and Zarr.
        version: MXNet's record version: "legacy", "v1", "v2" or "v3". By default "v2", or "v3" if there is
            a 0-d array. Zarr's: "v2", or by default "v3".
        compress: Compress the arrays of an npz, an HDF5 file or a Zarr store.
        metadata: Strings to store in a safetensors header, or as HDF5's or Zarr's attributes.
        shard_size: The most bytes in a shard, when `path` ends in ".index.json". By default 5 GB.
        external_data: Put ONNX values in a second file, `path + ".data"`. By default, only past 2 GiB.
        sync: Wait until the file is on disk. Without this a save is still atomic, except in a power cut.
        allow_pickle: Accepted as in NumPy, and without effect: nothing is ever pickled.

    Raises:
        ValueError: The format cannot hold one of the tensors, or lacks one of the options.
        OSError: The file cannot be written. Too little disk space is found out before writing starts.
    """
    target = path_or_stream("save", path, "write")
    bundle = _bundle(data)
    chosen = choose_format(format, target, bundle.container)
    if not chosen.holds(bundle.container):
        raise ValueError(
            f"save: an {chosen.name} file holds one array, not a {bundle.container}; use {FOR_SEVERAL.name}"
        )
    if format is None and isinstance(target, str):
        warn_if_misnamed("save", target, chosen.name, gzips=True)
    write_bundle(
        target,
        bundle,
        chosen,
        byteorder=byteorder,
        sync=sync,
        version=version,
        compress=compress or None,
        metadata=metadata,
        shard_size=shard_size,
        external_data=external_data,
    )


def write_bundle(
    target: str | IO[bytes],
    bundle: Bundle,
    chosen: WritableFormat,
    *,
    byteorder: ByteOrder = "little",
    sync: bool = True,
    **options: object,
) -> None:
    """Validate and write. Options that are None were not given."""
    if byteorder not in ("little", "big"):
        raise ValueError(f"save: byteorder must be 'little' or 'big', not {byteorder!r}")
    if byteorder == "big":
        if "byteorder" not in chosen.options:
            able = ", ".join(name for name, other in FORMATS.items() if "byteorder" in other.options)
            raise ValueError(f"save: {chosen.name} files are little-endian; only {able} can be big-endian")
        options["byteorder"] = byteorder
    gzipped = isinstance(target, str) and is_gzip_name(target)
    if is_gzip_name(name_of(target)) and "compress" not in chosen.options:
        options["compress"] = None  # as the whole file is
    given = {option: value for option, value in options.items() if value is not None}
    for option in given:
        if option not in chosen.options:
            raise ValueError(f"save: {option} does not apply to {name_of(target)}, a {chosen.extensions[0]} file")
    _require_fit(bundle, chosen)
    chosen.require_extra(f"save: writing {chosen.name}")
    with track(f"save {name_of(target)}", bundle.nbytes) as advance:
        chosen.write(Destination(target, advance, sync, gzipped), bundle, **given)


def _require_fit(bundle: Bundle, chosen: WritableFormat) -> None:
    """Refuse, before anything is written, what the format would lose or we could not read back."""
    if len(bundle.tensors) > MAX_TENSORS:
        raise ValueError(f"save: {len(bundle.tensors)} tensors are above the limit of {MAX_TENSORS}")
    for name in bundle.names:
        try:
            encoded = name.encode("utf-8", chosen.name_errors)
        except UnicodeEncodeError:
            raise ValueError(f"save: the name {quote(name)} is not valid Unicode") from None
        if len(encoded) > MAX_NAME_BYTES:
            raise ValueError(f"save: the name {quote(name)} is longer than the limit of {MAX_NAME_BYTES} bytes")
    for position, tensor in enumerate(bundle.tensors):
        if tensor is None:
            if not chosen.holds_none:
                raise ValueError(f"save: {bundle.label(position)} is None, which only MXNet files can hold")
        elif (dtype := tensor.header.element.name) not in chosen.dtypes:
            able = " or ".join(name for name, other in FORMATS.items() if dtype in other.dtypes)
            raise ValueError(f"save: {bundle.label(position)} is {dtype}, which {chosen.name} cannot hold; use {able}")


def _bundle(data: object) -> Bundle:
    if isinstance(data, Mapping):
        for name in data:
            if not isinstance(name, str):
                raise TypeError(f"save: tensor names must be strings, not {quote(name)}")
        return Bundle("dict", list(data), [_tensor(name, value) for name, value in data.items()])
    if isinstance(data, list | tuple) and (not data or any(map(_is_list_entry, data))):
        return Bundle("list", [], [_tensor(position, value) for position, value in enumerate(data)])
    if data is None:
        raise TypeError("save: data must be an array, a list or a dict, not None")
    return Bundle("array", [], [_tensor(0, data)])


def _is_list_entry(value: object) -> bool:
    return (
        value is None or isinstance(value, Mapping) or (hasattr(value, "shape") and not isinstance(value, np.generic))
    )


def _tensor(key: str | int, value: object) -> Tensor | None:
    if isinstance(value, Mapping) and not hasattr(value, "shape"):
        raise TypeError(
            f"save: {tensor_label(key)} is a {type(value).__name__}, but files cannot nest; "
            "flatten it into one dict, with names such as 'outer.inner'"
        )
    try:
        return None if value is None else as_tensor(value)
    except TypeError as error:
        raise TypeError(f"save: {tensor_label(key)} is not a numeric array: {error}") from None
