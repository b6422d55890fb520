"""Zarr 2 and 3, through zarr-python: a folder, or a zip of one."""

from nd64.io._interface.contents import Contents
from nd64.io._interface.format import Extra, WritableFormat, on_first_use
from nd64.io._zip.reader import Archive
from nd64.io.formats import _npy

FORMAT = WritableFormat(
    name="zarr",
    folder_marks=("zarr.json", ".zarray", ".zgroup"),
    extra=Extra("zarr", "zarr"),
    read=on_first_use(__name__, "nodes.read_folder"),
    extensions=(".zarr",),
    dtypes=_npy.DTYPES,
    write=on_first_use(__name__, "writer.write"),
    options=("byteorder", "compress", "metadata", "version"),
    versions=("v2", "v3"),
    needs_path=True,
    can_be_filled=False,
)


def read_zip(archive: Archive) -> Contents | None:
    marks = [member for member in archive.members if member.base_name in FORMAT.folder_marks]
    if not marks:
        return None
    FORMAT.require_extra(f"{archive.source.name}: reading zarr")
    from .nodes import read
    from .stores import Zipped

    return read(Zipped(archive, min((member.folder for member in marks), key=len)))
