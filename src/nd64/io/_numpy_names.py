"""The functions of NumPy's that write files, or share a name with one that does."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, overload

from nd64._ops.joining import concat

from ._append import append_to_file
from ._open import File, PathLike
from ._save import save

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import ArrayLike


@overload
def append(path: PathLike, rows: object) -> None: ...
@overload
def append(path: ArrayLike, rows: ArrayLike, axis: int | None = None) -> NDArray: ...
def append(path: Any = None, rows: Any = None, axis: int | None = None, *, arr: Any = None, values: Any = None) -> Any:
    """Given a path, grow that npy file along its first axis, or start it if there is none.

    `rows` must match the file in every other axis, and its dtype must cast safely to the file's. The new
    values reach the disk before the header admits them, so an interrupted append leaves the file as it was.
    Appends from several processes take turns. Arrays that already map the file keep their old length.

    Given an array, join `rows` to a copy of it along an axis, or with both flattened. `arr` and `values` are NumPy's
    names for the two.
    """
    start, added = (path if arr is None else arr), (rows if values is None else values)
    if start is None or added is None:
        raise TypeError("append: needs a path or an array, and what to add to it")
    if not isinstance(start, str | bytes | os.PathLike):
        return concat([start, added], axis)
    if axis not in (None, 0):
        raise ValueError(f"append: a file grows along its first axis, not along axis {axis}")
    return append_to_file(start, added)


def _save_members(file: File, unnamed: tuple[object, ...], named: dict[str, object], compress: bool) -> None:
    numbered = {f"arr_{number}": x for number, x in enumerate(unnamed)}
    if clashes := numbered.keys() & named.keys():
        raise ValueError(f"savez: {min(clashes)} is already the name of an array that was given by position")
    if isinstance(file, str | bytes | os.PathLike):
        file = os.fsdecode(file).removesuffix(".npz") + ".npz"
    save(file, named | numbered, format="npz", compress=compress)


def savez(file: File, *args: ArrayLike, allow_pickle: bool = True, **kwds: ArrayLike) -> None:
    """`save` arrays in an npz under their keywords, or as arr_0 and so on. As in NumPy, a path gains ".npz"."""
    _save_members(file, args, dict(kwds), False)


def savez_compressed(file: File, *args: ArrayLike, allow_pickle: bool = True, **kwds: ArrayLike) -> None:
    """`savez`, with each array deflated."""
    _save_members(file, args, dict(kwds), True)
