"""Writing a Zarr store, in chunks of rows."""

import threading
from collections.abc import Mapping
from typing import Any

import zarr
from zarr.codecs import BytesCodec
from zarr.core.buffer import Buffer
from zarr.storage import LocalStore

from nd64.io._files.folders import replacing_folder
from nd64.io._files.output import Destination
from nd64.io._interface.hierarchy import chunk_of, laid_out
from nd64.io._tensors.elements import ByteOrder
from nd64.io._tensors.tensor import Bundle

from . import FORMAT

_CHUNK_BYTES = 4 << 20


class _Unfinished(LocalStore):
    """After a failure zarr-python goes on with the other chunks, which would bring a removed folder back."""

    def __init__(self, root: str) -> None:
        super().__init__(root)
        self._writing, self._is_abandoned = threading.Lock(), False

    async def set(self, key: str, value: Buffer) -> None:
        with self._writing:
            if not self._is_abandoned:
                (self.root / key).parent.mkdir(parents=True, exist_ok=True)
                (self.root / key).write_bytes(value.as_buffer_like())

    async def set_if_not_exists(self, key: str, value: Buffer) -> None:
        if not (self.root / key).exists():
            await self.set(key, value)

    def close(self) -> None:
        with self._writing:
            self._is_abandoned = True


def write(
    destination: Destination,
    bundle: Bundle,
    *,
    byteorder: ByteOrder = "little",
    compress: bool = False,
    metadata: Mapping[str, str] | None = None,
    version: str = "v3",
) -> None:
    if version not in FORMAT.versions:
        raise ValueError(f"save: a Zarr store's version is 'v2' or 'v3', not {version!r}")
    destination.file_name("a Zarr store")
    tensors, attributes = laid_out(bundle, metadata)
    common: dict[str, Any] = {"zarr_format": int(version[1])}
    nbytes = 0 if compress else bundle.nbytes
    with (
        replacing_folder(destination.path, FORMAT.folder_marks, nbytes, sync=destination.sync) as folder,
        _Unfinished(folder) as store,
    ):
        if bundle.container != "array":
            zarr.create_group(store, attributes=dict(attributes), **common)
        for path, tensor in tensors.items():
            header, chunk = tensor.header, chunk_of(tensor.header, _CHUNK_BYTES)
            array = zarr.create_array(
                store,
                **({"attributes": attributes} if bundle.container == "array" else {"name": path}) | common,
                shape=header.shape,
                dtype=header.element.stored_as(byteorder),
                chunks=chunk,
                compressors="auto" if compress else None,
                serializer=BytesCodec(endian=byteorder) if version == "v3" else "auto",
                config={"write_empty_chunks": True},  # or a chunk of -0.0 might be taken for one of fill values
            )
            for box, values in tensor.boxes(chunk, byteorder):
                array[box] = values
                destination.advance(values.nbytes)
