"""`inspect`: what a file holds, from its headers alone."""

from dataclasses import dataclass

from ._interface.contents import Contents, Entry
from ._interface.stored import Raw, Stored, Unsupported
from ._open import File, open_contents
from ._tensors.elements import ByteOrder
from ._tensors.tensor import Container, Shape


@dataclass(frozen=True)
class TensorInfo:
    """One tensor of a file.

    Attributes:
        name: None in a list, and for an array without one.
        dtype: The dtype's name, which compares equal to the dtype. None for an uninitialised MXNet array.
        shape: None for an uninitialised MXNet array.
        nbytes: The size of the dense values, or 0 if they cannot be loaded.
        storage: "raw", "deflated", "chunked", "strided", "packed" (NetCDF's scaled numbers), "typed" (ONNX's
            numeric fields), the name of another layout or quantization, "uninitialised" or "unsupported".
        byteorder: The order of the values in the file.
        fortran: Whether the first index varies fastest in the file.
        file: The path that holds raw values: a shard, external data, or the file itself.
        offset: Where raw values start in `file`.
    """

    name: str | None
    dtype: str | None
    shape: Shape | None
    nbytes: int
    storage: str
    byteorder: ByteOrder | None = None
    fortran: bool = False
    file: str | None = None
    offset: int | None = None


@dataclass(frozen=True)
class FileInfo:
    """A file's format and tensors.

    Attributes:
        format: "npy", "npz", "mxnet", "safetensors", "onnx", "hdf5", "zarr", "pytorch" or "gguf".
        version: The format's version, MXNet's record version, "sharded", PyTorch's "zip" or "legacy", or None.
        byteorder: "little", "big", or "mixed" for a file with both.
        container: What `load` returns: "array", "list" or "dict".
        gzipped: Whether the whole file is compressed.
        metadata: The strings that the file carries, and a checkpoint's or a GGUF file's numbers as strings.
        tensors: In the order that `load` gives them.
    """

    format: str
    version: str | None
    byteorder: str
    container: Container
    gzipped: bool
    metadata: dict[str, str]
    tensors: tuple[TensorInfo, ...]


def inspect(path: File) -> FileInfo:
    """Describe a tensor file without reading its values. Raises FormatError if its headers are unsound."""
    with open_contents("inspect", path) as contents:
        names: list[str | None] = [*contents.names] or [None for _ in contents.entries]
        return FileInfo(
            contents.format,
            contents.version,
            _byteorder(contents),
            contents.container,
            contents.gzipped,
            contents.metadata,
            tuple(_describe(name, entry) for name, entry in zip(names, contents.entries, strict=True)),
        )


def _byteorder(contents: Contents) -> str:
    stored = [entry for entry in contents.entries if isinstance(entry, Stored)]
    orders = {tensor.byteorder for tensor in stored if tensor.header.element.itemsize > 1}
    return contents.byteorder or ("mixed" if len(orders) > 1 else next(iter(orders), "little"))


def _describe(name: str | None, entry: Entry) -> TensorInfo:
    if entry is None:
        return TensorInfo(name, None, None, 0, "uninitialised")
    if isinstance(entry, Unsupported):
        return TensorInfo(name, entry.dtype, entry.shape, 0, "unsupported")
    header, path = entry.header, entry.source.path
    place = (path, entry.offset) if isinstance(entry, Raw) and path else (None, None)
    return TensorInfo(
        name, header.element.name, header.shape, header.nbytes, entry.storage, entry.byteorder, header.fortran, *place
    )
