"""Zips and shard indices, whose format depends on what they hold."""

from nd64.io._files.foreign import describe_foreign
from nd64.io._files.source import Source
from nd64.io._interface.contents import Contents
from nd64.io._interface.format import HEAD_BYTES, WritableFormat
from nd64.io._tensors.errors import quote
from nd64.io._zip.reader import read_directory
from nd64.io._zip.writer import END_SIGNATURE, LOCAL_SIGNATURE

from . import _hdf5, _npy, _npz, _pytorch, _safetensors, _zarr
from ._safetensors import shards, single


def _is_zip(head: bytes) -> bool:
    return head.startswith((LOCAL_SIGNATURE, END_SIGNATURE))


def _read_zip(source: Source) -> Contents:
    archive = read_directory(source)
    for read in (_pytorch.read_zip, _npz.read_zip, _zarr.read_zip, _hdf5.read_zip):
        if contents := read(archive):
            return contents
    raise source.error(f"this zip holds no npy arrays; unpack it if {quote(archive.members[0].name)} is the file")


def _read_shard(shard: Source) -> Contents:
    head = shard.head(HEAD_BYTES)
    if _safetensors.FORMAT.recognises(head):
        return single.read_named(shard)
    if _pytorch.FORMAT.recognises(head):
        return _pytorch.FORMAT.read(shard)
    if _is_zip(head) and (contents := _pytorch.read_zip(read_directory(shard))):
        return contents
    raise shard.error(describe_foreign(head) or "this shard is not a safetensors file or a PyTorch checkpoint")


ZIP = WritableFormat(
    name="npz",
    recognises=_is_zip,
    read=_read_zip,
    extensions=(".npz",),
    dtypes=_npy.DTYPES,
    write=_npz.write,
    options=("byteorder", "compress"),
    can_be_filled=False,
)
INDEX = WritableFormat(
    name="safetensors",
    recognises=shards.recognises,
    read=lambda source: shards.read(source, _read_shard),
    extensions=(shards.SUFFIX,),
    dtypes=_safetensors.FORMAT.dtypes,
    write=shards.write,
    options=("metadata", "shard_size"),
    can_be_gzipped=False,
)
