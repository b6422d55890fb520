"""`load`: choosing, tensor by tensor, between reading and mapping."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Literal, TypeAlias, cast

from nd64._base.array import NDArray
from nd64._core import memory_room, parallel
from nd64._runtime.progress import track
from nd64._runtime.settings import available_memory

from ._files.source import MapMode
from ._interface.contents import Contents, Keys
from ._interface.stored import Raw, Stored
from ._joined import joined
from ._loaded import Loaded
from ._open import File, PathLike, open_contents
from ._tensors.tensor import Advance

_Mmap: TypeAlias = MapMode | Literal[False] | None

# Bytes. A larger tensor is read by all threads, and a smaller one is mostly Python's work.
_READ_SIDE_BY_SIDE = range(256 << 10, 32 << 20)


def load(
    path: File | Sequence[PathLike],
    mmap_mode: MapMode | None = None,
    *,
    mmap: _Mmap = None,
    names: Keys = None,
    lazy: bool = False,
    allow_pickle: bool = False,
) -> Any:
    """Load an npy, npz, MXNet, safetensors, ONNX, HDF5, Zarr, PyTorch or GGUF file, told from its content.

    Returns an array, a list or a dict, as saved, in native byte order. Sparse tensors are made dense, and
    an uninitialised MXNet array is None. No code in a file is ever run. A dict also has `files` and works in a
    `with` block, like NumPy's. Entries that are not numeric arrays are left out, with a warning.

    Args:
        path: A path or a binary file object. A list of paths gives one array, of the rows of all the files.
        mmap_mode: NumPy's name for `mmap`.
        mmap: False reads into memory. "r" maps the file read-only, "c" with changes kept private, and "r+"
            with changes written to it. None maps, read-only, only what would not fit in memory. A tensor
            that is compressed, encoded or in the other byte order is read instead, or with "r+" refused.
        names: The names of the tensors to load, or their positions in a list. By default, all.
        lazy: Give `Lazy` arrays, which read a compressed or chunked file a piece at a time when they are used.
        allow_pickle: Accepted as in NumPy, and without effect.

    Raises:
        FormatError: The file is damaged, is something else, or holds a requested tensor of a type we lack.
        ImportError: The format needs a package that is not installed.
        KeyError: One of `names` is not in the file.
    """
    if mmap_mode is not None:
        if mmap not in (None, mmap_mode):
            raise ValueError(f"load: mmap={mmap!r} contradicts mmap_mode={mmap_mode!r}")
        mmap = mmap_mode
    if mmap is not None and mmap is not False and mmap not in ("r", "r+", "c"):
        raise ValueError(f"load: mmap must be None, False, 'r', 'r+' or 'c', not {mmap!r}")
    if isinstance(path, list | tuple):
        if mmap not in (None, "r" if lazy else False):
            raise ValueError(f"load: several files cannot be loaded with mmap={mmap!r}")
        return joined(path, names) if lazy else joined(path, names).compute()
    if lazy and mmap not in (None, "r"):
        raise ValueError(f"load: lazy arrays are read-only and stay in their file, which contradicts mmap={mmap!r}")
    with open_contents("load", cast(File, path), writable=mmap == "r+", consume=True) as found:
        left_out = found.dispensable() if names is None else {}
        contents = found.without(left_out).select(names)
        tensors = contents.loadable()
        for element in dict.fromkeys(tensor.header.element for tensor in tensors if tensor):
            element.warn_if_widened(contents.source.name)
        arrays = [tensor and tensor.lazy() for tensor in tensors] if lazy else load_tensors(contents, tensors, mmap)
    found.warn_of(left_out, stacklevel=2)
    if contents.container == "dict":
        problems = {name: entry.problem for name, entry in left_out.items()}
        return Loaded(zip(contents.names, arrays, strict=True)).lacking(found.source.name, problems)
    return arrays if contents.container == "list" else arrays[0]


def load_tensors(contents: Contents, tensors: list[Stored | None], mmap: _Mmap) -> list[NDArray | None]:
    # What cannot be mapped has the first claim on memory.
    bases = sorted(dict.fromkeys(t.base for t in tensors if t), key=lambda base: not base.why_not_mappable())
    if mmap == "r+":
        for base in bases:
            _require_writable(contents, base)

    room = min(memory_room(), available_memory())
    carried: dict[Stored, NDArray] = {}
    middling: list[Stored] = []
    with track(f"load {contents.source.name}", sum(base.header.nbytes for base in bases)) as advance:

        def load_middling(index: int) -> None:
            carried[middling[index]] = _load_one(middling[index], mmap, advance)

        for base in bases:
            nbytes, is_mappable = base.header.nbytes, not base.why_not_mappable()
            mode = "r" if mmap is None and nbytes > room else mmap
            room -= 0 if mode and is_mappable else nbytes
            if is_mappable and not mode and nbytes in _READ_SIDE_BY_SIDE:
                middling.append(base)
            else:
                carried[base] = _load_one(base, mode, advance)
        parallel("load", load_middling, len(middling))
    return [t.header.element.interpret(t.within(carried[t.base])) if t else None for t in tensors]


def _load_one(tensor: Stored, mmap: _Mmap, advance: Advance) -> NDArray:
    if mmap is False or tensor.why_not_mappable():
        return tensor.read(advance)
    if mmap is None and tensor.header.nbytes <= memory_room():
        with suppress(MemoryError):  # an allocation takes somewhat more than its size
            return tensor.read(advance)
    assert isinstance(tensor, Raw)
    advance(tensor.header.nbytes)
    return tensor.view(mmap or "r")


def _require_writable(contents: Contents, tensor: Stored) -> None:
    if contents.source.path is None:
        obstacle: str | None = "that needs an uncompressed file given by path"
    elif contents.checksum:
        obstacle = f"a change would break {contents.checksum}"
    else:
        obstacle = tensor.why_not_mappable()
    if obstacle:
        raise ValueError(f"load: cannot map {tensor.label} of {contents.source.name} for writing: {obstacle}")
