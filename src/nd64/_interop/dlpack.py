"""Lending and borrowing memory through DLPack."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from nd64 import _core
from nd64._base.device import DLPACK_CPU, check_device
from nd64._interop.pytorch import exportable
from nd64._ops.conversion import array

if TYPE_CHECKING:
    from nd64._base.array import NDArray
    from nd64._base.typing import Device


def _runs_backwards(x: NDArray) -> bool:
    return any(stride < 0 and extent > 1 for extent, stride in zip(x.shape, x.strides, strict=True))


def to_dlpack(
    x: NDArray, stream: None, max_version: tuple[int, int] | None, dl_device: tuple[int, int] | None, copy: bool | None
) -> Any:
    """`NDArray.__dlpack__`."""
    if stream is not None or dl_device not in (None, DLPACK_CPU):
        raise BufferError(f"cannot export to device {dl_device} on stream {stream}: the array is on the CPU")
    versioned = max_version is not None and max_version[0] >= 1
    # PyTorch ends the process on a negative stride, so only a consumer that is known to cope is given one.
    if not copy and _runs_backwards(x) and not _core.is_called_by(np.from_dlpack):
        if copy is False:
            raise BufferError(f"__dlpack__: strides {x.strides} are negative, so the export must be a copy")
        copy = True
    return _core.to_dlpack(x.copy() if copy else x, versioned, bool(copy))


def from_dlpack(x: Any, /, *, device: Device | None = None, copy: bool | None = None) -> NDArray:
    """View another library's array through DLPack, or copy it if `copy` is true.

    `copy=False` raises BufferError if a copy is needed.
    """
    check_device("from_dlpack", device)
    _core.refuse_masked("from_dlpack", x)
    if isinstance(x, _core.Array) or (copy and isinstance(x, np.ndarray)):
        return array(x) if copy else _core.asarray(x)[...]
    is_tensor = _core.is_tensor(x)
    if is_tensor:
        x = exportable(x, copy)
    # A producer's copy lies outside the memory limit, so one that can always lend its memory is not asked for it.
    asked = None if copy and is_tensor else copy
    try:
        capsule = x.__dlpack__(max_version=(1, 0), dl_device=device and DLPACK_CPU, copy=asked)
    except TypeError:  # a producer from before DLPack 1.0
        capsule = x.__dlpack__()
    view = _core.from_dlpack(capsule, x)
    return _core.copy(view) if copy else view
