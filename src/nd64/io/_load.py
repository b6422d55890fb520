"""`load`: choosing, tensor by tensor, between reading and mapping."""

from collections.abc import Iterable
from typing import Any, Literal, TypeAlias

from nd64._array import NDArray
from nd64._config import available_memory
from nd64._core import memory_room
from nd64._progress import track

from ._contents import Contents
from ._open import File, open_contents
from ._source import MapMode
from ._stored import Raw, Stored

_Mmap: TypeAlias = MapMode | Literal[False] | None


def load(path: File, *, mmap: _Mmap = None, names: Iterable[str | int] | str | int | None = None) -> Any:
    """Load an npy, npz, MXNet, safetensors or ONNX file, gzipped or not, told from its content.

    Returns an array, a list or a dict, as saved, in native byte order. Sparse tensors are made dense, and
    an uninitialised MXNet array is None. Nothing is ever unpickled.

    Args:
        path: A path or a binary file object.
        mmap: False reads into memory. "r" maps the file read-only, "c" with changes kept private, and "r+"
            with changes written to it. None maps, read-only, only what would not fit in memory. A tensor
            that is compressed, encoded or in the other byte order is read instead, or with "r+" refused.
        names: The names of the tensors to load, or their positions in a list. By default, all.

    Raises:
        FormatError: The file is damaged, is something else, or holds a requested tensor of a type we lack.
        KeyError: One of `names` is not in the file.
    """
    if mmap is not None and mmap is not False and mmap not in ("r", "r+", "c"):
        raise ValueError(f"load: mmap must be None, False, 'r', 'r+' or 'c', not {mmap!r}")
    with open_contents("load", path, writable=mmap == "r+", consume=True) as found:
        contents = found.select(names)
        arrays = load_tensors(contents, mmap)
    if contents.container == "dict":
        return dict(zip(contents.names, arrays, strict=True))
    return arrays if contents.container == "list" else arrays[0]


def load_tensors(contents: Contents, mmap: _Mmap) -> list[NDArray | None]:
    tensors = contents.loadable()
    present = [tensor for tensor in tensors if tensor is not None]
    for element in dict.fromkeys(tensor.header.element for tensor in present):
        element.warn_if_widened(contents.source.name)
    if mmap == "r+":
        for tensor in present:
            _require_writable(contents, tensor)

    room = min(memory_room(), available_memory()) if mmap is None else 0
    arrays: list[NDArray | None] = []
    with track(f"load {contents.source.name}", contents.nbytes) as advance:
        for entry in tensors:
            if entry is None:
                arrays.append(None)
                continue
            wants_mapping = entry.header.nbytes > room if mmap is None else bool(mmap)
            if wants_mapping and isinstance(entry, Raw) and not _obstacle(entry):
                carried = entry.view(mmap or "r")
                advance(entry.header.nbytes)
            else:
                carried = entry.read(advance)
                room -= entry.header.nbytes
            arrays.append(entry.header.element.interpret(carried))
    return arrays


def _obstacle(tensor: Stored) -> str | None:
    """Why a tensor's bytes in the file are not the bytes of its array."""
    if not isinstance(tensor, Raw):
        return f"its storage is {tensor.storage}"
    if tensor.swapped:
        return f"it is {tensor.byteorder}-endian and this host is not"
    if tensor.header.element.dtype is None:
        return f"{tensor.header.element.name} needs ml_dtypes"
    return None


def _require_writable(contents: Contents, tensor: Stored) -> None:
    if contents.source.path is None:
        obstacle: str | None = "that needs an uncompressed file given by path"
    elif contents.format == "npz":
        obstacle = "a change would break the zip's checksum"
    else:
        obstacle = _obstacle(tensor)
    if obstacle:
        raise ValueError(f"load: cannot map {tensor.label} of {contents.source.name} for writing: {obstacle}")
