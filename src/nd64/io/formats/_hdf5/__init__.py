"""HDF5, and so NetCDF-4, Keras weights and MATLAB 7.3, through h5py."""

from nd64.io._files.source import Source
from nd64.io._interface.contents import Contents
from nd64.io._interface.format import Extra, WritableFormat, on_first_use
from nd64.io._zip.reader import Archive
from nd64.io.formats import _npy

_MAGIC = b"\x89HDF\r\n\x1a\n"
_KERAS_WEIGHTS = "model.weights.h5"


def _follows_user_block(source: Source) -> bool:
    """Any 512 bytes, or twice or four times as many and so on, may come first. More than 1 MiB is not looked for."""
    head = source.head((1 << 20) + len(_MAGIC))
    return any(head.startswith(_MAGIC, 1 << power) for power in range(9, 21))


FORMAT = WritableFormat(
    name="hdf5",
    recognises=lambda head: head.startswith((_MAGIC, b"MATLAB 7.3 MAT-file")),
    found_further=_follows_user_block,
    extra=Extra("hdf5", "h5py"),
    read=on_first_use(__name__, "groups.read"),
    extensions=(".h5", ".hdf5"),
    dtypes=_npy.DTYPES,
    write=on_first_use(__name__, "writer.write"),
    options=("byteorder", "compress", "metadata"),
    needs_path=True,
    can_be_filled=False,
)


def read_zip(archive: Archive) -> Contents | None:
    """The weights in a Keras model."""
    for member in archive.members:
        if member.name == _KERAS_WEIGHTS and not member.deflated:
            return FORMAT.open(archive.source.part(archive.source.name, member.offset))
    return None
