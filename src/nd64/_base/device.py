"""The one device."""

from typing import Final

CPU: Final = "cpu"
DLPACK_CPU: Final = (1, 0)  # its type and number in DLPack


def check_device(operation: str, device: object) -> None:
    if device is not None and device != CPU:
        raise ValueError(f"{operation}: the only device is {CPU!r}, not {device!r}")
