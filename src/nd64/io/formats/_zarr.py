"""Zarr, which is recognised only to be refused."""

from typing import NoReturn

from nd64.io._files.source import Source
from nd64.io._interface.format import Format

MARKS = ("zarr.json", ".zarray", ".zgroup")


def refuse(source: Source) -> NoReturn:
    raise source.error("this is a Zarr store, which nd64 does not read")


FORMAT = Format(name="zarr", folder_marks=MARKS, read=refuse)
