"""`load`: choosing, tensor by tensor, between reading and mapping."""

import warnings
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, Literal, TypeAlias

from nd64._base.array import NDArray
from nd64._core import memory_room
from nd64._runtime.progress import track
from nd64._runtime.settings import available_memory

from ._files.source import MapMode
from ._interface.contents import Contents
from ._interface.stored import Raw, Stored
from ._loaded import Loaded
from ._open import File, open_contents

_Mmap: TypeAlias = MapMode | Literal[False] | None

_PROBLEMS_SHOWN = 8


def load(
    path: File,
    mmap_mode: MapMode | None = None,
    *,
    mmap: _Mmap = None,
    names: Iterable[str | int] | str | int | None = None,
    allow_pickle: bool = False,
) -> Any:
    """Load an npy, npz, MXNet, safetensors or ONNX file, gzipped or not, told from its content.

    Returns an array, a list or a dict, as saved, in native byte order. Sparse tensors are made dense, and
    an uninitialised MXNet array is None. Nothing is ever unpickled. A dict also has `files` and works in a
    `with` block, like NumPy's. Members of an npz that are not numeric arrays are left out, with a warning.

    Args:
        path: A path or a binary file object.
        mmap_mode: NumPy's name for `mmap`.
        mmap: False reads into memory. "r" maps the file read-only, "c" with changes kept private, and "r+"
            with changes written to it. None maps, read-only, only what would not fit in memory. A tensor
            that is compressed, encoded or in the other byte order is read instead, or with "r+" refused.
        names: The names of the tensors to load, or their positions in a list. By default, all.
        allow_pickle: Accepted as in NumPy, and without effect.

    Raises:
        FormatError: The file is damaged, is something else, or holds a requested tensor of a type we lack.
        KeyError: One of `names` is not in the file.
    """
    if mmap_mode is not None:
        if mmap not in (None, mmap_mode):
            raise ValueError(f"load: mmap={mmap!r} contradicts mmap_mode={mmap_mode!r}")
        mmap = mmap_mode
    if mmap is not None and mmap is not False and mmap not in ("r", "r+", "c"):
        raise ValueError(f"load: mmap must be None, False, 'r', 'r+' or 'c', not {mmap!r}")
    with open_contents("load", path, writable=mmap == "r+", consume=True) as found:
        left_out = found.dispensable() if names is None else {}
        contents = found.select([name for name in found.names if name not in left_out] if left_out else names)
        arrays = load_tensors(contents, mmap)
    problems = {name: entry.problem for name, entry in left_out.items()}
    if problems:
        listed = "; ".join([*problems.values()][:_PROBLEMS_SHOWN])
        warnings.warn(f"{found.source.name}: {len(problems)} of {len(found.names)} left out: {listed}", stacklevel=2)
    if contents.container == "dict":
        return Loaded(zip(contents.names, arrays, strict=True)).lacking(found.source.name, problems)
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
    arrays: list[NDArray | None] = [None] * len(tensors)
    # What cannot be mapped has the first claim on memory.
    order = sorted((not _obstacle(tensor), position, tensor) for position, tensor in enumerate(tensors) if tensor)
    with track(f"load {contents.source.name}", contents.nbytes) as advance:
        for mappable, position, tensor in order:
            nbytes, carried = tensor.header.nbytes, None
            if not mappable or mmap is False:
                carried = tensor.read(advance)
            elif mmap is None and nbytes <= min(room, memory_room()):
                with suppress(MemoryError):  # an allocation takes somewhat more than its size
                    carried = tensor.read(advance)
            if carried is None:
                assert isinstance(tensor, Raw)
                carried = tensor.view(mmap or "r")
                advance(nbytes)
            else:
                room -= nbytes
            arrays[position] = tensor.header.element.interpret(carried)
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
    elif contents.checksum:
        obstacle = f"a change would break {contents.checksum}"
    else:
        obstacle = _obstacle(tensor)
    if obstacle:
        raise ValueError(f"load: cannot map {tensor.label} of {contents.source.name} for writing: {obstacle}")
