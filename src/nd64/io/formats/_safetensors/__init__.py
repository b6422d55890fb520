"""safetensors: one file, or shards and their index."""

from nd64.io._interface.format import Sign, WritableFormat

from . import single

FORMAT = WritableFormat(
    name="safetensors",
    recognises=single.recognises,
    sign=Sign.STRUCTURE,  # it starts with a length, which can look like any short magic
    read=single.read,
    extensions=(".safetensors",),
    dtypes=single.DTYPES,
    write=single.write,
    options=("metadata",),
)
