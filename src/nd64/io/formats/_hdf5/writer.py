"""Writing HDF5: datasets that can be mapped, or with `compress`, deflated chunks of rows."""

from collections.abc import Mapping

import h5py

from nd64.io._files.disk import require_room
from nd64.io._files.output import Destination
from nd64.io._interface.hierarchy import chunk_of, laid_out
from nd64.io._tensors.elements import ByteOrder
from nd64.io._tensors.tensor import Bundle

_ALIGNMENT = 64
_CHUNK_BYTES = 1 << 20  # what HDF5's cache holds by default


def write(
    destination: Destination,
    bundle: Bundle,
    *,
    byteorder: ByteOrder = "little",
    compress: bool = False,
    metadata: Mapping[str, str] | None = None,
) -> None:
    tensors, attributes = laid_out(bundle, metadata)
    with destination.open(seekable=True) as output:  # nothing is reserved, since HDF5 needs an empty file
        require_room(output.file.fileno(), 0 if compress else bundle.nbytes, destination.path)
        with h5py.File(output.file, "w", alignment_interval=_ALIGNMENT, alignment_threshold=1, rdcc_nbytes=0) as root:
            root.attrs.update(attributes)
            for path, tensor in tensors.items():
                header = tensor.header
                chunk = chunk_of(header, _CHUNK_BYTES)
                packing = {"chunks": chunk, "compression": "gzip", "shuffle": True}
                options = packing if compress and header.shape and header.size else {}
                dataset = root.create_dataset(path, header.shape, header.element.stored_as(byteorder), **options)
                for box, values in tensor.boxes(chunk, byteorder):
                    dataset[box] = values
                    destination.advance(values.nbytes)
